"""The order in which cells are simulated, and the earlier points that each is kriged from."""

import numpy as np
from scipy.spatial import KDTree

from plumewise.study.grid import Grid

MOST_QUERIES = 50_000


def coarse_to_fine(grid: Grid, rng: np.random.Generator) -> np.ndarray:
    """Cells on ever finer lattices, shuffled within each, so that long ranges are honoured."""
    row, column = np.divmod(np.arange(grid.size), grid.nx)
    either = (row - grid.ny // 2) | (column - grid.nx // 2) | 1 << 30
    spacing = either & -either
    return np.lexsort((rng.random(grid.size), -spacing))


def earlier_neighbours(points: np.ndarray, first: int, count: int) -> np.ndarray:
    """For each point from `first` on, its `count` nearest earlier points; -1 where fewer exist."""
    neighbours = np.full((len(points) - first, count), -1, np.int32)
    begin = first
    while begin < len(points):
        end = min(begin + max(begin // 2, count), len(points))
        tree = KDTree(points[:end])
        for start in range(begin, end, MOST_QUERIES):
            own = np.arange(start, min(start + MOST_QUERIES, end))
            found = tree.query(points[own], k=range(1, min(2 * count + 1, end) + 1))[1]
            order = np.argsort(found >= own[:, None], axis=1, kind="stable")[:, :count]
            found = np.take_along_axis(found, order, axis=1)
            neighbours[own - first, : found.shape[1]] = np.where(found < own[:, None], found, -1)
        begin = end
    return neighbours
