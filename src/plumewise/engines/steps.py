"""Time steps for implicit transport: short after each change of a source, and then growing.

An implicit step adds a dispersivity of half the distance that the solute travels in it. A plume of
age t is also blurred by any step that is not short beside t. So at that age a step lasts

    min(longest, max(first, min(GROWTH * t, accurate)))

Where that would pass MOST_STEPS, `accurate` gives way to a share of t, so the oldest plumes yield
first. Steps are equal while the age doubles, and each such stretch is one stress period.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plumewise.site.releases import START, released_by, strengths_at

# In dispersivities. The step then adds 5% to the dispersivity, which lowers a peak by 2.5%.
TRAVEL_PER_STEP = 0.1
GROWTH = 0.05  # Twenty steps to a peak lower it by about as much again.
LEAST_STEPS, MOST_STEPS = 100, 2000
LEAST_TRANSIENT_STEPS = 4  # in a period whose flow is solved on the same steps
RESTART_STEPS = 8 / GROWTH  # are about the most that it takes to grow back after a change
SAME_TIME = 1e-9  # of a run's duration


@dataclass(frozen=True)
class Periods:
    """Stretches of time, each of equal steps."""

    edges: np.ndarray
    steps: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.edges)

    @property
    def middles(self) -> np.ndarray:
        return self.edges[:-1] + self.lengths / 2

    @cached_property
    def step_edges(self) -> np.ndarray:
        counts = np.r_[0, self.steps.cumsum()]
        return np.interp(np.arange(counts[-1] + 1), counts, self.edges)

    def split(self, opens: np.ndarray) -> Periods:
        """Open a new period with each step that is marked."""
        counts = np.union1d(np.flatnonzero(opens), np.r_[0, self.steps.cumsum()])
        return Periods(self.step_edges[counts], np.diff(counts))

    def reversed(self) -> Periods:
        return Periods(-self.edges[::-1], self.steps[::-1])

    def ending_at(self, times: np.ndarray) -> np.ndarray:
        """Find the period that ends nearest to each time, or -1 at or before the start."""
        return np.searchsorted(self.middles, times) - 1

    def mean_rates(self, releases: np.ndarray) -> np.ndarray:
        """Give each release's mass rate, as (period, release)."""
        begun = releases.reshape(1, *releases.shape).repeat(len(self.steps), axis=0)
        # Counting from each period's own start keeps a faded rate clear of round-off.
        begun[..., START] = np.maximum(releases[:, START], self.edges[:-1, None])
        masses = released_by(begun, self.edges[1:, None]) * strengths_at(
            releases, begun[..., START]
        )
        return masses / self.lengths[:, None]


@dataclass(frozen=True)
class Pace:
    first: float
    accurate: float
    longest: float

    def step(self, age: np.ndarray, least_growth: float) -> np.ndarray:
        grown = np.minimum(GROWTH * age, np.maximum(self.accurate, least_growth * age))
        return np.minimum(np.maximum(grown, self.first), self.longest)


@dataclass(frozen=True)
class Mixing:
    """How fast each cell passes its solute on. Every array is by cell."""

    holding: np.ndarray  # its mass at unit concentration; 0 leaves the cell out
    throughflow: np.ndarray
    length: np.ndarray | float  # along the flow
    dispersivity: np.ndarray | float
    diffusion: np.ndarray | float
    decay: np.ndarray | float

    @cached_property
    def renewal(self) -> np.ndarray:
        return self.throughflow / np.where(self.holding > 0, self.holding, np.inf)

    @cached_property
    def exchange(self) -> np.ndarray:
        """The share of its solute that a cell among clean ones loses in a unit of time."""
        spreading = self.renewal * self.dispersivity / self.length + self.diffusion / self.length**2
        return self.renewal + 2 * spreading + self.decay

    def pace(
        self, loaded: np.ndarray, duration: float, briefest: float, time_step: float | None
    ) -> Pace:
        """Suit the steps to the `loaded` cells, and to all but the fastest tenth of the others.

        A stated `time_step` is kept throughout, unless it is too long for the `briefest` release.
        """
        if time_step and time_step <= GROWTH * briefest:
            return Pace(time_step, time_step, time_step)
        travel = self.renewal * self.length / np.maximum(self.dispersivity, self.length)
        travel = travel + self.decay
        rate = max(np.quantile(travel[self.holding > 0], 0.9), travel[loaded].max(initial=0))
        longest = time_step or duration / LEAST_STEPS
        accurate = time_step or TRAVEL_PER_STEP / max(rate, TRAVEL_PER_STEP / longest)
        first = GROWTH / max(self.exchange[loaded].max(initial=0), GROWTH / accurate)
        return Pace(max(first, 100 * SAME_TIME * duration), accurate, longest)

    def peak(self, loaded: np.ndarray, rates: np.ndarray, lengths: np.ndarray) -> float:
        """Estimate the highest concentration from `rates` by period and loaded cell, or give 1."""
        masses = lengths @ rates
        exchange = self.exchange[loaded].clip(1 / lengths.sum())
        held = np.minimum(masses, rates.max(axis=0) / exchange)
        holding = np.where(self.holding > 0, self.holding, np.inf)[loaded]
        return float((held / holding).max(initial=0)) or 1.0


def graded_periods(fixed: np.ndarray, changes: np.ndarray, pace: Pace) -> Periods:
    """Span the `fixed` times, with an edge at each. No period before any change is split."""
    changes = np.unique(changes[changes < fixed.max()].clip(fixed.min()))
    least_growth = 1 / MOST_STEPS
    while True:
        periods = _graded(fixed, changes, pace, least_growth)
        if periods.steps.sum() <= MOST_STEPS + len(fixed) or least_growth >= GROWTH:
            return periods
        least_growth *= 2**0.5


def _graded(fixed: np.ndarray, changes: np.ndarray, pace: Pace, least_growth: float) -> Periods:
    begin, end = fixed.min(), fixed.max()
    ages = np.r_[0, pace.first / GROWTH * 2.0 ** np.arange(40)]
    lengths = pace.step(ages, least_growth)
    longer = np.r_[True, np.diff(lengths) > 0]
    ages, lengths = ages[longer], lengths[longer]

    openings, wanted = [np.array([-np.inf])], [np.array([np.inf])]
    for change, following in zip(changes, [*changes[1:], end]):
        openings.append((change + ages)[within := change + ages < following])
        wanted.append(lengths[within])
    edges = np.union1d(fixed, np.concatenate(openings)[1:])
    # Times that differ by round-off are one, since a step must not vanish beside the time so far.
    apart = np.diff(edges) > SAME_TIME * (end - begin)
    edges = np.r_[begin, edges[1:][apart][:-1], end]
    middles = (edges[:-1] + edges[1:]) / 2
    step = np.concatenate(wanted)[np.searchsorted(np.concatenate(openings), middles) - 1]
    return Periods(edges, np.ceil(np.diff(edges) / step - 1e-6).clip(1).astype(int))


def interpolated(wanted: np.ndarray, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Interpolate in time between rows, one for each `known` time."""
    place = np.interp(wanted, known, np.arange(len(known)))
    below = place.astype(int).clip(max=len(known) - 2)
    return rows[below] + (place - below)[:, None] * (rows[below + 1] - rows[below])
