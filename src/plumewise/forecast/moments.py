"""The times at which a receptor is followed, and the few of them that are stored."""

import itertools

import numpy as np

from plumewise.site.releases import START, steps_by_footprint
from plumewise.site.space import SiteSpace

# Moments lie at T sinh(u)^2 after each change of a source, so they grow by twice the spacing of u.
ARRIVAL_SPACING = 0.04  # Between these, a front is followed to 0.2% of its travel time.
PEAK_SPACING = 0.005  # A pulse that is 3% of its travel time wide loses 1.4% of its peak at most.
INTERPOLATION_ERROR = 0.002  # as an sd, for a typical front or peak
EARLIEST = 1e-5  # T, as a share of the whole forecast
MOMENTS_A_PULSE = 8
STORED_MOMENTS = 200
DEEPEST = 1e-8  # of the peak: the shape of a curve is kept down to here


def moments_for(releases: np.ndarray, given: np.ndarray) -> np.ndarray:
    """The `given` times, and enough between them for any front or pulse of these releases."""
    changes = np.concatenate(
        [given[:1], *(steps.times for _, steps in steps_by_footprint(releases))]
    )
    edges = np.union1d(changes[changes < given[-1]], given[-1:])
    earliest = EARLIEST * (edges[-1] - edges[0])
    moments, shortest = [given], np.inf
    for begin, end in itertools.pairwise(edges):
        reach = np.arcsinh(np.sqrt((end - begin) / earliest))
        wide, close = (
            earliest * np.sinh(np.arange(0, reach, spacing)) ** 2
            for spacing in (ARRIVAL_SPACING, PEAK_SPACING)
        )
        # No pulse is shorter than the release that made it.
        could_be_missed = 2 * ARRIVAL_SPACING * close > shortest / MOMENTS_A_PULSE
        moments += [begin + wide, begin + close[could_be_missed]]
        shortest = min(shortest, end - begin)
    return np.unique(np.concatenate(moments))


def stored_moments(moments: np.ndarray, curve: np.ndarray, given: np.ndarray) -> np.ndarray:
    """The numbers of the moments that keep a curve's shape, its peak and the `given` times.

    They are spaced by the root of the curvature of ln c, which evens out the error of
    `interpolated` (de Boor 1973). Some repeat, so that every curve has as many.
    """
    steps = np.diff(moments)
    slopes = np.diff(np.log(curve + DEEPEST * curve.max() + 1e-300)) / steps
    bends = np.sqrt(np.abs(np.diff(slopes)) * (steps[1:] + steps[:-1]))
    # Low concentrations matter less than high ones, but a threshold may lie anywhere.
    bends *= 0.2 + (curve[1:-1] / (curve.max() + 1e-300)) ** 0.25
    way = np.concatenate([[0], bends + 1e-9, [0]]).cumsum()
    even = np.searchsorted(way, np.linspace(0, way[-1], STORED_MOMENTS - 1))
    return np.sort(np.r_[even, curve.argmax(), np.searchsorted(moments, given)])


def interpolated(times: np.ndarray, moments: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """A curve at other times. Fronts and tails are nearly straight in ln c."""
    floor = DEEPEST * curve.max() + 1e-300
    return floor * np.expm1(np.interp(times, moments, np.log1p(curve / floor)))


def first_arrival(moments: np.ndarray, curve: np.ndarray, threshold: float) -> float:
    """When the curve first passes the threshold. It is infinite if that never happens."""
    after = int((curve > threshold).argmax())
    if curve[after] <= threshold:
        return np.inf
    around = slice(max(after - 1, 0), after + 1)
    floor = DEEPEST * curve.max()
    levels = np.log(curve[around] + floor)
    return float(np.interp(np.log(threshold + floor), levels, moments[around]))


def starts(releases: np.ndarray, space: SiteSpace) -> np.ndarray:
    """Give the time at which each source begins."""
    return releases[np.searchsorted(space.owners, range(len(space.sources))), START]


def travel_times(arrivals: np.ndarray, began: np.ndarray) -> np.ndarray:
    """Give the time since the last source began before each arrival. `began` is (..., source).

    Grid error grows with this time. A spill's does not count the decades of an older leak.
    """
    since = arrivals[..., None] - began
    return np.where((since > 0).any(axis=-1), np.where(since > 0, since, np.inf).min(axis=-1), 0)
