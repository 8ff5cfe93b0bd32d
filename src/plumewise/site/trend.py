"""A plane through measured water levels, for boundaries that have no model of their own."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from plumewise.errors import StudyError

LEAST_WELLS = 4


@dataclass(frozen=True)
class Trend:
    centre: np.ndarray
    level: float  # at the centre
    gradient: float
    direction: float  # of the flow, in degrees clockwise from north
    errors: tuple[float, float]  # the sd of the gradient and of the direction
    misfit: float

    def at(self, places: np.ndarray) -> np.ndarray:
        angle = np.radians(self.direction)
        return self.level - self.gradient * (places - self.centre) @ [np.sin(angle), np.cos(angle)]


def fit_trend(places: np.ndarray, heads: np.ndarray) -> Trend:
    centre, count = places.mean(axis=0), len(heads)
    apart, rise = places - centre, heads - heads.mean()
    sizes = np.linalg.svd(apart, compute_uv=False)
    if count < LEAST_WELLS or sizes[-1] < 1e-3 * sizes[0]:
        raise StudyError(f"a trend needs levels at {LEAST_WELLS} or more wells, not in one line")
    inverse = np.linalg.inv(apart.T @ apart)
    downhill = -inverse @ apart.T @ rise
    misfit = np.sqrt(((rise + apart @ downhill) ** 2).sum() / (count - 3))
    gradient = np.hypot(*downhill)
    axes = np.array([downhill, [downhill[1], -downhill[0]]]) / (gradient or 1)
    # Few wells fix the misfit poorly: widen until a normal's 90% range is Student's.
    widening = stdtrit(count - 3, 0.95) / ndtri(0.95)
    along, across = widening * misfit * np.sqrt((axes @ inverse @ axes.T).diagonal())
    if gradient <= max(along, across):
        raise StudyError(
            "the water levels show no clear slope: check that they are elevations on one datum, "
            "or write the boundary heads"
        )
    direction = np.degrees(np.arctan2(*downhill)) % 360
    errors = float(along), float(np.degrees(across / gradient))
    return Trend(centre, float(heads.mean()), float(gradient), float(direction), errors, misfit)
