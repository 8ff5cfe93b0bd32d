"""Correlation models, from gstools."""

import gstools
import numpy as np

from plumewise.site.conductivity import Covariance
from plumewise.site.grid import turned

MODELS = {
    "exponential": gstools.Exponential,
    "matern": gstools.Matern,
    "spherical": gstools.Spherical,
}


def covariance_model(kind: Covariance, variance: float = 1, length: float = 1) -> gstools.CovModel:
    """The same in every direction: give it places that are `stretched`."""
    shape = {"nu": kind.smoothness} if kind.name == "matern" else {}
    return MODELS[kind.name](dim=2, var=variance, len_scale=length, **shape)


def stretched(places: np.ndarray, kind: Covariance) -> np.ndarray:
    along, across = turned(places[:, 0], places[:, 1], -kind.angle)
    return np.c_[along, across * kind.ratio, places[:, 2:]]


def jitter(kind: Covariance) -> float:
    """A smooth model's matrices are singular to rounding without a trace of nugget."""
    return 1e-6 if kind.name == "matern" else 1e-10
