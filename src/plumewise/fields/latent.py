"""A conditional field as a smooth function of white noise and its parameters."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from plumewise.compiled import compiled
from plumewise.fields.simulation import NEIGHBOURS, FieldSimulator

LENGTHS_PER_E_FOLD, NOISES_PER_E_FOLD = 4, 2
SMALL_NOISE = 0.03  # of the variance; below it the weights are nearly linear in the noise
LEAST_OWN_SD = 1e-3
KEPT_WEIGHTS = 50_000_000

PullBack = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class LatentField:
    """Kriging weights are interpolated in the logarithms of the length and of the data's noise.

    The white noise has one number for each cell, and a second one where there is a nugget.
    """

    def __init__(
        self, simulator: FieldSimulator, lengths: tuple[float, float], has_nugget: bool
    ) -> None:
        self.simulator, self.has_nugget = simulator, has_nugget
        self.size = len(simulator.path) * (1 + has_nugget)
        self._length_varies = lengths[0] < lengths[1]
        self._longest = lengths[1]
        # Far below the spacing of the points, the length no longer matters.
        self._shortest = min(simulator.reach / len(simulator.path) ** 0.5 / 20, self._longest)
        kept = max(KEPT_WEIGHTS // (NEIGHBOURS * len(simulator.examples)), 4)
        self._node = functools.lru_cache(kept)(self._weights_at_node)

    def __call__(self, values: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, PullBack]:
        """ln K, and the map from a gradient by it to those by `values` and by the noise."""
        (mean, variance, length, nugget), simulator = values, self.simulator
        smooth, rough = np.split(noise, [len(simulator.path)])
        sd = np.sqrt(variance)
        ratio = self._noise_ratio(values)
        weights, slopes = self._weights(length, ratio)
        ln_k, departures = simulator.coloured(mean, sd, weights, smooth)
        if self.has_nugget:
            ln_k += np.sqrt(nugget) * rough

        def pull_back(by_ln_k: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            measured = len(simulator.data.ln_k)
            neighbours, stencil = simulator.neighbours, simulator.stencil
            by_departure = np.concatenate([np.zeros(measured), by_ln_k[simulator.path]])
            _reverse_path(by_departure, neighbours, stencil, weights)
            by_cell = by_departure[measured:]
            by_noise = sd * weights[stencil, NEIGHBOURS] * by_cell
            by_length, by_ratio = (
                0.0
                if slope is None
                else _along(by_cell, neighbours, stencil, slope, departures, sd * smooth)
                for slope in slopes
            )
            by_mean = by_ln_k.sum() - by_departure[:measured].sum()
            by_variance = (by_noise @ smooth / 2 - by_ratio * ratio) / variance
            by_nugget = by_ratio / variance
            if self.has_nugget:
                by_nugget += by_ln_k @ rough / (2 * np.sqrt(nugget) + 1e-12)
                by_noise = np.concatenate([by_noise, np.sqrt(nugget) * by_ln_k])
            return np.array([by_mean, by_variance, by_length, by_nugget]), by_noise

        return ln_k, pull_back

    def whitened(self, values: np.ndarray, ln_k: np.ndarray) -> tuple[np.ndarray, float]:
        """Give the white noise that makes this field without its nugget, and its log-density."""
        (mean, variance, length, _), simulator = values, self.simulator
        weights = self._weights(length, self._noise_ratio(values))[0][simulator.stencil]
        departures = np.concatenate([simulator.data.ln_k, ln_k[simulator.path]]) - mean
        near = departures[simulator.neighbours.clip(0)]
        kriged = np.einsum("cn,cn->c", weights[:, :NEIGHBOURS], near)
        sd = np.sqrt(variance) * weights[:, NEIGHBOURS]
        # A cell that a measurement fixes has no noise of its own.
        free = weights[:, NEIGHBOURS] > LEAST_OWN_SD
        noise = np.where(free, departures[-len(sd) :] - kriged, np.nan) / np.where(free, sd, 1)
        return noise, float(-(noise[free] ** 2).sum() / 2 - np.log(sd[free]).sum())

    def _noise_ratio(self, values: np.ndarray) -> float:
        """Give the measurements' uncorrelated variance over the correlated one."""
        (_, variance, _, nugget), data = values, self.simulator.data
        return (nugget + data.error**2) / variance * bool(len(data.ln_k))

    def _weights(self, length: float, ratio: float) -> tuple[np.ndarray, list[np.ndarray | None]]:
        """The weights, and their slopes by the length and by the noise where those can change."""
        below = LENGTHS_PER_E_FOLD * np.log(self._longest / max(length, self._shortest))
        above = NOISES_PER_E_FOLD * np.log1p(ratio / SMALL_NOISE)
        row, column = int(below), int(above)
        weights, by_below = self._between_lengths(row, column, below - row)
        by_ratio = None
        if ratio:
            noisier, its_slope = self._between_lengths(row, column + 1, below - row)
            by_ratio = (noisier - weights) * (NOISES_PER_E_FOLD / (ratio + SMALL_NOISE))
            weights = weights + (above - column) * (noisier - weights)
            by_below = by_below + (above - column) * (its_slope - by_below)
        varies = self._length_varies and length > self._shortest
        return weights, [by_below * (-LENGTHS_PER_E_FOLD / length) if varies else None, by_ratio]

    def _between_lengths(self, row: int, column: int, share: float) -> tuple[np.ndarray, Any]:
        """The weights at this share of the way to the next shorter length, and their change."""
        longer = self._node(row, column)
        if not self._length_varies:
            return longer, 0.0
        change = self._node(row + 1, column) - longer
        return longer + share * change, change

    def _weights_at_node(self, row: int, column: int) -> np.ndarray:
        length = self._longest * np.exp(-row / LENGTHS_PER_E_FOLD)
        return self.simulator.weights(length, SMALL_NOISE * np.expm1(column / NOISES_PER_E_FOLD))


@compiled
def _reverse_path(
    gradient: np.ndarray, neighbours: np.ndarray, stencil: np.ndarray, weights: np.ndarray
) -> None:
    first = len(gradient) - len(neighbours)
    for cell in range(len(neighbours) - 1, -1, -1):
        own, row = gradient[first + cell], stencil[cell]
        for n in range(NEIGHBOURS):
            gradient[np.uint64(max(neighbours[cell, n], 0))] += weights[row, n] * own


@compiled
def _along(
    by_cell: np.ndarray,
    neighbours: np.ndarray,
    stencil: np.ndarray,
    slope: np.ndarray,
    values: np.ndarray,
    noise: np.ndarray,
) -> float:
    total = 0.0
    for cell in range(len(neighbours)):
        row = stencil[cell]
        change = slope[row, NEIGHBOURS] * noise[cell]
        for n in range(NEIGHBOURS):
            change += slope[row, n] * values[np.uint64(max(neighbours[cell, n], 0))]
        total += by_cell[cell] * change
    return total
