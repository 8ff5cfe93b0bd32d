"""What each member of the forecast's ensemble is run with."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from plumewise.batch import Batch
from plumewise.engines.simulator import Simulator
from plumewise.inference.posterior import draws_of
from plumewise.site.releases import mass_rates
from plumewise.site.space import SiteSpace


class Realization(NamedTuple):
    values: np.ndarray  # of the uncertain parameters
    simulator: Simulator
    k: np.ndarray
    releases: np.ndarray
    has_own_field: bool
    # The sources' true rates over the apparent ones that are run, which mimic a dilution.
    true_share: float = 1.0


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
    draws = true = np.empty((1, 0))
    if posterior:
        draws, true = draws_of(posterior, names, as_fitted=True), draws_of(posterior, names)
    chosen = batch.chosen(len(draws))

    def one(row: int, rng: np.random.Generator) -> Realization:
        values = (
            np.empty(len(sampled)) if sampled.all() else space.draw(simulator.aquifer, rng, 1)[0]
        )
        values[sampled] = true[chosen[row]]
        true_rate = mass_rates(space.releases(values)).sum()
        values[sampled] = draws[chosen[row]]
        releases = space.releases(values)
        share = true_rate / mass_rates(releases).sum() if true_rate else 1.0
        varied, own_k = simulator.at(k if k.ndim == 1 else k[row], space.named(values))
        return Realization(values, varied, own_k, releases, k.ndim > 1, share)

    return batch.each("draws", one)
