"""The likelihood of a site's parameters on a response, compiled for the samplers."""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import allocation_free, compiled, method
from plumewise.engines.mesh import in_cells
from plumewise.inference.errors.bend import Bend
from plumewise.inference.observations import Observations
from plumewise.responses.corrected import Corrected
from plumewise.site.aquifer import Aquifer
from plumewise.site.placement import encloses
from plumewise.site.releases import END, FIRST_KEY, PLACEMENT, START, X, Y
from plumewise.site.space import SiteSpace

_encloses = allocation_free(encloses)


class Support(NamedTuple):
    """`SiteSpace.possible`, for compiled code."""

    active: np.ndarray  # (row, column)
    frame: np.ndarray
    edges: np.ndarray  # of all search areas
    first_edges: np.ndarray  # of each placement, and one more
    sources: np.ndarray  # the place of each source's first key
    ranked: np.ndarray

    @method
    def can_run(self, values: np.ndarray) -> bool:
        ny, nx = self.active.shape
        for own in self.sources:
            column, row = in_cells(self.frame, values[own + X], values[own + Y])
            if not (-1e-7 <= column <= nx + 1e-7 and -1e-7 <= row <= ny + 1e-7):
                return False
            if not self.active[min(int(row), ny - 1), min(int(column), nx - 1)]:
                return False
            if values[own + START] >= values[own + END]:
                return False
        return True

    @method
    def allows(self, values: np.ndarray) -> bool:
        for own in self.sources:
            number = int(values[own + PLACEMENT])
            edges = self.edges[self.first_edges[number] : self.first_edges[number + 1]]
            if not _encloses(edges, values[own + X], values[own + Y]):
                return False
        for pair in range(len(self.ranked)):
            if values[self.ranked[pair, 0]] < values[self.ranked[pair, 1]]:
                return False
        return self.can_run(values)


@compiled
def is_runnable(support: Support, values: np.ndarray) -> bool:
    return support.can_run(values)


@compiled
def is_allowed(support: Support, values: np.ndarray) -> bool:
    return support.allows(values)


def support_of(space: SiteSpace, aquifer: Aquifer) -> Support:
    searches = [placement.search for placement in aquifer.placements]
    return Support(
        aquifer.active.reshape(aquifer.grid.shape),
        aquifer.grid.frame,
        np.vstack(searches),
        np.cumsum([0, *map(len, searches)]),
        space.layout[:, FIRST_KEY].copy(),
        space.ranked,
    )


class ResponseLikelihood(NamedTuple):
    support: Support
    bend: Bend
    response: Corrected
    observations: Observations

    @method
    def log_density(self, values: np.ndarray) -> float:
        if not self.support.allows(values):
            return -np.inf
        self.bend.apply(values)
        if len(self.bend.places) and not self.support.can_run(self.bend.apparent):
            return -np.inf
        self.response.predict(self.bend.apparent)
        self.observations.set_values(values)
        optimism = self.response.correction.optimism_at(self.bend.apparent)
        return self.observations.log_density(self.response.predicted) - optimism
