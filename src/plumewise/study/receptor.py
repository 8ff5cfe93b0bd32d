"""A place at which the forecast is followed through time."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Receptor:
    points: np.ndarray  # as a sample's; the highest concentration among them counts
    threshold: float | None

    @property
    def places(self) -> np.ndarray:
        return self.points[:, :2]


@dataclass(frozen=True)
class Watch:
    """Where and when each run is followed for the receptors."""

    names: tuple[str, ...]
    points: np.ndarray  # receptor after receptor
    firsts: np.ndarray  # each receptor's first point
    moments: np.ndarray
    by_source: bool  # Each source is also run alone.
