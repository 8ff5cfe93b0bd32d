"""Sequential Gaussian simulation, conditional on measurements (Deutsch & Journel 1998).

Each cell is drawn from its simple-kriging distribution given the nearest data and earlier cells.
The path and the neighbours are found once and serve every field, and cells whose neighbours lie
alike share their weights. A nugget and a measurement's error loosen the data's hold, and the nugget
is then added to each cell.
"""

import numpy as np

from plumewise.compiled import compiled
from plumewise.fields.covariance import covariance_model, jitter, stretched
from plumewise.fields.neighbours import coarse_to_fine, earlier_neighbours, stencils
from plumewise.site.cells import Cells
from plumewise.site.conductivity import Covariance, Measurements
from plumewise.site.grid import Grid

NEIGHBOURS = 24
# Kriging weights do not depend on the drawn values, so this many cells are solved side by side.
LANES = 32
CORRELATION_ROWS = 4096
# A neighbour with less variance left than this repeats another, and is left out.
LEAST_PIVOT = 1e-9


class FieldSimulator:
    def __init__(
        self,
        grid: Grid | Cells,
        covariance: Covariance,
        data: Measurements,
        rng: np.random.Generator,
    ) -> None:
        self.model, self.data = covariance_model(covariance), data
        self.jitter = jitter(covariance)
        if isinstance(grid, Cells) and not grid.has_layer_axis:
            grid = grid.plan.raster
        if isinstance(grid, Grid):
            self.path, centres = coarse_to_fine(grid), grid.centres()
        else:
            self.path, centres = rng.permutation(grid.size), grid.in_space(covariance.vertical)
        points = stretched(np.vstack([data.places, centres[self.path]]), covariance)
        points -= points.min(axis=0)
        self.neighbours = earlier_neighbours(points, len(data.ln_k), NEIGHBOURS)
        self.examples, self.stencil = (
            stencils(grid, self.path, self.neighbours, len(data.ln_k))
            if isinstance(grid, Grid)
            else (np.arange(grid.size),) * 2
        )
        # Independent layers lie beyond the reach, where there is no correlation.
        self.reach = np.linalg.norm(np.ptp(points, axis=0)[: 3 if covariance.vertical else 2])
        self.points = np.zeros((len(points), 3))
        self.points[:, : points.shape[1]] = points / self.reach

    def weights(self, length: float, noise: float) -> np.ndarray:
        """Give each stencil's kriging weights, and then the cell's own sd.

        `noise` is the data's uncorrelated variance over the correlated one.
        """
        distances = self.reach * np.linspace(0, 1.01, CORRELATION_ROWS) ** 2
        correlation, sill = self.model.cor(distances / length), 1 + self.jitter
        return _krige(self.points, self.neighbours, self.examples, correlation, sill, noise)

    def draw(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """ln K by cell, at a mean, variance, length and nugget."""
        (mean, variance, length, nugget), count = values, len(self.path)
        weights = self.weights(length, (nugget + self.data.error**2) / variance)
        ln_k = self.coloured(mean, np.sqrt(variance), weights, rng.standard_normal(count))[0]
        return ln_k + np.sqrt(nugget) * rng.standard_normal(count) if nugget else ln_k

    def kriged(self, values: np.ndarray) -> np.ndarray:
        """Give the mean of the fields that `draw` makes at these values."""
        mean, variance, length, nugget = values
        weights = self.weights(length, (nugget + self.data.error**2) / variance)
        return self.coloured(mean, 0.0, weights, np.zeros(len(self.path)))[0]

    def coloured(
        self, mean: float, sd: float, weights: np.ndarray, noise: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """ln K by cell, and its departure from the mean at the data and along the path."""
        values = np.concatenate([self.data.ln_k - mean, sd * noise])
        _follow_path(values, self.neighbours, self.stencil, weights)
        ln_k = np.empty(len(self.path))
        ln_k[self.path] = mean + values[len(self.data.ln_k) :]
        return ln_k, values


@compiled
def _follow_path(
    values: np.ndarray, neighbours: np.ndarray, stencil: np.ndarray, weights: np.ndarray
) -> None:
    """Turn the white noise that follows the data in `values` into the field, in place."""
    first = len(values) - len(neighbours)
    for cell in range(len(neighbours)):
        row = stencil[cell]
        value = weights[row, NEIGHBOURS] * values[first + cell]
        for n in range(NEIGHBOURS):
            value += weights[row, n] * values[np.uint64(max(neighbours[cell, n], 0))]
        values[first + cell] = value


@compiled
def _krige(
    points: np.ndarray,
    neighbours: np.ndarray,
    cells: np.ndarray,
    correlation: np.ndarray,
    sill: float,
    noise: float,
) -> np.ndarray:
    first, last = len(points) - len(neighbours), NEIGHBOURS
    found = np.empty((len(cells), last + 1))
    x, y, z = np.empty((last + 1, LANES)), np.empty((last + 1, LANES)), np.empty((last + 1, LANES))
    factor, weights = np.empty((last + 1, last + 1, LANES)), np.empty((last, LANES))
    inverse = np.empty((last + 1, LANES))
    for begin in range(0, len(cells), LANES):
        for lane in range(LANES):
            own = cells[min(begin + lane, len(cells) - 1)]
            x[last, lane], y[last, lane] = points[first + own, 0], points[first + own, 1]
            z[last, lane] = points[first + own, 2]
            factor[last, last, lane] = sill
            for n in range(last):
                other = neighbours[own, n]
                factor[n, n, lane] = sill + noise * (other < first)
                # A missing neighbour is put far from all others.
                x[n, lane] = points[other, 0] if other >= 0 else 3.0 * (n + 1)
                y[n, lane] = points[other, 1] if other >= 0 else 0.0
                z[n, lane] = points[other, 2] if other >= 0 else 0.0
        _correlate(x, y, z, correlation, factor)
        _factorise(factor, inverse)
        _back_substitute(factor, inverse, weights)
        for lane in range(min(LANES, len(cells) - begin)):
            found[begin + lane, last] = factor[last, last, lane]
            for n in range(last):
                found[begin + lane, n] = weights[n, lane]
    return found


@compiled
def _correlate(
    x: np.ndarray, y: np.ndarray, z: np.ndarray, correlation: np.ndarray, matrix: np.ndarray
) -> None:
    rows_per_root = (CORRELATION_ROWS - 1) / 1.01
    for i in range(len(x)):
        for j in range(i):
            for lane in range(LANES):
                squared = (x[i, lane] - x[j, lane]) ** 2 + (y[i, lane] - y[j, lane]) ** 2
                squared += (z[i, lane] - z[j, lane]) ** 2
                matrix[i, j, lane] = np.sqrt(np.sqrt(np.float32(squared))) * rows_per_root
            for lane in range(LANES):
                place = matrix[i, j, lane]
                row = np.uint64(min(place, CORRELATION_ROWS - 2.0))
                below, above = correlation[row], correlation[row + np.uint64(1)]
                near = place < CORRELATION_ROWS - 1
                matrix[i, j, lane] = (below + (place - row) * (above - below)) * near


@compiled
def _factorise(matrix: np.ndarray, inverse: np.ndarray) -> None:
    """Cholesky in place. The cell itself comes last, so its last pivot is the kriging sd."""
    total = np.empty(LANES)
    for i in range(len(matrix)):
        for j in range(i + 1):
            for lane in range(LANES):
                total[lane] = matrix[i, j, lane]
            for k in range(j):
                for lane in range(LANES):
                    total[lane] -= matrix[i, k, lane] * matrix[j, k, lane]
            if j < i:
                for lane in range(LANES):
                    matrix[i, j, lane] = total[lane] * inverse[j, lane]
        for lane in range(LANES):
            usable = total[lane] > LEAST_PIVOT
            matrix[i, i, lane] = np.sqrt(total[lane]) if usable else 0.0
            inverse[i, lane] = 1 / matrix[i, i, lane] if usable else 0.0


@compiled
def _back_substitute(factor: np.ndarray, inverse: np.ndarray, weights: np.ndarray) -> None:
    last, total = len(weights), np.empty(LANES)
    for j in range(last - 1, -1, -1):
        for lane in range(LANES):
            total[lane] = factor[last, j, lane]
        for i in range(j + 1, last):
            for lane in range(LANES):
                total[lane] -= factor[i, j, lane] * weights[i, lane]
        for lane in range(LANES):
            weights[j, lane] = total[lane] * inverse[j, lane]
