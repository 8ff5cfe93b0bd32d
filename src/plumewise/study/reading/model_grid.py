"""A MODFLOW 6 model's grid as cells, and as a raster of its plan."""

import math

import numpy as np
import shapely

from plumewise import limits
from plumewise.errors import StudyError
from plumewise.site.cells import Cells
from plumewise.site.grid import Grid, covering, turned
from plumewise.site.modflow.arrays import Shape, grid_data
from plumewise.site.modflow.files import Package
from plumewise.site.modflow.plan import ModelPlan, polygon_areas, unturned
from plumewise.site.modflow.syntax import number

MOST_RASTER_CELLS = 250_000


def read_shape(grid: Package) -> Shape:
    with grid.reading():
        names = ("NLAY", "NROW", "NCOL") if grid.kind == "DIS6" else ("NLAY", "NCPL")
        shape = tuple(grid.dimensions[name] for name in names)
    if math.prod(shape) > limits.CELLS:
        raise StudyError(f"{math.prod(shape):,} cells is past the limit of {limits.CELLS:,}")
    return shape


def read_model_cells(
    grid: Package, convertible: np.ndarray, length: float, crs: str | None
) -> Cells[ModelPlan]:
    """Read DIS or DISV. `length` is the model's unit, in the study's."""
    shape = read_shape(grid)
    arrays, by_layer = grid_data(grid, shape), (shape[0], -1)
    with grid.reading():
        west, south, rotation = (
            number(grid.option(name, "0")) for name in ("XORIGIN", "YORIGIN", "ANGROT")
        )
        if grid.kind == "DIS6":
            outlines = _rectangles(arrays["DELR"], arrays["DELC"])
        else:
            outlines = _polygons(grid, shape[1])
        origin = np.array([west, south])
        corners, middles = (
            length * (np.stack(turned(each[..., 0], each[..., 1], rotation), -1) + origin)
            for each in outlines
        )
        surfaces = length * np.vstack([arrays["TOP"], arrays["BOTM"].reshape(by_layer)])
    placing = length * west, length * south, rotation
    raster = _raster(corners, shape[1:], placing, crs)
    return Cells(
        plan=ModelPlan(corners, middles, shape[1:], placing, *raster),
        top=surfaces[:-1],
        bottom=surfaces[1:],
        active=arrays.get("IDOMAIN", np.ones(math.prod(shape))).reshape(by_layer) > 0,
        convertible=convertible.reshape(by_layer),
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


def _raster(
    corners: np.ndarray, shape: Shape, placing: tuple[float, float, float], crs: str | None
) -> tuple[Grid, np.ndarray]:
    """Give a raster, and the plan cell under each of its own or -1. Equal cells are their own."""
    (west, south, rotation), points = placing, corners.reshape(-1, 2)
    x, y = (each.reshape(len(corners), -1) for each in unturned(points, placing))
    dx, dy = np.ptp(x, axis=1), np.ptp(y, axis=1)
    if len(shape) == 2 and np.ptp(dx) + np.ptp(dy) < 1e-6 * dx[0]:
        rows, columns = shape
        grid = Grid(west, south, columns, rows, float(dx.mean()), float(dy.mean()), rotation, crs)
        return grid, np.arange(grid.size).reshape(grid.shape)[::-1].ravel()
    area = max(polygon_areas(corners).min() / 4, np.ptp(x) * np.ptp(y) / MOST_RASTER_CELLS)
    grid = covering(points, float(area**0.5), float(area**0.5), rotation, crs)
    tree, under = shapely.STRtree(shapely.polygons(corners)), np.full(grid.size, -1)
    raster, plan = tree.query(shapely.points(grid.centres()), "intersects")
    under[raster] = plan
    return grid, under
