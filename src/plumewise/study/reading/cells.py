"""The grid, and which of its cells lie in the aquifer and in each zone."""

import re
from pathlib import Path

import numpy as np
import shapely

from plumewise import limits
from plumewise.errors import StudyError, at
from plumewise.files import gis
from plumewise.files.rasters import place_in_raster, read_raster
from plumewise.site.grid import Grid, covering
from plumewise.study.schema.aquifer import AquiferSection, GridSection, ZonesSection

MARGIN = 0.25  # of the wells' extent, on every side


def read_cells(
    section: AquiferSection, folder: Path, crs: str | None, places: np.ndarray
) -> tuple[Grid, dict[str, np.ndarray]]:
    """The grid, and the cells of each zone. `places` are where anything was measured."""
    with at("aquifer", "outline"):
        outline = section.outline and gis.read_polygon(section.outline, folder, crs)
    with at("aquifer", "grid"):
        covered = shapely.get_coordinates(outline) if outline else _with_margin(places)
        assert section.grid
        grid = _grid(section.grid, crs, covered)
    inside = np.ones(grid.size, bool)
    if outline and not (inside := shapely.contains_xy(outline, grid.centres())).any():
        message = "this holds no cell of the grid: check its place and the study's `crs`"
        raise StudyError(message, "aquifer", "outline")
    with at("aquifer", "zones"):
        labels = _zones(section.zones, folder, grid) if section.zones else np.ones(grid.size, int)
        inside &= ~np.isin(labels, ["", "0"] if labels.dtype.kind == "U" else [0])
        if not inside.any():
            raise StudyError("no cell is in any zone: check their place and the study's `crs`")
    spellings: dict[str, list] = {}
    for label in np.unique(labels[inside]):
        spellings.setdefault(zone_name(label), []).append(label)
    return grid, {
        name: np.flatnonzero(inside & np.isin(labels, alike)) for name, alike in spellings.items()
    }


def zone_name(label: object) -> str:
    """Give a zone's label as it stands in a parameter's name."""
    return re.sub(r"\W+", "_", str(label)).lower()


def _with_margin(places: np.ndarray) -> np.ndarray:
    reach = MARGIN * np.ptp(places, axis=0).max() if len(places) else 0
    return np.vstack([places + reach * np.array(way) for way in ((1, 0), (0, 1), (-1, 0), (0, -1))])


def _grid(cells: GridSection, crs: str | None, covered: np.ndarray) -> Grid:
    if cells.nx and cells.ny:
        grid = Grid(*cells.origin, cells.nx, cells.ny, cells.dx, cells.dy, cells.rotation, crs)
    elif len(covered) and np.ptp(covered, axis=0).any():
        grid = covering(covered, cells.dx, cells.dy, cells.rotation, crs)
    else:
        raise StudyError("there is no outline and no table to cover: give nx and ny")
    if (count := grid.size * (cells.refine or 1) ** 2) > limits.CELLS:
        raise StudyError(f"{count:,} cells is past the limit of {limits.CELLS:,}: use fewer")
    return grid


def _zones(section: ZonesSection, folder: Path, grid: Grid) -> np.ndarray:
    if section.polygons:
        shapes, fields = gis.read_polygons(section.polygons, folder, grid.crs)
        if (names := fields.get(section.field.casefold())) is None:
            raise StudyError(
                f"the polygons have no attribute {section.field!r}: choose one of {list(fields)} "
                "with `field:`"
            )
        labels, centres = np.zeros(grid.size, names.dtype), grid.centres()
        for number in np.argsort(-shapely.area(shapes)):  # A lens wins over what it lies in.
            labels[shapely.intersects_xy(shapes[number], centres)] = names[number]
        return labels
    path = folder / str(section.raster)
    zones = np.nan_to_num(read_raster(path, grid))
    for cell in np.flatnonzero((zones < 0) | (zones % 1 != 0)):
        raise StudyError(
            f"{path}, {place_in_raster(grid, cell)}: zone {zones[cell]:g} is not a whole number "
            "from 0 up: write 0 for cells outside the aquifer"
        )
    return zones.astype(int)
