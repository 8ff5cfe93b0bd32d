"""Finding water levels that cannot belong with the others.

A level is odd if it misses the plane through the others by more than their whole range, once the
plane's own error at that place is allowed for. So a far well on the same slope is not odd.
"""

import numpy as np

LEAST_COUNT = 5
FAR_OUT = 8  # times the range of the middle levels: odd whatever the slope
SLACK = 0.5  # metres, so that noise on a flat water table passes
MIDDLE = 0.85  # The share of the wells from which the first plane is fitted.
LEAST_IN_A_ROUND = 3


def odd_levels(
    levels: np.ndarray, places: np.ndarray, well: np.ndarray, visit: np.ndarray, pumped: bool
) -> np.ndarray:
    """Tell the levels, in metres, that are far off. With `pumped`, a low one may be drawdown."""
    if len(levels) < LEAST_COUNT:
        return np.zeros(len(levels), bool)
    low, middle, high = np.quantile(levels, [0.15, 0.5, 0.85], method="nearest")
    far = np.abs(levels - middle) > FAR_OUT * (high - low) + 2 * SLACK
    if far.any() or len(places) < LEAST_COUNT:
        return far
    rise = _medians(levels - _medians(levels, well)[well], visit)
    levels = levels - (rise * (np.bincount(visit) >= LEAST_IN_A_ROUND))[visit]
    heads = _medians(levels, well)
    count = int(MIDDLE * len(heads))
    trusted = np.isin(range(len(heads)), np.argsort(np.abs(heads - np.median(heads)))[:count])
    expected, allowed = _plane(places, heads, trusted)
    trusted |= np.abs(heads - expected) <= allowed
    expected, allowed = _plane(places, heads, trusted)
    # Readings also scatter about their own well's level, most of all with the seasons.
    scatter = 3 * np.quantile(np.abs(levels - heads[well]), MIDDLE)
    miss = levels - expected[well]
    return (miss if pumped else np.abs(miss)) > allowed[well] + scatter


def _plane(
    places: np.ndarray, heads: np.ndarray, trusted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The plane through the trusted wells at every well, and how far a level may miss it there."""
    offsets = places - places[trusted].mean(axis=0)
    terms = np.c_[np.ones(len(places)), offsets / np.abs(offsets).max()]
    # The small diagonal leaves the slope across a row of wells unknown, and not singular.
    inverse = np.linalg.inv(terms[trusted].T @ terms[trusted] + 1e-9 * np.diag([0, 1, 1]))
    expected = terms @ (inverse @ (terms[trusted].T @ heads[trusted]))
    sd = np.sqrt(((heads - expected)[trusted] ** 2).sum() / (trusted.sum() - 3))
    leverage = np.einsum("wi,ij,wj->w", terms, inverse, terms)
    return expected, np.ptp(heads[trusted]) + 3 * sd * np.sqrt(leverage) + SLACK


def _medians(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    ordered, counts = values[np.lexsort((values, group))], np.bincount(group)
    starts = np.cumsum(counts) - counts
    return (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
