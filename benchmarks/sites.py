"""The benchmarks' inputs, each drawn from the run's own seed."""

from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from plumewise.engines.simulator import Simulator
from plumewise.fields.simulation import FieldSimulator
from plumewise.site.conductivity import Covariance, Measurements
from plumewise.site.samples import Sampling
from plumewise.study.load import load_study
from plumewise.study.study import Study
from tests.studies import ROOT, write

FIELD = np.array([2, 0.5, 100, 0])
PRIORS = {
    "mean": {"uniform": [0, 4]},
    "variance": {"uniform": [0.05, 2]},
    "length": {"uniform": [10, 300]},
}
NOISE = 0.08


def bundled(name: str, *keys: str) -> dict:
    content = yaml.safe_load((ROOT / f"config/{name}.yaml").read_text())
    return {key: content[key] for key in ("name", "aquifer", "sources", *keys)}


def true_field(study: Study, rng: np.random.Generator) -> np.ndarray:
    nothing = Measurements(np.empty((0, 2)), np.empty(0))
    return FieldSimulator(study.aquifer.grid, Covariance(), nothing, rng).draw(FIELD, rng)


def forecast_site(
    folder: Path, rng: np.random.Generator, measured: int = 20, *changes: dict
) -> Study:
    """The P03 site, with K measured at random places in a new field."""
    base = bundled("prior-influence", "forecast")
    plain = load_study(write(folder, {"aquifer.conductivity": 1}, *changes, base=base))
    cells = rng.choice(plain.aquifer.grid.size, measured, replace=False)
    x, y = plain.aquifer.grid.centres()[cells].T
    pd.DataFrame({"x": x, "y": y, "k": np.exp(true_field(plain, rng)[cells])}).to_csv(
        folder / "k.csv", index=False
    )
    return load_study(
        write(
            folder,
            {"aquifer.conductivity": PRIORS | {"measurements": "k.csv"}},
            *changes,
            base=base,
        )
    )


def source_site(folder: Path, rng: np.random.Generator, visits: int = 5, wells: int = 5) -> Study:
    """Case 1, with a new true source and new noise. Wells past its own five lie at random."""
    base, paper = bundled("source-homogeneous"), load_study(ROOT / "config/source-homogeneous.yaml")
    places = np.vstack([paper.sampling.places, rng.uniform((110, 50), (290, 105), (wells - 5, 2))])
    well, time = np.arange(wells).repeat(visits), np.tile(np.linspace(820, 1000, visits), wells)
    releases = paper.space.releases(paper.space.draw(paper.aquifer, rng, 1)[0])
    true = Simulator(paper.aquifer).samples(paper.k, releases, Sampling((), places, well, time))
    columns = {"well": well, "x": places[well, 0], "y": places[well, 1], "time": time}
    pd.DataFrame(columns | {"concentration": true * rng.normal(1, NOISE, len(true))}).to_csv(
        folder / "samples.csv", index=False
    )
    return load_study(
        write(
            folder,
            {"observations": {"table": "samples.csv", "error": {"relative": NOISE}}},
            base=base,
        )
    )
