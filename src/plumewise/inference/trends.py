"""Each well's own trend, by the rank methods that regulators ask for.

A censored result is the interval that its limit leaves. Two results count as ordered only where
their intervals do not overlap (Brown, Hollander & Korwar 1974), so a falling limit makes no trend.
The slope is the one that leaves no trend in the residuals (Akritas, Murphy & LaValley 1995).
Without censoring, these are the Mann-Kendall test and Sen's slope.
"""

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr

from plumewise.site.samples import LabResults, Sampling

COLUMNS = ["well", "samples", "non_detects", "s", "p_value", "trend", "slope"]
LEAST_SAMPLES, LEVEL = 5, 0.05  # No order of four samples is rare enough to show a trend.
MOST_SAMPLES = 400  # of a well. The work grows as their square, so a logger's are thinned evenly.


def trend_table(sampling: Sampling, results: LabResults) -> pd.DataFrame:
    low = np.where(results.censoring < 0, 0, results.concentration)
    below_limit = np.nextafter(results.concentration, -np.inf)
    high = np.choose(results.censoring + 1, [below_limit, results.concentration, np.inf])
    rows = []
    for number, well in enumerate(sampling.wells):
        own = np.flatnonzero(sampling.well == number)
        row = [well, len(own), int(results.non_detect[own].sum())]
        own = own[:: -(-len(own) // MOST_SAMPLES)]
        if len(np.unique(times := sampling.time[own])) >= LEAST_SAMPLES:
            s, p_value = mann_kendall(times, low[own], high[own])
            trend = "no trend" if p_value > LEVEL else "increasing" if s > 0 else "decreasing"
            row += [s, p_value, trend, sen_slope(times, low[own], high[own])]
        rows.append(dict(zip(COLUMNS, row)))
    return pd.DataFrame(rows, columns=COLUMNS)


def mann_kendall(times: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[int, float]:
    """Give S, and the two-sided chance of one as large if the order of the samples meant nothing.

    The variance is that over all permutations (Daniels 1944), which allows for any ties.
    """
    orders, n = (_order(times, times), _order(low, high)), len(times)
    s = int((orders[0] * orders[1]).sum()) // 2
    pairs = np.array([(each**2).sum() for each in orders], float)
    triples = np.array([(each.sum(axis=1) ** 2).sum() for each in orders]) - pairs
    variance = triples.prod() / (n * (n - 1) * (n - 2)) + pairs.prod() / (2 * n * (n - 1))
    return s, float(2 * ndtr(-(abs(s) - 1) / np.sqrt(variance))) if s else 1.0


def sen_slope(times: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """Give NaN where nothing was measured exactly."""
    if not (exact := low == high).any():
        return np.nan
    ages, later = times - times.mean(), _order(times, times)
    values = np.r_[low, high[np.isfinite(high)]]
    steepest = 2 * np.ptp(values) / np.diff(np.unique(times)).min() or 1.0

    def excess(slope: float, level: float) -> float:
        return (later * _order(low - slope * ages, high - slope * ages)).sum() - level

    # S falls in steps, so it may be 0 over a stretch, of which the middle is taken.
    precision = 1e-9 * (np.abs(low[exact]).max() or 1) / np.ptp(times)
    ends = [
        brentq(excess, -steepest, steepest, (level,), precision, maxiter=500) for level in (-1, 1)
    ]
    return 0.0 if abs(sum(ends)) < 10 * precision else float(np.mean(ends))


def _order(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Give 1 where a row's interval lies above a column's, -1 where below, and otherwise 0."""
    above = (low[:, None] > high).astype(np.int32)
    return above - above.T
