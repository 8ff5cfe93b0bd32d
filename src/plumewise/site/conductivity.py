"""Conductivity as a random field, with its measurements."""

from dataclasses import dataclass

import numpy as np

from plumewise.parameters.space import Parameters

FIELD_KEYS = ("mean", "variance", "length", "nugget")


@dataclass(frozen=True)
class Measurements:
    places: np.ndarray  # (measurement, 2), or in a layered model as `ModelCells.in_space`
    ln_k: np.ndarray
    error: float = 0.0  # the sd of each


@dataclass(frozen=True)
class Covariance:
    name: str = "exponential"
    smoothness: float = 1.5
    ratio: float = 1.0
    angle: float = 0.0
    vertical: float | None = None


@dataclass(frozen=True)
class RandomField:
    covariance: Covariance
    parameters: Parameters  # the FIELD_KEYS
