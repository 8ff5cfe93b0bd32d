"""An inferred error, on the scale u = asinh(c / floor), which is logarithmic above the floor.

    u(sample) - u(simulated) = S(place) + O(well) + D(well, time) + e

S is smooth in space, O is each well's own, and D drifts in time (Ornstein-Uhlenbeck). Their
variances add up to `well` squared: D has the share `drift`, and S and O halve the rest. The
sample's own error e has the scale `sample`.

A Kalman filter takes the samples in turn and gives each one's density from those before
it, which is made Student's t so that an outlier does little harm (Masreliez & Martin 1977).

Some wells are calm and some restless, and a well calms as a plume leaves it. So the variances of e
and of D's steps are multiplied by the well's volatility, a fading mean of its squared surprises
(the discounted variance of West & Harrison 1997, section 10.8).
"""

from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.distance import cdist

from plumewise.compiled import allocation_free

if TYPE_CHECKING:
    from plumewise.inference.errors.density import Errors

SAMPLE, WELL, DRIFT, FLOOR = range(4)
# What the filter knows after each sample: the means and the covariance of S + O and of D.
OFFSET, DRIFTED, OFFSET_VARIANCE, DRIFT_VARIANCE, BETWEEN, VOLATILITY = range(6)
FREEDOM = 4  # of Student's t, whose distribution then has a closed form
# A volatility remembers about five samples, and the site's own sizes count as two more.
DISCOUNT, SITE_WEIGHT = 0.8, 2
SMOOTH_PATTERNS = 8  # They hold nearly all of S. What they leave is added to O.
NUDGE = 1e-4


def smooth_correlation(places: np.ndarray, others: np.ndarray, wells: np.ndarray) -> np.ndarray:
    """Give the correlation of S. It is Gaussian, and reaches as far as the wells are spread."""
    spread = wells.var(axis=0).sum() or 1.0
    return np.exp(-cdist(places, others, "sqeuclidean") / spread / 2)


def drift_time(times: np.ndarray, first_release: float) -> float:
    """Give the time in which D loses all but 1 / e of its memory.

    It is the span of the sampling. A single round spans nothing, so it is at least a quarter of the
    plume's greatest age.
    """
    return float(max(np.ptp(times), (times.max() - first_release) / 4))


def smooth_patterns(wells: np.ndarray) -> np.ndarray:
    """Give the leading patterns of S, as (pattern, well)."""
    sizes, shapes = np.linalg.eigh(smooth_correlation(wells, wells, wells))
    return (shapes * np.sqrt(sizes.clip(0))).T[-SMOOTH_PATTERNS:]


@allocation_free
def lasting_variance(sizes: np.ndarray) -> float:
    """Give the variance of S, which is also that of O."""
    return (1 - sizes[DRIFT]) / 2 * sizes[WELL] ** 2


@allocation_free
def log_density(errors: Errors, simulated: np.ndarray) -> float:
    return _filter(errors, simulated, -1, 0.0, 0.0)


@allocation_free
def fill_slopes(
    errors: Errors, simulated: np.ndarray, steps: np.ndarray, slopes: np.ndarray
) -> None:
    """Find the log-density's derivative by each sample, from differences.

    A well's samples act on all later wells only through the mean and the variance that they leave.
    """
    total = log_density(errors, simulated)
    for well in range(len(errors.firsts) - 1):
        by_mean = (_filter(errors, simulated, well, NUDGE, 0.0) - total) / NUDGE
        by_variance = (_filter(errors, simulated, well, 0.0, NUDGE**2) - total) / NUDGE**2
        offset, variance = errors.work[1, 0], errors.work[2, 0]
        density, mean, left = _filter_well(errors, simulated, well, offset, variance)
        for i in range(errors.firsts[well], errors.firsts[well + 1]):
            value, simulated[i] = simulated[i], simulated[i] + steps[i]
            ahead = _filter_well(errors, simulated, well, offset, variance)
            later = by_mean * (ahead[1] - mean) + by_variance * (ahead[2] - left)
            slopes[i], simulated[i] = (ahead[0] - density + later) / steps[i], value


@allocation_free
def _filter(
    errors: Errors, simulated: np.ndarray, nudged: int, more_mean: float, more_variance: float
) -> float:
    """Take the wells in turn. What the well `nudged` leaves is raised, and what it met is kept."""
    scores, covariance, reach = errors.scores, errors.covariance, errors.work[0]
    part, total, count = lasting_variance(errors.sizes), 0.0, len(scores)
    for row in range(count):
        scores[row] = 0.0
        for column in range(count):
            covariance[row, column] = part if row == column else 0.0
    for well in range(len(errors.firsts) - 1):
        offset, variance = _offset_given_scores(errors, well)
        for row in range(count):
            reach[row] = 0.0
            for column in range(count):
                reach[row] += covariance[row, column] * errors.patterns[column, well]
            variance += reach[row] * errors.patterns[row, well]
        density, found, left = _filter_well(errors, simulated, well, offset, variance)
        total += density
        if well == nudged:
            errors.work[1, 0], errors.work[2, 0] = offset, variance
            found, left = found + more_mean, left + more_variance
        for row in range(count):
            scores[row] += reach[row] * (found - offset) / variance
            shrinking = reach[row] * (variance - left) / variance**2
            for column in range(count):
                covariance[row, column] -= shrinking * reach[column]
    return total


@allocation_free
def _offset_given_scores(errors: Errors, well: int) -> tuple[float, float]:
    """Give the mean and the variance of a well's S + O, for known scores of the patterns."""
    offset, unexplained = 0.0, 1.0
    for row in range(len(errors.scores)):
        offset += errors.scores[row] * errors.patterns[row, well]
        unexplained -= errors.patterns[row, well] ** 2
    return offset, lasting_variance(errors.sizes) * (1 + unexplained)


@allocation_free
def _filter_well(
    errors: Errors, simulated: np.ndarray, well: int, offset: float, offset_variance: float
) -> tuple[float, float, float]:
    """Give a well's log-density, and the mean and the variance of its S + O after its samples."""
    own, floor = errors.sizes[SAMPLE] ** 2, errors.sizes[FLOOR]
    part = errors.sizes[DRIFT] * errors.sizes[WELL] ** 2
    total, product, drift, drift_variance, between = 0.0, 1.0, 0.0, part, 0.0
    volatility, surprises, count = 1.0, 0.0, 0.0
    for i in range(errors.firsts[well], errors.firsts[well + 1]):
        memory, seen, made = errors.memory[i], errors.observed[i], simulated[i]
        drift *= memory
        between *= memory
        drift_variance = memory**2 * drift_variance + (1 - memory**2) * part * volatility
        size, made_size = np.sqrt(seen**2 + floor**2), np.sqrt(made**2 + floor**2)
        noise = own * volatility
        with_offset, with_drift = offset_variance + between, drift_variance + between
        variance = noise + with_offset + with_drift
        miss = np.log((seen + size) / (made + made_size)) - offset - drift
        tail, below = 1 + miss**2 / variance / FREEDOM, 0.0
        if errors.censoring[i]:
            scale = -errors.censoring[i] * np.sqrt(variance)  # Above a limit mirrors below it.
            below, mean = _student_below(miss / scale, tail)
            miss, tail = mean * scale, 1 + mean**2 / FREEDOM
            product /= below**2
        else:
            product *= variance * size**2 * tail ** (FREEDOM + 1)
            if i > errors.firsts[well]:  # The first sample shows only where the well lies.
                surprises = DISCOUNT * surprises + volatility * (FREEDOM + 1) * (1 - 1 / tail)
                count = DISCOUNT * count + 1
                volatility = (SITE_WEIGHT + surprises) / (SITE_WEIGHT + count)
        if not 1e-100 < product < 1e100:  # One logarithm serves many.
            total, product = total - 0.5 * np.log(product), 1.0
        # An outlier moves the misfit less, and a non-detect that was expected hardly at all.
        gain = 1 / (variance + noise * max(0.0, tail * FREEDOM / (FREEDOM + 1) - 1))
        offset += gain * with_offset * miss
        drift += gain * with_drift * miss
        gain *= 1 - below**2
        offset_variance -= gain * with_offset**2
        drift_variance -= gain * with_drift**2
        between -= gain * with_offset * with_drift
        state = offset, drift, offset_variance, drift_variance, between, volatility
        for column in range(len(state)):
            errors.states[i, column] = state[column]
    return total - 0.5 * np.log(product), offset, offset_variance


@allocation_free
def _student_below(z: float, tail: float) -> tuple[float, float]:
    """Give the chance that t with four degrees of freedom lies below z, and its mean there."""
    root = np.sqrt(tail)
    rise = 1 + z / (2 * root) if z > 0 else 1 / (tail - z * root / 2)
    below = rise**2 * (3 - rise) / 4
    return below, -0.5 / (tail * root * below)
