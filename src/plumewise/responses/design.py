"""The engine runs that surrogates learn from and are tested on."""

import numpy as np
import xarray as xr

from plumewise.batch import Batch
from plumewise.engines.simulator import Simulator
from plumewise.seeds import generator
from plumewise.site.aquifer import Aquifer
from plumewise.site.samples import Sampling
from plumewise.site.sources import Sources


def design(sources: Sources, aquifer: Aquifer, sizes: tuple[int, int], seed: int) -> np.ndarray:
    """(run, parameter): one Latin hypercube for training, then one for testing."""
    parts = zip(("training", "testing"), sizes)
    return np.vstack([sources.hypercube(aquifer, generator(seed, name), n) for name, n in parts])


def run_points(
    batch: Batch,
    simulator: Simulator,
    k: np.ndarray,
    sources: Sources,
    points: np.ndarray,
    sampling: Sampling,
) -> xr.Dataset:
    """The engine's samples at the batch's share of `points`. `k` may have a row for each."""
    points = points[batch.realizations]

    def one_run(row: int, _: np.random.Generator) -> np.ndarray:
        varied, own_k = simulator.at(k if k.ndim == 1 else k[row], sources.named(points[row]))
        return varied.samples(own_k, sources.releases(points[row]), sampling)

    simulated = batch.each("engine runs", one_run)
    return xr.Dataset(
        {"points": (("run", "parameter"), points), "simulated": (("run", "sample"), simulated)}
    )


def samples_at(
    points: np.ndarray, simulator: Simulator, k: np.ndarray, sources: Sources, sampling: Sampling
) -> np.ndarray:
    """(point, sample). A run draws no random numbers, so its batch needs no seed."""
    batch = Batch(0, "", 0, len(points))
    return run_points(batch, simulator, k, sources, points, sampling).simulated.values
