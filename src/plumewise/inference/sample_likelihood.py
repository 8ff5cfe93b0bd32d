"""The likelihood of sources: where they may be, what an emulator makes of them, and the errors."""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import compiled, method
from plumewise.engines.mesh import in_cells
from plumewise.inference.sample_errors import SampleErrors, power_for_shared_misfit, sample_errors
from plumewise.responses.response import Emulator
from plumewise.site.aquifer import Aquifer
from plumewise.site.placement import encloses
from plumewise.site.releases import END, PLACEMENT, START, WIDTH, X, Y, expand
from plumewise.site.samples import LabResults, Sampling
from plumewise.site.sources import Sources

_expand, _encloses = compiled(expand), compiled(encloses)


class SampleLikelihood(NamedTuple):
    emulator: Emulator
    errors: SampleErrors
    power: float
    background: float
    background_place: int  # among the values, or -1 where it is known
    active: np.ndarray  # (row, column)
    frame: np.ndarray
    edges: np.ndarray  # of all search areas
    first_edges: np.ndarray  # of each placement, and one more
    layout: np.ndarray
    ranked: np.ndarray
    releases: np.ndarray

    @method
    def possible(self, values: np.ndarray) -> bool:
        ny, nx = self.active.shape
        for at in range(0, WIDTH * len(self.layout), WIDTH):
            x, y, number = values[at + X], values[at + Y], int(values[at + PLACEMENT])
            column, row = in_cells(self.frame, x, y)
            if not (-1e-7 <= column <= nx + 1e-7 and -1e-7 <= row <= ny + 1e-7):
                return False
            if not self.active[min(int(row), ny - 1), min(int(column), nx - 1)]:
                return False
            first, end = self.first_edges[number], self.first_edges[number + 1]
            if first < end and not _encloses(self.edges[first:end], x, y):
                return False
            if values[at + START] >= values[at + END]:
                return False
        for pair in range(len(self.ranked)):
            if values[self.ranked[pair, 0]] < values[self.ranked[pair, 1]]:
                return False
        return True

    @method
    def log_density(self, values: np.ndarray) -> float:
        if not self.possible(values):
            return -np.inf
        _expand(self.layout, values, self.releases)
        self.emulator.predict(self.releases)
        simulated, unknown = self.emulator.predicted, self.errors.unknown
        background = (
            values[self.background_place] if self.background_place >= 0 else self.background
        )
        for sample in range(len(simulated) if background else 0):
            simulated[sample] += background
        for n in range(len(unknown)):
            unknown[n] = values[len(values) - len(unknown) + n]
        return self.power * self.errors.log_density(simulated)


def sample_likelihood(
    sources: Sources, emulator: Emulator, sampling: Sampling, results: LabResults, aquifer: Aquifer
) -> SampleLikelihood:
    searches = [placement.search for placement in aquifer.placements]
    places = {name: place for place, name in enumerate(sources.values)}
    return SampleLikelihood(
        emulator,
        sample_errors(sampling, results, emulator.error),
        power_for_shared_misfit(sampling, results),
        float(aquifer.background),
        places.get("aquifer.background", -1),
        aquifer.active.reshape(aquifer.grid.shape),
        aquifer.grid.frame,
        np.vstack(searches),
        np.cumsum([0, *map(len, searches)]),
        sources.layout,
        sources.ranked,
        np.empty(sources.flat_width),
    )
