"""A flopy model's grid as cells, and as a raster of its plan."""

from typing import Any

import numpy as np
import shapely

from plumewise.errors import StudyError
from plumewise.study import limits
from plumewise.study.grid import Grid, covering
from plumewise.study.modflow.cells import ModelCells

MOST_RASTER_CELLS = 250_000


def read_model_cells(model: Any, length: float) -> ModelCells:
    """`length` is the model's unit, in the study's."""
    grid = model.modelgrid
    if grid.nnodes > limits.CELLS:
        raise StudyError(f"{grid.nnodes:,} cells is past the limit of {limits.CELLS:,}")
    rings = [ring[:-1] if ring[0] == ring[-1] else ring for ring in grid.iverts]
    most = max(map(len, rings))
    padded = [[*ring, *ring[-1:] * (most - len(ring))] for ring in rings]
    surfaces = length * np.vstack([np.ravel(grid.top), np.reshape(grid.botm, (grid.nlay, -1))])
    inside = np.ones(grid.shape) if grid.idomain is None else grid.idomain
    return ModelCells(
        corners=length * grid.verts[padded],
        plan=length * np.c_[np.ravel(grid.xcellcenters), np.ravel(grid.ycellcenters)],
        top=surfaces[:-1],
        bottom=surfaces[1:],
        active=np.reshape(inside, (grid.nlay, -1)) > 0,
        convertible=np.reshape(model.npf.icelltype.array, (grid.nlay, -1)) != 0,
        shape=tuple(map(int, grid.shape)),
        placing=(length * float(grid.xoffset), length * float(grid.yoffset), float(grid.angrot)),
    )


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
