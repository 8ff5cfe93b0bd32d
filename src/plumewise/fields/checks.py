"""Whether a field suits its measurements: the variogram, and predicting each from the rest."""

from typing import NamedTuple

import gstools
import numpy as np
from scipy.linalg import inv
from scipy.spatial.distance import pdist, squareform

from plumewise.fields.covariance import covariance_model, jitter, stretched
from plumewise.site.conductivity import Covariance, Measurements

LEAST_PAIRS = 5


class Variogram(NamedTuple):
    lags: np.ndarray
    measured: np.ndarray
    pairs: np.ndarray
    distances: np.ndarray
    curves: np.ndarray  # (draw, distance)


def variogram(kind: Covariance, data: Measurements, draws: np.ndarray) -> Variogram:
    """Distances are along the longer axis. `draws` is (draw, the field's four parameters)."""
    places = stretched(data.places, kind)
    reach = np.quantile(pdist(places), 0.75)
    edges = np.linspace(0, reach, 1 + int(np.clip(len(places) ** 0.5, 4, 15)))
    lags, measured, pairs = gstools.vario_estimate(places.T, data.ln_k, edges, return_counts=True)
    distances, (_, variance, length, nugget) = (
        np.linspace(reach / 500, reach, 100),
        draws.T[..., None],
    )
    curves = (
        variance * (1 - covariance_model(kind).cor(distances / length)) + nugget + data.error**2
    )
    kept = pairs >= min(LEAST_PAIRS, pairs.max())
    return Variogram(lags[kept], measured[kept], pairs[kept], distances, curves)


def leave_one_out(
    kind: Covariance, data: Measurements, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each measurement's mean and sd given the others, over draws of parameters."""
    distances, means, variances = pdist(stretched(data.places, kind)), [], []
    for mean, variance, length, nugget in draws:
        covariance = squareform(variance * covariance_model(kind).cor(distances / length))
        np.fill_diagonal(covariance, variance * (1 + jitter(kind)) + nugget + data.error**2)
        precision = inv(covariance, overwrite_a=True)
        variances.append(1 / precision.diagonal())
        means.append(data.ln_k - variances[-1] * (precision @ (data.ln_k - mean)))
    return np.mean(means, axis=0), np.sqrt(np.mean(variances, axis=0) + np.var(means, axis=0))
