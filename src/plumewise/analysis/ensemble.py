"""Running a batch of the forecast's ensemble."""

import numpy as np
import xarray as xr

from plumewise.batch import Batch
from plumewise.engines.simulator import Maps, Simulator
from plumewise.study.receptor import Watch
from plumewise.study.releases import CONCENTRATION, MASS_RATE
from plumewise.study.sources import Sources

DIMENSIONS = {
    "drawn": ("parameter",),
    "history": ("moment", "receptor"),
    "parts": ("source", "time", "receptor"),
}


def stack_maps(runs: list[Maps], times: np.ndarray) -> xr.Dataset:
    head, concentration, refine, undershoot = map(np.array, list(zip(*runs))[:4])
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
    watch: Watch | None = None,
) -> xr.Dataset:
    """`k` is by cell, or (realization, cell). Sources come from `draws`, or else their priors."""
    chosen = [] if draws is None else batch.chosen(len(draws))
    extras: dict = {}

    def one_run(row: int, rng: np.random.Generator) -> tuple:
        values = sources.draw(simulator.aquifer, rng, 1)[0] if draws is None else draws[chosen[row]]
        varied, own_k = simulator.at(k if k.ndim == 1 else k[row], sources.named(values))
        releases, background = sources.releases(values), varied.aquifer.background
        more: dict
        maps, more = varied.maps(own_k, releases, times, watch), {"drawn": values}
        if watch:
            assert maps.seen is not None
            more["history"] = np.maximum.reduceat(maps.seen, watch.firsts, axis=1)
            for number in range(len(sources.names)) if watch.by_source else ():
                alone = releases.copy()
                alone[np.ix_(sources.owners != number, [MASS_RATE, CONCENTRATION])] = 0
                seen = varied.at_points(own_k, alone, times, watch.points, maps.refine)
                more.setdefault("parts", []).append(np.add.reduceat(seen, watch.firsts, axis=1))
            # The model will miss a receptor as it missed the sampled wells.
            misfit = sources.named(values).get("error.well", 0) * rng.standard_normal(
                len(watch.firsts)
            )
            more["history"] = more["history"] * np.exp(misfit) + background
        if batch.first + row == 0:
            extras["grid_error"] = varied.grid_error(own_k, releases, times, maps)
        return maps._replace(concentration=maps.concentration + background), more

    maps, more = zip(*batch.each("runs", one_run))
    for name in more[0]:
        extras[name] = (("realization", *DIMENSIONS[name]), np.array([each[name] for each in more]))
    return stack_maps(list(maps), times).assign(
        extras | ({"moment": watch.moments} if watch else {})
    )
