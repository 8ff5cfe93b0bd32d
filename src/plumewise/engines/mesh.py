"""The cells that an engine solves on, and how points and reported cells map to them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from plumewise.compiled import compiled
from plumewise.site.aquifer import Aquifer
from plumewise.site.cells import Cells
from plumewise.site.hydraulics import CELL, CONDUCTANCE, Stresses
from plumewise.site.placement import Placement


@dataclass(frozen=True)
class Mesh:
    """The study's aquifer with each cell split `factor` times each way.

    A fixed head is held at the centre of the study's cell. Splitting holds all of its parts, so
    their K is divided by the factor, which keeps the resistance from the centre to the edge.
    No water crosses the inner parts, and the nearest outer part stands in for each.
    """

    aquifer: Aquifer
    factor: int
    parent: np.ndarray  # the study's cell, by cell
    stand_in: np.ndarray

    def conductivity(self, k: np.ndarray) -> np.ndarray:
        return k[self.parent] / np.where(self.aquifer.hydraulics.fixed, self.factor, 1)

    def spread(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Four cells and four weights a point. Linear weights keep posteriors free of steps."""
        grid = self.aquifer.grid
        columns, rows = grid.local(*places.T)
        return _spread(columns, rows, self.aquifer.active.reshape(grid.shape), self.stand_in)

    def gather(self, places: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Amounts at points, as amounts by cell."""
        cells, weights = self.spread(places)
        return np.bincount(cells.ravel(), (weights * amounts[:, None]).ravel(), self.parent.size)

    def footprint(self, place: np.ndarray, placement: Placement) -> np.ndarray:
        """Each cell's share of a release."""
        points = place + placement.offsets
        if len(points) > 1:
            points = points[self.aquifer.cells.holds(*points.T)]
        return self.gather(points, np.full(len(points), 1 / len(points)))

    def covered(self, place: np.ndarray, placement: Placement) -> np.ndarray:
        """The study's cells that a source lies in most, so that refining keeps its size."""
        points = place + placement.offsets
        cells = self.aquifer.grid.cell_at(*points[self.aquifer.cells.holds(*points.T)].T)
        counts = np.bincount(self.parent[cells], minlength=self.parent.max() + 1)
        return (counts >= counts.max() / 2)[self.parent]

    def of(self, aquifer: Aquifer) -> Mesh:
        """The same cells, for the same aquifer with other values."""
        return replace(self, aquifer=_refined(aquifer, self.aquifer.cells, self.parent))

    def coarsened(self, values: np.ndarray) -> np.ndarray:
        """Average (..., cell) to the study's cells."""
        if self.factor == 1:
            return values
        n, nx = self.factor, self.aquifer.grid.nx // self.factor
        blocks = values[..., self.stand_in].reshape(*values.shape[:-1], -1, n, nx, n)
        return blocks.mean(axis=(-3, -1)).reshape(*values.shape[:-1], -1)


def split(aquifer: Aquifer, factor: int) -> Mesh:
    numbers = np.arange(aquifer.grid.size)
    if factor == 1:
        return Mesh(aquifer, 1, numbers, numbers)
    parent = numbers.reshape(aquifer.grid.shape).repeat(factor, 0).repeat(factor, 1).ravel()
    whole = aquifer.cells
    by_cell = (
        each[:, parent] for each in (whole.top, whole.bottom, whole.active, whole.convertible)
    )
    fine = _refined(aquifer, Cells(aquifer.grid.refined(factor), *by_cell), parent)
    free = (fine.active & ~fine.hydraulics.fixed).reshape(fine.grid.shape)
    crossed = ndimage.binary_dilation(free) & fine.active.reshape(free.shape)
    row, column = ndimage.distance_transform_edt(
        ~crossed, return_distances=False, return_indices=True
    )
    stand_in = np.where(
        fine.hydraulics.fixed, (row * fine.grid.nx + column).ravel(), np.arange(parent.size)
    )
    return Mesh(fine, factor, parent, stand_in)


def _refined(aquifer: Aquifer, cells: Cells, parent: np.ndarray) -> Aquifer:
    """Give the aquifer on these parts of its cells."""
    if (factor := cells.plan.nx // aquifer.grid.nx) == 1:
        return aquifer
    grid, parts = aquifer.grid, np.arange(factor**2)

    def split_stresses(stresses: Stresses) -> Stresses:
        exchanges = stresses.exchanges.repeat(len(parts), axis=0)
        row, column = np.divmod(stresses.exchanges[:, CELL, None], grid.nx)
        row, column = row * factor + parts // factor, column * factor + parts % factor
        exchanges[:, CELL] = (row * grid.nx * factor + column).ravel()
        exchanges[:, CONDUCTANCE] /= len(parts)
        return replace(stresses, fixed_head=stresses.fixed_head[parent], exchanges=exchanges)

    periods = tuple(map(split_stresses, aquifer.hydraulics.periods))
    return replace(aquifer, cells=cells, flow=replace(aquifer.hydraulics, periods=periods))


@compiled
def in_cells(frame: np.ndarray, x: float, y: float) -> tuple[float, float]:
    """`Grid.local`, for compiled code."""
    x, y = x - frame[0, 0], y - frame[1, 0]
    return frame[0, 1] * x + frame[0, 2] * y, frame[1, 1] * x + frame[1, 2] * y


@compiled
def corner(column: float, row: float, which: int, nx: int, ny: int) -> tuple[int, float]:
    """One of the four cells around a point given in cell widths, and its linear weight."""
    column, row = min(max(column - 0.5, 0.0), nx - 1.0), min(max(row - 0.5, 0.0), ny - 1.0)
    i, j = int(column), int(row)
    east, north = which & 1, which >> 1
    weight = (column - i if east else 1 + i - column) * (row - j if north else 1 + j - row)
    return min(j + north, ny - 1) * nx + min(i + east, nx - 1), weight


@compiled
def _spread(
    columns: np.ndarray, rows: np.ndarray, active: np.ndarray, stand_in: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    ny, nx = active.shape
    cells, weights = np.empty((len(rows), 4), np.int64), np.empty((len(rows), 4))
    for point in range(len(rows)):
        total = 0.0
        for which in range(4):
            cell, weight = corner(columns[point], rows[point], which, nx, ny)
            cells[point, which] = stand_in[cell]
            weights[point, which] = weight * active[cell // nx, cell % nx]
            total += weights[point, which]
        for which in range(4):
            weights[point, which] /= total
    return cells, weights
