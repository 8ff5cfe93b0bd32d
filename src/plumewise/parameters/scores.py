"""Parameters as smooth functions of scores whose prior is standard normal."""

import numpy as np
from scipy.special import ndtr

from plumewise.parameters.space import ParameterSpace

SCORES = np.linspace(-5.5, 5.5, 2201)


class Scores:
    """Interpolates each prior's quantiles, which is far quicker than finding them."""

    def __init__(self, space: ParameterSpace) -> None:
        self.known, self.places = space.template()
        quantiles = [prior.quantile(ndtr(SCORES)) for prior in space.priors.values()]
        self._quantiles = np.reshape(quantiles, (-1, len(SCORES)))

    def values(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give all values, and the derivative of each uncertain one by its score."""
        spacing, rows = SCORES[1] - SCORES[0], np.arange(len(scores))
        place = (np.clip(scores, SCORES[0], SCORES[-2]) - SCORES[0]) / spacing
        below, above = (self._quantiles[rows, place.astype(int) + n] for n in (0, 1))
        values = self.known.copy()
        values[self.places] = below + place % 1 * (above - below)
        return values, (above - below) / spacing

    def of(self, draw: np.ndarray) -> np.ndarray:
        return np.array(
            [np.interp(value, row, SCORES) for value, row in zip(draw, self._quantiles)]
        )
