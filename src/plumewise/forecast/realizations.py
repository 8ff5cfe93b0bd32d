"""What each member of the forecast's ensemble is run with."""

from typing import NamedTuple

import numpy as np

from plumewise.batch import Batch
from plumewise.engines.simulator import Simulator
from plumewise.site.sources import Sources


class Realization(NamedTuple):
    values: np.ndarray  # of the uncertain parameters
    simulator: Simulator
    k: np.ndarray
    releases: np.ndarray
    has_own_field: bool


def realizations(
    batch: Batch, simulator: Simulator, k: np.ndarray, sources: Sources, draws: np.ndarray | None
) -> list[Realization]:
    """`k` is by cell, or (realization, cell). Sources come from `draws`, or else their priors."""
    chosen = [] if draws is None else batch.chosen(len(draws))

    def one(row: int, rng: np.random.Generator) -> Realization:
        values = sources.draw(simulator.aquifer, rng, 1)[0] if draws is None else draws[chosen[row]]
        varied, own_k = simulator.at(k if k.ndim == 1 else k[row], sources.named(values))
        return Realization(values, varied, own_k, sources.releases(values), k.ndim > 1)

    return batch.each("draws", one)
