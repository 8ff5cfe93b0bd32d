"""What each member of the forecast's ensemble is run with."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from plumewise.batch import Batch
from plumewise.engines.simulator import Simulator
from plumewise.inference.posterior import forecast_draws
from plumewise.site.space import SiteSpace


class Realization(NamedTuple):
    values: np.ndarray  # of the uncertain parameters
    draw: int  # its number among the posterior's `forecast_draws`
    simulator: Simulator
    k: np.ndarray
    releases: np.ndarray
    has_own_field: bool


def realizations(
    batch: Batch,
    simulator: Simulator,
    k: np.ndarray,
    space: SiteSpace,
    posterior: xr.DataTree | None,
) -> list[Realization]:
    """`k` is by cell, or (realization, cell). What the posterior lacks comes from its prior."""
    known = posterior["posterior"] if posterior else {}
    names = [name for name in space.priors if name in known]
    sampled = np.isin(list(space.priors), names)
    draws = forecast_draws(posterior, names) if posterior else np.empty((1, 0))
    chosen = batch.chosen(len(draws))

    def one(row: int, rng: np.random.Generator) -> Realization:
        values = (
            np.empty(len(sampled)) if sampled.all() else space.draw(simulator.aquifer, rng, 1)[0]
        )
        values[sampled] = draws[chosen[row]]
        varied, own_k = simulator.at(k if k.ndim == 1 else k[row], space.named(values))
        return Realization(values, chosen[row], varied, own_k, space.releases(values), k.ndim > 1)

    return batch.each("draws", one)
