"""The likelihood of ln K's mean, variance and length, given measurements y.

With R the measurements' correlation matrix, a = 1'R^-1 1 and m the generalised mean,

    -2 ln L = n ln(variance) + ln|R| + (S + a (mean - m)^2) / variance,   S = (y-m)'R^-1 (y-m).

ln|R|, a, m and S depend on the length alone and smoothly. They are tabulated once, so that an
evaluation costs the same for any number of measurements.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import pdist, squareform

from plumewise.compiled import method
from plumewise.geostatistics.covariance import covariance_model
from plumewise.progress import Progress
from plumewise.study.conductivity import Measurements, RandomField
from plumewise.study.priors import span

FACTORISATIONS_PER_E_FOLD = 8
TABLE_ROWS = 8192
JITTER = 1e-10


class FieldLikelihood(NamedTuple):
    measured: int
    least_log_length: float
    rows_per_log_length: float
    table: np.ndarray  # (row, 4): ln|R|, a, m, S

    @method
    def log_density(self, values: np.ndarray) -> float:
        mean, variance, length = values[0], values[1], values[2]
        if variance <= 0 or length <= 0:
            return -np.inf
        place = max(0.0, (np.log(length) - self.least_log_length) * self.rows_per_log_length)
        row = min(int(place), TABLE_ROWS - 2)
        upper, table = place - row, self.table
        log_determinant = table[row, 0] + upper * (table[row + 1, 0] - table[row, 0])
        weight = table[row, 1] + upper * (table[row + 1, 1] - table[row, 1])
        centre = table[row, 2] + upper * (table[row + 1, 2] - table[row, 2])
        squares = table[row, 3] + upper * (table[row + 1, 3] - table[row, 3])
        squares += weight * (mean - centre) ** 2
        return -0.5 * (self.measured * np.log(variance) + log_determinant + squares / variance)


def field_likelihood(field: RandomField, data: Measurements) -> FieldLikelihood:
    if not data.ln_k.size:
        return FieldLikelihood(0, 0.0, 0.0, np.zeros((TABLE_ROWS, 4)))
    distances, model = pdist(data.places), covariance_model(field.covariance)
    shortest, longest = span(field.parameters.values["conductivity.length"])
    # Far below the closest pair's distance the data are independent, whatever the length.
    shortest = max(shortest, distances.min(initial=longest) / 30)
    low, high = np.log(shortest), np.log(max(longest, 1.001 * shortest))
    nodes = np.linspace(low, high, 4 + int(FACTORISATIONS_PER_E_FOLD * (high - low)))
    progress, terms = Progress("correlation lengths tabulated"), []
    for done, log_length in enumerate(nodes):
        progress.update(done, len(nodes))
        terms.append(_terms(squareform(model.cor(distances / np.exp(log_length))), data.ln_k))
    table = CubicSpline(nodes, terms)(np.linspace(low, high, TABLE_ROWS))
    table[:, [1, 3]] = np.exp(table[:, [1, 3]])
    return FieldLikelihood(
        len(data.ln_k), float(low), float((TABLE_ROWS - 1) / (high - low)), table
    )


def _terms(correlation: np.ndarray, ln_k: np.ndarray) -> tuple[float, float, float, float]:
    np.fill_diagonal(correlation, 1 + JITTER)
    factor = cholesky(correlation, lower=True, overwrite_a=True)
    ones, values = solve_triangular(factor, np.c_[np.ones_like(ln_k), ln_k], lower=True).T
    centre = ones @ values / (ones @ ones)
    squares = ((values - centre * ones) ** 2).sum() + JITTER
    return 2 * np.log(factor.diagonal()).sum(), np.log(ones @ ones), centre, np.log(squares)
