"""Independence proposals from a Gaussian mixture, for posteriors with parts of unlike shape.

Differences of archived states cannot carry a chain between, say, one source and the same release
split over two. A mixture fitted to those states can.
"""

import warnings

import numpy as np

from plumewise.compiled import compiled

COMPONENTS = 16
WIDENING = 1.1


def empty_mixture(size: int) -> np.ndarray:
    """Make room for each component's covariance root, its inverse, its mean and its weight."""
    return np.zeros((COMPONENTS, 2 * size + 2, size))


def fit_gaussian(mixture: np.ndarray, points: np.ndarray) -> None:
    """One component, a little wide: enough for most posteriors, and far quicker to fit."""
    size, spread = points.shape[1], points.std(axis=0) + 1e-100
    correlation = np.atleast_2d(np.cov((points / spread).T)) + 1e-9 * np.eye(size)
    root = WIDENING * spread[:, None] * np.linalg.cholesky(correlation)
    mixture[0, :size], mixture[0, size:-2] = root, np.linalg.inv(root)
    mixture[0, -2], mixture[0, -1, 0] = points.mean(axis=0), 1


def fit_mixture(mixture: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> None:
    from sklearn.mixture import GaussianMixture  # Most posteriors never need it.

    size, centre, spread = points.shape[1], points.mean(axis=0), points.std(axis=0) + 1e-100
    model = GaussianMixture(COMPONENTS, max_iter=30, random_state=int(rng.integers(2**31)))
    with warnings.catch_warnings(action="ignore"):  # A rough fit is still a valid proposal.
        model.fit((points - centre) / spread)
    roots = spread[:, None] * np.linalg.cholesky(model.covariances_)
    mixture[:, :size], mixture[:, size:-2] = roots, np.linalg.inv(roots)
    mixture[:, -2], mixture[:, -1, 0] = centre + spread * model.means_, model.weights_


@compiled
def propose(
    mixture: np.ndarray, here: np.ndarray, proposal: np.ndarray, rng: np.random.Generator
) -> float:
    """Fill `proposal`, and return the log of the Hastings ratio."""
    chance, part = rng.random(), 0
    while part < COMPONENTS - 1 and chance > mixture[part, -1, 0]:
        chance, part = chance - mixture[part, -1, 0], part + 1
    for i in range(len(here)):
        proposal[i] = mixture[part, -2, i]
    for j in range(len(here)):
        noise = rng.standard_normal()
        for i in range(j, len(here)):
            proposal[i] += mixture[part, i, j] * noise
    return _log_density(mixture, here) - _log_density(mixture, proposal)


@compiled
def _log_density(mixture: np.ndarray, point: np.ndarray) -> float:
    size, total = len(point), -np.inf
    for part in range(COMPONENTS):
        scale, squares = mixture[part, -1, 0], 0.0
        if scale == 0:
            break
        for i in range(size):
            score = 0.0
            for j in range(i + 1):
                score += mixture[part, size + i, j] * (point[j] - mixture[part, -2, j])
            scale, squares = (
                scale * mixture[part, size + i, i] * mixture[0, i, i],
                squares + score**2,
            )
        total = np.logaddexp(total, np.log(scale) - squares / 2)
    return total
