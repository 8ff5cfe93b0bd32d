"""The likelihood of ln K's mean, variance, length and nugget, given measurements y.

With R their correlation matrix plus (nugget + error^2) / variance on its diagonal, a = 1'R^-1 1
and m the generalised mean,

    -2 ln L = n ln(variance) + ln|R| + (S + a (mean - m)^2) / variance,   S = (y-m)'R^-1 (y-m).

ln|R|, a, m and S depend smoothly on the length and on that ratio alone. They are tabulated once,
so that an evaluation costs the same for any number of measurements.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.linalg import cholesky, eigh, solve_triangular
from scipy.spatial.distance import pdist, squareform

from plumewise.compiled import compiled, method
from plumewise.densities import log_densities
from plumewise.fields.covariance import covariance_model, jitter, stretched
from plumewise.parameters.priors import span
from plumewise.progress import Progress
from plumewise.site.conductivity import Measurements, RandomField

# Factorisations for each e-fold of the length. Noise makes the terms smoother, and each dearer.
NODES, NOISY_NODES = 8, 4
LENGTHS, NOISY_LENGTHS, RATIOS = 8192, 512, 512
LARGEST_RATIO = 1e4
ROUGH_DRAWS = 20_000


class FieldLikelihood(NamedTuple):
    measured: int
    noise: np.ndarray  # the measurements' variance, and the least ratio
    axes: np.ndarray  # (length or ratio, 2): the least logarithm, and rows for each unit of it
    table: np.ndarray  # (length, ratio, 4): ln|R|, a, m, S

    @method
    def log_density(self, values: np.ndarray) -> float:
        mean, variance, length = values[0], values[1], values[2]
        if variance <= 0 or length <= 0:
            return -np.inf
        table, axes = self.table, self.axes
        ratio = (values[3] + self.noise[0]) / variance + self.noise[1]
        i, up = _place((np.log(length) - axes[0, 0]) * axes[0, 1], table.shape[0])
        j, right = _place((np.log(ratio) - axes[1, 0]) * axes[1, 1], table.shape[1])
        log_determinant = weight = centre = squares = 0.0
        for corner in range(4):
            row, column = i + corner // 2, j + corner % 2
            share = (up if corner // 2 else 1 - up) * (right if corner % 2 else 1 - right)
            log_determinant += share * table[row, column, 0]
            weight += share * table[row, column, 1]
            centre += share * table[row, column, 2]
            squares += share * table[row, column, 3]
        squares += weight * (mean - centre) ** 2
        return -0.5 * (self.measured * np.log(variance) + log_determinant + squares / variance)


@compiled
def _place(place: float, count: int) -> tuple[int, float]:
    place = min(max(place, 0.0), count - 1.0)
    row = min(int(place), count - 2)
    return row, place - row


def field_likelihood(field: RandomField, data: Measurements) -> FieldLikelihood:
    noise = np.array([data.error**2, jitter(field.covariance)])
    if not data.ln_k.size:
        return FieldLikelihood(0, noise, np.zeros((2, 2)), np.zeros((2, 2, 4)))
    distances = pdist(stretched(data.places, field.covariance))
    _, variances, (shortest, longest), nuggets = map(span, field.space.values.values())
    ends = (np.array(nuggets) + noise[0]) / np.maximum(variances[::-1], 1e-30)
    least, most = np.log(np.minimum(ends, LARGEST_RATIO) + noise[1])
    noisy = most > least
    ratios = np.exp(np.linspace(least, most, RATIOS if noisy else 2))
    # Far below the closest pair's distance the data are independent, whatever the length.
    shortest = max(shortest, distances.min(initial=longest) / 30)
    low, high = np.log(shortest), np.log(max(longest, 1.001 * shortest))
    density = (NOISY_NODES if noisy else NODES) * (1 + 2 * (field.covariance.name == "spherical"))
    nodes = np.linspace(low, high, 4 + int(density * (high - low)))
    progress, terms, model = (
        Progress("correlation lengths tabulated"),
        [],
        covariance_model(field.covariance),
    )
    for done, log_length in enumerate(nodes):
        progress.update(done, len(nodes))
        correlation = squareform(model.cor(distances / np.exp(log_length)))
        np.fill_diagonal(correlation, 1)
        terms.append(_terms(correlation, ratios, data.ln_k))
    count = NOISY_LENGTHS if noisy else LENGTHS
    table = CubicSpline(nodes, terms)(np.linspace(low, high, count))
    table[..., [1, 3]] = np.exp(table[..., [1, 3]])
    axes = [
        [low, (count - 1) / (high - low)],
        [least, (RATIOS - 1) / (most - least) if noisy else 0],
    ]
    return FieldLikelihood(len(data.ln_k), noise, np.array(axes), table)


def _terms(correlation: np.ndarray, ratios: np.ndarray, ln_k: np.ndarray) -> np.ndarray:
    """Give the four terms for each ratio. One eigendecomposition serves several ratios."""
    given = np.c_[np.ones_like(ln_k), ln_k]
    if ratios[0] == ratios[-1]:
        np.fill_diagonal(correlation, 1 + ratios[0])
        factor = cholesky(correlation, lower=True, overwrite_a=True)
        roots = np.tile(factor.diagonal(), (len(ratios), 1))
        ones, values = solve_triangular(factor, given, lower=True).T[:, None] + 0 * roots
    else:
        sizes, vectors = eigh(correlation, overwrite_a=True, driver="evd")
        roots = np.sqrt(sizes.clip(0) + ratios[:, None])
        ones, values = (given.T @ vectors)[:, None] / roots
    weight = (ones**2).sum(axis=1)
    centre = (ones * values).sum(axis=1) / weight
    squares = ((values - centre[:, None] * ones) ** 2).sum(axis=1) + 1e-10
    return np.c_[2 * np.log(roots).sum(axis=1), np.log(weight), centre, np.log(squares)]


def weighted_draws(
    field: RandomField, likelihood: FieldLikelihood, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw the field's parameters from their priors, with weights that make a rough posterior."""
    drawn = field.space.from_priors(rng, ROUGH_DRAWS)
    fits = log_densities(likelihood, field.space.at(drawn))
    weights = np.exp(fits - fits.max())
    return drawn, weights / weights.sum()
