"""Priors. Each is a truncated normal, or flat, on the value or on its logarithm."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

# A normal prior is cut here, so that every prior has a finite range. It loses 2e-9 of its mass.
NORMAL_REACH = 6


@dataclass(frozen=True)
class Prior:
    """`low` and `high` are values; `centre` and `sd` are on the sampling scale."""

    low: float
    high: float
    log: bool = False
    centre: float = 0.0
    sd: float = np.inf

    def to_scale(self, value: ArrayLike) -> np.ndarray:
        return np.log(value) if self.log else np.asarray(value, float)

    def from_scale(self, point: ArrayLike) -> np.ndarray:
        return np.exp(point) if self.log else np.asarray(point, float)

    def quantile(self, share: ArrayLike) -> np.ndarray:
        share, (low, high) = np.asarray(share), self.to_scale([self.low, self.high])
        if np.isinf(self.sd):
            return self.from_scale(low + share * (high - low))
        below, above = ndtr((np.array([low, high]) - self.centre) / self.sd)
        point = self.centre + self.sd * ndtri(below + share * (above - below))
        return self.from_scale(np.clip(point, low, high))

    def log_density(self, value: np.ndarray) -> np.ndarray:
        """Give the log-density of the value itself, up to a constant."""
        point = self.to_scale(np.clip(value, self.low, self.high))
        density = -0.5 * ((point - self.centre) / self.sd) ** 2 - point * self.log
        return np.where((self.low <= value) & (value <= self.high), density, -np.inf)

    def within(self, low: float, high: float) -> Prior:
        return replace(self, low=max(self.low, low), high=min(self.high, high))

    def covers(self, other: Prior) -> bool:
        return self.low <= other.low and other.high <= self.high

    def stated_range(self) -> tuple[float, float]:
        """Infinite on a side where a normal prior is cut only for convenience."""
        reach = 0.999 * NORMAL_REACH * self.sd
        low = -np.inf if self.low < self.centre - reach else self.low
        return low, np.inf if self.high > self.centre + reach else self.high


Priors = dict[str, Prior]
STANDARD_NORMAL = Prior(-NORMAL_REACH, NORMAL_REACH, sd=1)


def span(value: float | Prior) -> tuple[float, float]:
    return (value.low, value.high) if isinstance(value, Prior) else (value, value)


def quantiles(priors: Priors, shares: np.ndarray) -> np.ndarray:
    """Map points of the unit cube, (..., parameter), to parameter values."""
    values = np.empty(shares.shape)
    for column, prior in enumerate(priors.values()):
        values[..., column] = prior.quantile(shares[..., column])
    return values
