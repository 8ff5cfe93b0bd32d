"""The cells that a boundary runs through."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from plumewise.errors import StudyError
from plumewise.files import gis
from plumewise.site.aquifer import Aquifer
from plumewise.study.schema.boundaries import (
    BoundarySection,
)

POINTS_A_CELL = 20
LEAST_SIDE = 0.75


class Course(NamedTuple):
    """The cells of a boundary, how far along it each lies as a share, and its length in each."""

    cells: np.ndarray
    share: np.ndarray
    length: np.ndarray

    def levels(self, written: float | tuple[float, float]) -> np.ndarray:
        return np.interp(self.share, [0, 1], np.broadcast_to(written, 2))


def read_course(section: BoundarySection, aquifer: Aquifer, folder: Path) -> Course:
    grid, active = aquifer.grid, aquifer.active.reshape(aquifer.grid.shape)
    width = np.sqrt(grid.dx * grid.dy)
    if section.line:
        return _crossed(gis.read_lines(section.line, folder, grid.crs), aquifer)
    if section.points:
        for x, y in section.points:
            if not aquifer.cells.holds(x, y):
                raise StudyError(aquifer.cells.outside("the boundary", x, y))
        points = np.array(section.points)
        cells = grid.cell_at(*points.T)
        way = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    elif section.side == "all":
        cells = np.flatnonzero(active & ~ndimage.binary_erosion(ndimage.binary_fill_holes(active)))
        way = cells % grid.nx
    else:
        numbers = np.arange(grid.size).reshape(grid.shape)
        sides = {"west": numbers[:, 0], "east": numbers[:, -1]}
        width = grid.dy if section.side in sides else grid.dx
        cells = (sides | {"south": numbers[0], "north": numbers[-1]})[str(section.side)]
        way = np.flatnonzero(aquifer.active[cells])
        cells = cells[way]
        if not cells.size:
            raise StudyError(f"no aquifer cell lies on the {section.side} side: use `line`")
    share = (way - way.min()) / np.ptp(way) if np.ptp(way) else np.ones(len(way))
    return Course(cells, share, np.full(len(cells), width))


def _crossed(lines: list, aquifer: Aquifer) -> Course:
    """A line along the outline runs through cells outside it, and counts in their neighbours."""
    from scipy.spatial import KDTree  # Most studies are spared the import.

    grid = aquifer.grid
    places, share, length, _ = gis.along(lines, grid, min(grid.dx, grid.dy) / POINTS_A_CELL)
    column, row = grid.local(*places.T)
    inside = np.flatnonzero(aquifer.active)
    tree = KDTree(np.c_[inside % grid.nx, inside // grid.nx] + 0.5)
    apart, nearest = tree.query(np.c_[column, row])
    near = aquifer.cells.holds(*places.T) | (apart < 1.2)
    # Where a line runs off the grid, the part beyond is no part of this aquifer.
    near &= grid.holds(*places.T) | (grid.holds(*places.T).mean() < 0.5)
    if not near.any():
        raise StudyError("this line does not touch the aquifer: check its place")
    cells, which = np.unique(inside[nearest[near]], return_inverse=True)
    total = np.bincount(which, length[near])
    return Course(cells, np.bincount(which, (share * length)[near]) / total, total)


def check_side_is_covered(section: BoundarySection, course: Course, aquifer: Aquifer) -> None:
    """An outline that is askew touches the grid's edge at a corner only."""
    if section.side not in (None, "all"):
        across = int(section.side in ("west", "east"))
        whole = aquifer.active.reshape(aquifer.grid.shape).any(axis=across).sum()
        if len(course.cells) < LEAST_SIDE * whole:
            raise StudyError(
                f"the aquifer meets the grid's {section.side} edge in only {len(course.cells)} of "
                f"{whole} cells: draw the boundary as a `line`, or turn the grid"
            )
