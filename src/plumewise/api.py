"""Plumewise from Python. docs/results.md shows its use."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.engines.simulator import Simulator, make_engine
from plumewise.errors import PlumewiseError, StudyError
from plumewise.inference.posterior import open_posterior
from plumewise.jobs.artifacts import load, load_table
from plumewise.parameters.space import Block
from plumewise.storage import RESULTS, failed_runs
from plumewise.study.load import load_study
from plumewise.study.study import Study

__all__ = ["PlumewiseError", "Results", "load_study", "run", "simulate"]


@dataclass(frozen=True)
class Results:
    """The folder that a run wrote, such as `Results("results/site")`."""

    folder: Path | str

    def table(self, name: str = "summary") -> pd.DataFrame:
        return load_table(self._file(f"{name}.csv", "*.csv"))

    def posterior(self, scenario: str = "base") -> xr.DataTree:
        return open_posterior(self._file(f"{scenario}/posterior.nc", "*/posterior.nc"))

    def forecast(self, scenario: str = "base") -> xr.Dataset:
        return load(self._file(f"{scenario}/forecast.nc", "*/forecast.nc"))

    def fields(self, scenario: str = "base") -> xr.Dataset:
        return load(self._file(f"{scenario}/fields.nc", "*/fields.nc"))

    def _file(self, name: str, alike: str) -> Path:
        folder = Path(self.folder)
        if not (folder / name).exists():
            there = ", ".join(sorted(str(path.relative_to(folder)) for path in folder.glob(alike)))
            raise PlumewiseError(f"{folder} has no {name}; of that kind it has {there or 'none'}")
        return folder / name


def run(path: str | Path, cores: int | str = "all") -> Results:
    """Run the workflow as `plumewise run` does. A run that gives no answer raises."""
    name = load_study(path).name
    command = [sys.executable, "-m", "plumewise.cli", "run", f"--cores={cores}", "--", str(path)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise PlumewiseError(done.stdout)
    return Results(RESULTS.absolute() / name)


def simulate(
    study: Study | str | Path,
    values: dict[str, float] | None = None,
    times: list[float] | None = None,
    k: np.ndarray | None = None,
) -> xr.Dataset:
    """One run. `k` is (y, x), south first. An aquifer's prior with no value takes its middle."""
    study = study if isinstance(study, Study) else load_study(study)
    aquifer, grid, values = study.aquifer, study.aquifer.grid, values or {}
    if aquifer.model:
        raise StudyError(
            "your own model is run by `run`: give the study a forecast with known sources"
        )
    space = study.space
    for name in values.keys() - space.values.keys():
        raise StudyError(f"{name} is not a source parameter of {study.name}")
    for name, value in values.items():
        if (
            value < 0
            and space.parameters[name].possible[0] >= 0
            and space.parameters[name].key not in ("x", "y")
        ):
            raise StudyError(f"{name} cannot be negative")
    if k is not None and np.shape(k) not in ((), grid.shape):
        raise StudyError(f"k must be one number or have the shape {grid.shape}, as (y, x)")
    others = space.priors.keys() - space.priors_in(Block.SOURCES).keys()
    space = space.replacing(dict.fromkeys(others, 0.0) | values)
    if space.priors:
        raise StudyError(f"give a value for {', '.join(space.priors)}")
    if not space.possible(np.empty((1, 0)), aquifer).all():
        raise StudyError("a source is outside the aquifer, or ends before it starts")
    k = study.k if k is None else np.broadcast_to(k, grid.shape).ravel().astype(float)
    if k is None or not (k[aquifer.active] > 0).all():
        raise StudyError("give k, above 0 in every cell of the aquifer")
    when = study.key_times if times is None else np.unique(times).astype(float)
    engine = make_engine(study.engine, failed_runs(study.name))
    simulator, k = Simulator(aquifer, engine).at(k, values)
    maps = simulator.maps(k, space.releases(np.empty(0)), when)
    concentration = np.where(
        aquifer.active, maps.concentration + simulator.aquifer.background, np.nan
    )
    return xr.Dataset(
        {
            "head": (("y", "x"), maps.head.reshape(grid.shape)),
            "concentration": (("time", "y", "x"), concentration.reshape(-1, *grid.shape)),
        },
        {"time": when} | grid.coordinates(),
        {"refine": maps.refine, "undershoot": maps.undershoot},
    )
