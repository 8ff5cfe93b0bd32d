"""Running a batch of the forecast's ensemble."""

import numpy as np
import xarray as xr

from plumewise.batch import Batch
from plumewise.engines.simulator import Maps, Simulator
from plumewise.study.releases import CONCENTRATION, MASS_RATE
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
    shared_at: np.ndarray | None = None,
) -> xr.Dataset:
    """`k` is by cell, or (realization, cell). Sources come from `draws`, or else their priors.

    At the places `shared_at`, each source's own part of the concentration is kept too.
    """
    k = np.broadcast_to(k, (len(batch.realizations), k.shape[-1]))
    chosen = [] if draws is None else batch.chosen(len(draws))

    def one_run(row: int, rng: np.random.Generator) -> tuple:
        values = sources.draw(simulator.aquifer, rng, 1)[0] if draws is None else draws[chosen[row]]
        releases = sources.releases(values)
        maps, parts = simulator.maps(k[row], releases, times), []
        for number in range(len(sources.names)) if shared_at is not None else ():
            alone = releases.copy()
            alone[np.ix_(sources.owners != number, [MASS_RATE, CONCENTRATION])] = 0
            model = simulator.model(k[row], alone, maps.refine)
            parts.append(simulator.engine.solve(model, times, shared_at).concentration.clip(0))
        return maps, values, parts

    maps, values, parts = zip(*batch.each("runs", one_run))
    runs = stack_maps(list(maps), times).assign(
        drawn=(("realization", "parameter"), np.array(values))
    )
    if shared_at is not None:
        runs["parts"] = (("realization", "source", "time", "receptor"), np.array(parts))
    if batch.first == 0:
        runs["grid_error"] = simulator.grid_error(k[0], sources.releases(values[0]), times, maps[0])
    return runs
