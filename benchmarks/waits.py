"""What people wait for, and how time and memory grow."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import yaml

from benchmarks.end_to_end import our_seconds
from benchmarks.sites import FIELD, forecast_site, source_site
from benchmarks.timing import CORES, command_seconds, timed
from plumewise.engines.builtin.flow import solve_flow
from plumewise.engines.simulator import Simulator
from plumewise.fields.simulation import FieldSimulator
from tests.studies import ROOT, write

MILLION = {
    "aquifer.grid": {"nx": 1000, "ny": 1000, "dx": 10, "dy": 10},
    "aquifer.fixed_heads.0.head": 135,
}


class Wait(NamedTuple):
    what: str
    measured: float
    target: str


def commands(folder: Path, rng: np.random.Generator) -> Iterator[Wait]:
    command_seconds(folder, "new", ".")
    run = "run", "study.yaml", "--cores", CORES
    first = command_seconds(
        folder, *run, env=os.environ | {"PLUMEWISE_CACHE": str(folder / "cache")}
    )
    yield Wait("A small study, from file to report (s)", usual := our_seconds(folder), "20")
    yield Wait("The first run after an install takes more (s)", first - usual, "60")
    for what, arguments, target in (
        ("`plumewise --help` (s)", ["--help"], "0.3"),
        ("`plumewise check` (s)", ["check", "study.yaml"], "3"),
        ("A run with nothing to do (s)", run, "4"),
    ):
        yield Wait(what, median(command_seconds(folder, *arguments) for _ in range(3)), target)
    demo = command_seconds(folder, "run", *sorted(ROOT.glob("config/*-*.yaml")), "--cores", CORES)
    yield Wait("`make demo`, once installed (s)", demo, "120")


def growth(folder: Path, rng: np.random.Generator) -> Iterator[Wait]:
    def seconds(cores: int = CORES) -> float:
        shutil.rmtree(folder / "results", ignore_errors=True)
        return command_seconds(folder, "run", "study.yaml", "--cores", cores)

    forecast_site(folder, rng, 20, {"forecast.realizations": 1000})
    few = seconds()
    write(folder, {"forecast.realizations": 10_000}, base=_content(folder))
    one, many = seconds(1), seconds()
    yield Wait("Two cores over one, on 10,000 realizations", one / many, "at least 1.8")
    yield Wait("Ten times the realizations, in time", many / few, "12")
    yield Wait("10,000 realizations: the largest job (GB)", _largest_job(folder), "4")
    found = []
    for size in ((5, 5), (50, 5), (5, 50)):
        source_site(folder, rng, *size)
        found.append(seconds())
    yield Wait("Ten times the samples, in time", found[1] / found[0], "12")
    yield Wait("Ten times the wells, in time", found[2] / found[0], "12")


def cells(folder: Path, rng: np.random.Generator) -> Iterator[Wait]:
    found = []
    for count in (316, 1000):
        study = forecast_site(
            folder,
            rng,
            20,
            MILLION,
            {"aquifer.grid.nx": count, "aquifer.grid.ny": count, "forecast.realizations": 2},
        )
        drawing, ln_k = timed(
            lambda s=study: FieldSimulator(
                s.aquifer.grid, s.field.covariance, s.measurements, rng
            ).draw(FIELD, rng)
        )
        model = Simulator(study.aquifer).model(np.exp(ln_k), study.reference_releases(), 1)
        found.append(
            (drawing, timed(lambda m=model: solve_flow(m, m.aquifer.hydraulics.periods[0]))[0])
        )
    for what, small, large in zip(("A field", "Flow"), *found):
        yield Wait(f"{what}: a million cells over 100,000, in time", large / small, "about 10")
    command_seconds(folder, "run", "study.yaml", "--cores", CORES)
    yield Wait("A million cells: the largest job (GB)", _largest_job(folder), "4")


def _content(folder: Path) -> dict:
    return yaml.safe_load((folder / "study.yaml").read_text())


def _largest_job(folder: Path) -> float:
    logs = "".join(path.read_text() for path in folder.glob("results/*/logs/*.log"))
    return max(map(int, re.findall(r"with (\d+) MB", logs))) / 1024
