"""A conditional field as a smooth function of white noise and its parameters."""

from collections.abc import Callable

import numpy as np

from plumewise.compiled import compiled
from plumewise.geostatistics.simulation import NEIGHBOURS, FieldSimulator

LENGTHS_PER_E_FOLD = 4

PullBack = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class LatentField:
    """Kriging weights are interpolated in the logarithm of the length, at one `noise`.

    The nugget is left out of the cells: it has next to no effect on the flow.
    """

    def __init__(
        self, simulator: FieldSimulator, shortest: float, longest: float, noise: float
    ) -> None:
        # Far below the spacing of the points, the length no longer matters.
        spacing = simulator.reach / len(simulator.path) ** 0.5
        low, high = np.log(min(max(shortest, spacing / 20), longest)), np.log(longest)
        self.simulator = simulator
        self.nodes = np.linspace(low, high, 1 + int(np.ceil(LENGTHS_PER_E_FOLD * (high - low))))
        self.table = np.array([simulator.weights(length, noise) for length in np.exp(self.nodes)])
        self.slopes = np.diff(self.table, axis=0) / np.diff(self.nodes)[:, None, None]

    def __call__(self, values: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, PullBack]:
        """ln K, and the map from a gradient by it to those by `values` and by the noise."""
        (mean, variance, length, _), simulator = values, self.simulator
        sd, weights, slope = np.sqrt(variance), self.table[0], None
        if len(self.slopes) and (place := np.log(length)) > self.nodes[0]:
            node = min(int(np.searchsorted(self.nodes, place)), len(self.slopes)) - 1
            slope = self.slopes[node]
            weights = self.table[node] + (place - self.nodes[node]) * slope
        ln_k, departures = simulator.coloured(mean, sd, weights, noise)

        def pull_back(by_ln_k: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            measured = len(simulator.data.ln_k)
            neighbours, stencil = simulator.neighbours, simulator.stencil
            by_departure = np.concatenate([np.zeros(measured), by_ln_k[simulator.path]])
            _reverse_path(by_departure, neighbours, stencil, weights)
            by_cell, by_length = by_departure[measured:], 0.0
            by_noise = sd * weights[stencil, NEIGHBOURS] * by_cell
            if slope is not None:
                by_length = (
                    _along(by_cell, neighbours, stencil, slope, departures, sd * noise) / length
                )
            by_mean = by_ln_k.sum() - by_departure[:measured].sum()
            return np.array([by_mean, by_noise @ noise / (2 * variance), by_length, 0]), by_noise

        return ln_k, pull_back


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
