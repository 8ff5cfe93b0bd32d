"""What a response was measured to miss by, in the form that a likelihood carries.

This is Kaipio and Somersalo's (2007) approximation error: paired runs give its mean, which
corrects the response, and its covariance. A model errs alike at neighbouring samples, so that
covariance is kept as patterns, whose error does not average out however many samples there are.
It is frozen at one level of concentration. A variance that followed the simulated value would
pull the fit through its logarithm.
"""

from typing import NamedTuple

import numpy as np

# Relative errors are taken against at least this share of the highest value.
LEAST_DENOMINATOR = 1e-3
KNEE_SHARE = 0.3  # of a sample's mean over the runs
LINEAR = 1e6  # as a knee: a head's error is absolute, whatever its datum
MOST_PATTERNS = 8  # Their cost in each step of a chain grows as a square.
# A pattern whose squared size is less than this, in the observations' own sd, is not told apart.
LEAST_PATTERN = 0.1


def knees(simulated: np.ndarray, samples: int | None = None) -> np.ndarray:
    """Give the value above which each observation's error counts as relative.

    `simulated` is (run, observation), and its columns past the first `samples` are heads.
    """
    own, found = simulated[:, :samples], np.full(simulated.shape[1], LINEAR)
    found[:samples] = np.maximum(KNEE_SHARE * own.mean(axis=0), LEAST_DENOMINATOR * own.max())
    return found + 1e-300


class CarriedError(NamedTuple):
    """The covariance `patterns.T @ patterns + diag(variance)`, in the observations' units."""

    patterns: np.ndarray  # (pattern, observation)
    variance: np.ndarray

    @property
    def total_variance(self) -> np.ndarray:
        return self.variance + (self.patterns**2).sum(axis=0)

    def plus(self, other: CarriedError) -> CarriedError:
        patterns = np.vstack([self.patterns, other.patterns])
        return CarriedError(patterns, self.variance + other.variance)

    def of(self, observations: slice) -> CarriedError:
        return CarriedError(self.patterns[:, observations], self.variance[observations])

    def condensed(self, sd: np.ndarray) -> CarriedError:
        """Keep the few patterns that show against this sd. The rest count as independent."""
        if not self.patterns.size:
            return CarriedError(self.patterns[:0], self.variance)
        scale = np.sqrt(sd**2 + self.variance)
        _, sizes, shapes = np.linalg.svd(self.patterns / scale, full_matrices=False)
        kept = (sizes[:, None] * shapes * scale)[sizes**2 > LEAST_PATTERN][:MOST_PATTERNS]
        return CarriedError(kept, (self.total_variance - (kept**2).sum(axis=0)).clip(0))


def no_error(observations: int) -> CarriedError:
    return CarriedError(np.empty((0, observations)), np.zeros(observations))


class Misses(NamedTuple):
    """Each run's misses, as shares of hypot(value, knee)."""

    relative: np.ndarray  # (run, observation)
    knee: np.ndarray

    @property
    def typical(self) -> float:
        return float(np.sqrt(np.mean(self.relative**2))) if self.relative.size else 0.0

    def times(self, factor: float) -> Misses:
        return self._replace(relative=factor * self.relative)

    def carried(self, level: np.ndarray) -> CarriedError:
        """Give the error where the observations are near `level`.

        A few runs do not show every pattern, so one run's worth more counts as independent.
        """
        runs = max(len(self.relative), 1)
        patterns = self.relative * np.hypot(level, self.knee) / np.sqrt(runs)
        return CarriedError(patterns, (patterns**2).sum(axis=0) / runs)


def misses_of(predicted: np.ndarray, true: np.ndarray, knee: np.ndarray) -> Misses:
    return Misses(np.arcsinh(true / knee) - np.arcsinh(predicted / knee), knee)


def no_misses(observations: int) -> Misses:
    return Misses(np.empty((0, observations)), np.ones(observations))
