"""A stated error: Gaussian and independent, with the patterns of the response's own error added.

With misses m, their variances 1 / w, and patterns P whose scores z are standard normal,

    -2 ln L = sum(w m^2 - ln w) - b' A^-1 b + ln |A|,   A = I + P W P',   b = P W m,

and z has the mean A^-1 b (Woodbury's identity). A censored sample counts as lying beyond its
limit, given that mean.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from plumewise.compiled import allocation_free

if TYPE_CHECKING:
    from plumewise.inference.errors.density import Errors


@allocation_free
def log_density(errors: Errors, simulated: np.ndarray) -> float:
    weights, weighted = errors.work[0], errors.work[1]
    total, variances = 0.0, 1.0
    for i in range(len(errors.observed)):
        weights[i] = weighted[i] = 0.0
        if not errors.censoring[i]:
            variance, miss = _variance(errors, i, simulated[i]), errors.observed[i] - simulated[i]
            weights[i], weighted[i] = 1 / variance, miss / variance
            total -= 0.5 * miss * weighted[i]
            variances *= variance
            if not 1e-150 < variances < 1e150:  # One logarithm serves many.
                total, variances = total - 0.5 * np.log(variances), 1.0
    total += _patterns_share(errors) - 0.5 * np.log(variances)
    for i in range(len(errors.observed)):
        if errors.censoring[i]:
            total += _given_scores(errors, i, simulated[i])
    return total


@allocation_free
def fill_slopes(
    errors: Errors, simulated: np.ndarray, steps: np.ndarray, slopes: np.ndarray
) -> None:
    """Find the log-density's derivative by each sample, from differences.

    The patterns' scores are at their best, so to first order they need not follow. ln |A| does.
    """
    log_density(errors, simulated)
    root, solved = errors.covariance, errors.work[2]
    for i in range(len(simulated)):
        here, ahead, leverage = simulated[i], simulated[i] + steps[i], 0.0
        for row in range(0 if errors.censoring[i] else len(root)):
            solved[row] = errors.patterns[row, i]
            for earlier in range(row):
                solved[row] -= root[row, earlier] * solved[earlier]
            solved[row] /= root[row, row]
            leverage += solved[row] ** 2
        weight = 1 / _variance(errors, i, ahead) - 1 / _variance(errors, i, here)
        change = _given_scores(errors, i, ahead) - _given_scores(errors, i, here)
        slopes[i] = (change - leverage * weight / 2) / steps[i]


@allocation_free
def _given_scores(errors: Errors, i: int, simulated: float) -> float:
    """Give one sample's log-density, where the patterns have the scores that were last found."""
    variance, miss = _variance(errors, i, simulated), errors.observed[i] - simulated
    for pattern in range(len(errors.scores)):
        miss -= errors.scores[pattern] * errors.patterns[pattern, i]
        if errors.censoring[i]:  # It had no say in the scores, so they may not suit it.
            variance += errors.patterns[pattern, i] ** 2
    if errors.censoring[i]:
        return _log_normal_cdf(-errors.censoring[i] * miss / np.sqrt(variance))
    return -0.5 * (miss**2 / variance + np.log(variance))


@allocation_free
def _variance(errors: Errors, i: int, simulated: float) -> float:
    return (errors.relative * simulated) ** 2 + errors.variance[i]


@allocation_free
def _patterns_share(errors: Errors) -> float:
    """Give (b' A^-1 b - ln |A|) / 2 by Cholesky's method, and leave the scores' mean."""
    patterns, root, scores, total = errors.patterns, errors.covariance, errors.scores, 0.0
    for row in range(len(scores)):
        own, score = patterns[row], 0.0
        for i in range(len(own)):
            score += own[i] * errors.work[1, i]
        for column in range(row + 1):
            entry = 1.0 if row == column else 0.0
            for i in range(len(own)):
                entry += own[i] * errors.work[0, i] * patterns[column, i]
            for earlier in range(column):
                entry -= root[row, earlier] * root[column, earlier]
            if column < row:
                root[row, column] = entry / root[column, column]
                score -= root[row, column] * scores[column]
            else:
                root[row, row] = np.sqrt(max(entry, 1.0))
        scores[row] = score / root[row, row]
        total += 0.5 * scores[row] ** 2 - np.log(root[row, row])
    for row in range(len(scores) - 1, -1, -1):
        for later in range(row + 1, len(scores)):
            scores[row] -= root[later, row] * scores[later]
        scores[row] /= root[row, row]
    return total


@allocation_free
def _log_normal_cdf(z: float) -> float:
    if z < -30:
        return -0.5 * z * z - np.log(-z * np.sqrt(2 * np.pi))
    return np.log(0.5 * math.erfc(-z / np.sqrt(2.0)))
