"""A place at which the forecast is followed through time."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Receptor:
    places: np.ndarray  # (point, 2); the highest concentration among them counts
    threshold: float | None


@dataclass(frozen=True)
class Watch:
    """Where and when each run is followed for the receptors."""

    places: np.ndarray  # (point, 2), receptor after receptor
    firsts: np.ndarray  # each receptor's first point
    moments: np.ndarray
