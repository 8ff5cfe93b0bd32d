"""Concentration samples: where and when they were taken, and what they held."""

from dataclasses import dataclass

import numpy as np

from plumewise.errors import StudyError
from plumewise.seeds import generator

# The absolute error where none is given, as a share of the largest sample. Below it the
# emulators' own error would count as information.
LEAST_ABSOLUTE_ERROR = 1e-4


@dataclass(frozen=True)
class Sampling:
    wells: tuple[str, ...]
    points: np.ndarray  # (well, 2), or with a layer and a screen (well, 5)
    well: np.ndarray  # by sample
    time: np.ndarray

    @property
    def places(self) -> np.ndarray:
        return self.points[:, :2]

    def visits(self, steady: bool) -> tuple[np.ndarray, np.ndarray]:
        """The well and the time that each backward run starts from, and each sample's run."""
        times = np.full(len(self.time), self.time.max()) if steady else self.time
        return np.unique(np.c_[self.well, times], axis=0, return_inverse=True)


@dataclass(frozen=True)
class LabResults:
    """A censored result's concentration is its limit. Where the error is inferred, both are 0."""

    concentration: np.ndarray
    non_detect: np.ndarray
    relative_error: float
    absolute_error: float
    over_range: np.ndarray | bool = False  # by sample: above its limit, as in >50

    @property
    def censoring(self) -> np.ndarray:
        """Each sample's side: -1 below its limit, 1 above it, and 0 for an exact one."""
        return np.subtract(self.over_range, self.non_detect, dtype=int)

    @property
    def error_inferred(self) -> bool:
        return not self.absolute_error


@dataclass(frozen=True)
class Heads:
    places: np.ndarray  # (well, 2)
    head: np.ndarray
    error: float


@dataclass(frozen=True)
class Noise:
    """How a synthetic scenario's samples are made. One level has one stream in all prior sets."""

    seed: int
    level: float
    floor: float
    draw: int = 0

    def results(self, exact: np.ndarray) -> LabResults:
        """Samples with relative Gaussian noise, and the error that their likelihood assumes."""
        rng = generator(self.seed, "noise", f"{self.level:g}", self.draw)
        concentration = exact * (1 + self.level * rng.standard_normal(len(exact)))
        absolute = LEAST_ABSOLUTE_ERROR * float(exact.max())
        if absolute <= 0:
            raise StudyError("the true plume reaches no well: move the wells or sample later")
        relative = max(self.level, self.floor)
        return LabResults(concentration, np.zeros(len(exact), bool), relative, absolute)
