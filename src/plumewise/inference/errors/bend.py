"""The part of an inferred error that leaves no residual: the bend and delay of the whole plume.

Heterogeneity that the model lacks shifts the plume on its way to the wells, makes it early or late,
and mixes it with more or less water. The wells then see a source in another place, at another time
and of another strength. So the response is run at these apparent values, while the priors are on
the true ones:

    apparent way = way * exp(-size * ALONG z1), turned by the angle size * ACROSS z2
    apparent travel time = travel time * exp(size * DELAY z3)
    or, where a prior sets the speed, apparent speed = speed / exp(size * SPEED z3)
    apparent rate = rate * exp(size * DILUTION z4)

`way` leads from the source to the middle of the detections, and the scores z are standard normal
and sampled with everything else. `size` is tanh(well), of the misfit that does show.
It levels off, since no misfit turns a plume round.

Cells of size h shift the place too, and alone do so where a field of K is inferred. Spreading the
source and a well over them adds h^2 / 3 to the plume's variance across the flow. So does a way of
h^2 / (6 a) at the transverse dispersivity a. A fit also favours the nearest cell's centre.
"""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import compiled, method
from plumewise.parameters.space import Block
from plumewise.site.medium import DECAY, POROSITY, RETARDATION
from plumewise.site.misfit import BEND_SCORES, RATES, WELL_ERROR
from plumewise.site.releases import END, FIRST_KEY, START, X, Y
from plumewise.site.samples import LabResults, Sampling
from plumewise.site.sources import DURATION, parameter_name
from plumewise.site.space import SiteSpace

# `python -m validation.bend` measures these on random fields.
ALONG, ACROSS, DELAY, SPEED, DILUTION = 0.62, 0.31, 0.23, 1.0, 1.06
MOST_CELLS = 3


class Bend(NamedTuple):
    places: np.ndarray  # of the misfit's size and the scores; none where nothing is bent
    by_cells: np.ndarray  # the sd of the cells' shift, along the way and across it
    sources: np.ndarray  # the place of each source's first key
    durations: np.ndarray  # by source: a spill's, which has no end of its own, or else infinite
    middle: np.ndarray  # x, y and time of the detections
    scaled: np.ndarray  # (parameter, 2): its place, and the power of the delay that it takes
    rates: np.ndarray  # the places of the sources' rates
    shifts_times: bool  # Where no speed is uncertain, a delay shows in the releases' times.
    limits: np.ndarray  # (value, 2): a response cannot follow a value past these
    apparent: np.ndarray

    @method
    def apply(self, values: np.ndarray) -> None:
        apparent = self.apparent
        for place in range(len(values)):
            apparent[place] = values[place]
        if not len(self.places):
            return
        by_misfit = len(self.places) > 3
        misfit = np.tanh(values[self.places[0]]) * by_misfit
        delay = np.exp(misfit * DELAY * values[self.places[-2]])
        for source in range(len(self.sources)):
            own = self.sources[source]
            east, north = self.middle[0] - values[own + X], self.middle[1] - values[own + Y]
            way = np.sqrt(east**2 + north**2 + self.by_cells[0] ** 2) + 1e-300
            along = np.sqrt((misfit * ALONG) ** 2 + (self.by_cells[0] / way) ** 2)
            across = np.sqrt((misfit * ACROSS) ** 2 + (self.by_cells[1] / way) ** 2)
            stretch = np.exp(-along * values[self.places[1]])
            angle = across * values[self.places[2]]
            along, across = 1 - stretch * np.cos(angle), stretch * np.sin(angle)
            apparent[own + X] += along * east - across * north
            apparent[own + Y] += along * north + across * east
            if self.shifts_times:
                end = min(values[own + END], values[own + START] + self.durations[source])
                centre = (values[own + START] + min(end, self.middle[2])) / 2
                later = (delay - 1) * max(self.middle[2] - centre, 0.0)
                apparent[own + START] += later
                apparent[own + END] += later
        for place in self.rates:
            apparent[place] *= np.exp(misfit * DILUTION * values[self.places[-1]])
        for n in range(len(self.scaled)):
            apparent[self.scaled[n, 0]] *= delay ** (SPEED / DELAY * self.scaled[n, 1])
        for place in range(len(values)):
            if apparent[place] != values[place]:
                low, high = self.limits[place, 0], self.limits[place, 1]
                apparent[place] = min(max(apparent[place], low), high)


def bend_of(
    space: SiteSpace,
    sampling: Sampling,
    results: LabResults,
    limits: np.ndarray | None = None,
    by_cells: tuple[float, float] = (0, 0),
) -> Bend:
    bends = BEND_SCORES[0] in space.parameters
    # The root keeps one hot well from standing for the whole plume.
    weights = np.sqrt(np.where(results.non_detect, 0, results.concentration.clip(0))) + 1e-300
    samples = np.c_[sampling.places[sampling.well], sampling.time]
    middle = np.average(samples, 0, weights) if len(samples) else np.zeros(3)
    powers = _powers_of_delay(space) if bends else {}
    return Bend(
        places=space.places(WELL_ERROR, *BEND_SCORES) if bends else np.empty(0, int),
        by_cells=np.array(by_cells, float),
        sources=space.layout[:, FIRST_KEY].copy(),
        durations=np.array([space.values[parameter_name(n, DURATION)] for n in space.sources]),
        middle=middle,
        scaled=np.array([(space.place(n), power) for n, power in powers.items()], int).reshape(
            -1, 2
        ),
        rates=space.places(*(name for name in space.priors if space.parameters[name].key in RATES)),
        shifts_times=powers.keys() <= {DECAY},
        limits=space.limits() if limits is None else limits,
        apparent=np.empty(len(space.values)),
    )


def shift_by_cells(cell: float, transverse: float) -> tuple[float, float]:
    """Give the sd of the shift along and across the way. No shift passes a few cells."""
    return min(cell**2 / (6 * transverse + 1e-300), MOST_CELLS * cell), cell / 3


def bent_parameters(space: SiteSpace) -> list[str]:
    """List the parameters whose apparent values may differ from their true ones."""
    if BEND_SCORES[0] not in space.parameters:
        return []
    if BEND_SCORES[-1] not in space.parameters:
        return [name for name in space.priors if space.parameters[name].key in {"x", "y"}]
    moved = [
        name
        for name in space.priors
        if space.parameters[name].key in {"x", "y", "start", "end", *RATES}
    ]
    return [*moved, *_powers_of_delay(space)]


def _powers_of_delay(space: SiteSpace) -> dict[str, int]:
    """Choose what takes a delay: whatever sets the plume's speed, or else its decay."""
    medium = space.priors_in(Block.MEDIUM)
    if conductivities := [name for name in medium if space.parameters[name].key == "k"]:
        return dict.fromkeys(conductivities, -1)
    return next(({name: 1} for name in (RETARDATION, POROSITY, DECAY) if name in medium), {})


@compiled
def apparent_values(bend: Bend, values: np.ndarray) -> np.ndarray:
    """Give what the wells see of each row of values."""
    apparent = np.empty(values.shape)
    for row in range(len(values)):
        bend.apply(values[row])
        for place in range(values.shape[1]):
            apparent[row, place] = bend.apparent[place]
    return apparent
