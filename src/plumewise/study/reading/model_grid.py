"""A MODFLOW 6 model's grid as cells, and as a raster of its plan."""

import math

import numpy as np
import shapely

from plumewise import limits
from plumewise.errors import StudyError
from plumewise.site.grid import Grid, covering, turned
from plumewise.site.modflow.arrays import Shape, grid_data
from plumewise.site.modflow.cells import ModelCells
from plumewise.site.modflow.files import Package
from plumewise.site.modflow.syntax import number

MOST_RASTER_CELLS = 250_000


def read_shape(grid: Package) -> Shape:
    with grid.reading():
        names = ("NLAY", "NROW", "NCOL") if grid.kind == "DIS6" else ("NLAY", "NCPL")
        shape = tuple(grid.dimensions[name] for name in names)
    if math.prod(shape) > limits.CELLS:
        raise StudyError(f"{math.prod(shape):,} cells is past the limit of {limits.CELLS:,}")
    return shape


def read_model_cells(grid: Package, convertible: np.ndarray, length: float) -> ModelCells:
    """Read DIS or DISV. `length` is the model's unit, in the study's."""
    shape = read_shape(grid)
    arrays, by_layer = grid_data(grid, shape), (shape[0], -1)
    with grid.reading():
        west, south, rotation = (
            number(grid.option(name, "0")) for name in ("XORIGIN", "YORIGIN", "ANGROT")
        )
        if grid.kind == "DIS6":
            unturned = _rectangles(arrays["DELR"], arrays["DELC"])
        else:
            unturned = _polygons(grid, shape[1])
        origin = np.array([west, south])
        corners, plan = (
            length * (np.stack(turned(each[..., 0], each[..., 1], rotation), -1) + origin)
            for each in unturned
        )
        surfaces = length * np.vstack([arrays["TOP"], arrays["BOTM"].reshape(by_layer)])
    return ModelCells(
        corners=corners,
        plan=plan,
        top=surfaces[:-1],
        bottom=surfaces[1:],
        active=arrays.get("IDOMAIN", np.ones(math.prod(shape))).reshape(by_layer) > 0,
        convertible=convertible.reshape(by_layer),
        shape=shape,
        placing=(length * west, length * south, rotation),
    )


def _rectangles(widths: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the corners, clockwise, and the centres. Rows run from north to south."""
    x = np.r_[0, widths.cumsum()]
    y = np.r_[heights[::-1].cumsum()[::-1], 0]
    row, column = np.indices((len(heights), len(widths))).reshape(2, -1, 1)
    corners = np.stack([x[column + np.array([0, 1, 1, 0])], y[row + np.array([0, 0, 1, 1])]], -1)
    return corners, corners.mean(axis=1)


def _polygons(grid: Package, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the corners and the centres. A cell with fewer corners repeats its last."""
    vertices = np.array([(number(row[1]), number(row[2])) for row in grid.rows("VERTICES")])
    rows = grid.rows("CELL2D")[:count]
    rings = [[int(word) - 1 for word in row[4 : 4 + int(row[3])]] for row in rows]
    rings = [ring[:-1] if ring[0] == ring[-1] else ring for ring in rings]
    most = max(map(len, rings))
    corners = vertices[[[*ring, *ring[-1:] * (most - len(ring))] for ring in rings]]
    return corners, np.array([(number(row[1]), number(row[2])) for row in rows]).reshape(count, 2)


def under_a_grid(cells: ModelCells, crs: str | None) -> tuple[Grid, np.ndarray]:
    """A raster, and the plan cell under each of its own or -1. Equal cells are their own raster."""
    corners, areas = cells.corners.reshape(-1, 2), cells.areas
    x, y = (each.reshape(len(areas), -1) for each in cells.unturned(corners))
    dx, dy = np.ptp(x, axis=1), np.ptp(y, axis=1)
    if len(cells.shape) == 3 and np.ptp(dx) + np.ptp(dy) < 1e-6 * dx[0]:
        west, south, rotation = cells.placing
        grid = Grid(
            west,
            south,
            cells.shape[2],
            cells.shape[1],
            float(dx.mean()),
            float(dy.mean()),
            rotation,
            crs,
        )
        return grid, np.arange(grid.size).reshape(grid.shape)[::-1].ravel()
    size = float(np.sqrt(max(areas.min() / 4, np.ptp(x) * np.ptp(y) / MOST_RASTER_CELLS)))
    grid = covering(corners, size, size, cells.placing[2], crs)
    tree, under = shapely.STRtree(shapely.polygons(cells.corners)), np.full(grid.size, -1)
    raster, plan = tree.query(shapely.points(grid.centres()), "intersects")
    under[raster] = plan
    return grid, under
