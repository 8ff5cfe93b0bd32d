"""The order in which cells are simulated, and the earlier points that each is kriged from."""

import numpy as np
from scipy.spatial import KDTree

from plumewise.site.grid import Grid

MOST_QUERIES = 20_000
# Ranks equally distant points by their direction, so that it is the same way all over a grid.
LEANING = 1e-6 * np.array([1, np.pi / 10, np.e / 10])


def coarse_to_fine(grid: Grid) -> np.ndarray:
    """Cells on ever finer lattices, so that long ranges are honoured.

    The centres of the coarser lattice's squares come before the middles of their sides. That is
    closer to the exact covariance than a shuffle, and neighbourhoods repeat.
    """
    row, column = np.divmod(np.arange(grid.size), grid.nx)
    row, column = row - grid.ny // 2, column - grid.nx // 2
    either = row | column | 1 << 30
    spacing = either & -either
    return np.lexsort((row & column & spacing == 0, -spacing))


def earlier_neighbours(points: np.ndarray, first: int, count: int) -> np.ndarray:
    """Find the `count` nearest earlier points of each from `first` on. A missing one is -1."""
    neighbours = np.full((len(points) - first, count), -1, np.int32)
    leaning, begin = points @ LEANING[: points.shape[1]], first
    while begin < len(points):
        end = min(begin + max(begin // 2, count), len(points))
        tree = KDTree(points[:end], balanced_tree=False)
        for start in range(begin, end, MOST_QUERIES):
            own = np.arange(start, min(start + MOST_QUERIES, end))
            distance, found = tree.query(points[own], k=range(1, min(2 * count + 1, end) + 1))
            distance = np.where(found < own[:, None], distance + leaning[found], np.inf)
            found = np.take_along_axis(found, np.argsort(distance)[:, :count], axis=1)
            neighbours[own - first, : found.shape[1]] = np.where(found < own[:, None], found, -1)
        begin = end
    return neighbours


def stencils(grid: Grid, path: np.ndarray, neighbours: np.ndarray, first: int) -> tuple:
    """A cell for each shape of neighbourhood, and each cell's shape. Cells count along the path."""
    # Differences of these labels name offsets. Those of the `first` points, the data, never repeat.
    labels = np.r_[-np.arange(4, 4 + first) * 2 * grid.size, path + path // grid.nx * grid.nx]
    offsets = np.where(neighbours < 0, 0, labels[neighbours] - labels[first:, None])
    factors = np.random.default_rng(0).integers(2**63, size=neighbours.shape[1])
    return np.unique(offsets @ factors, return_index=True, return_inverse=True)[1:]
