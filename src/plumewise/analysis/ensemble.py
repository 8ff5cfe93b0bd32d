"""Running a batch of the forecast's ensemble."""

import numpy as np
import xarray as xr

from plumewise.batch import Batch
from plumewise.engines.simulator import Maps, Simulator
from plumewise.study.sources import Sources


def stack_maps(runs: list[Maps], times: np.ndarray) -> xr.Dataset:
    head, concentration, refine, undershoot = map(np.array, zip(*runs))
    return xr.Dataset(
        {
            "head": (("realization", "cell"), head),
            "concentration": (("realization", "time", "cell"), concentration.astype(np.float32)),
            "refine": ("realization", refine),
            "undershoot": ("realization", undershoot),
        },
        {"time": times},
    )


def run_batch(
    batch: Batch,
    simulator: Simulator,
    k: np.ndarray,
    sources: Sources,
    draws: np.ndarray | None,
    times: np.ndarray,
) -> xr.Dataset:
    """`k` is by cell, or (realization, cell). Sources come from `draws`, or else their priors."""
    k = np.broadcast_to(k, (len(batch.realizations), k.shape[-1]))

    def one_run(row: int, rng: np.random.Generator) -> Maps:
        choices = sources.draw(simulator.aquifer, rng, 1) if draws is None else draws
        return simulator.maps(k[row], sources.releases(choices[rng.integers(len(choices))]), times)

    return stack_maps(batch.each("runs", one_run), times)
