"""Boundaries and stresses, period by period."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from plumewise import limits
from plumewise.errors import StudyError, at
from plumewise.files import gis
from plumewise.files.rasters import place_in_raster
from plumewise.site.aquifer import Aquifer, Stresses
from plumewise.study.schema.aquifer import AquiferSection
from plumewise.study.schema.boundaries import (
    BoundarySection,
    ByPeriod,
    GeneralHeadSection,
    RiverSection,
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


def with_stresses(aquifer: Aquifer, section: AquiferSection, folder: Path) -> Aquifer:
    periods, on_trend = _read_periods(section, aquifer.grid.size), np.zeros(aquifer.grid.size, bool)
    drawn = bool(section.outline or (section.zones and section.zones.polygons))
    for index, boundary in enumerate(section.fixed_heads):
        with at("aquifer", "fixed_heads", index):
            course = _course(boundary, aquifer, folder)
            if drawn:
                _check_side_is_covered(boundary, course, aquifer)
            on_trend[course.cells] = boundary.head == "trend"
            for stresses, head in zip(periods, _by_period(boundary.head, len(periods))):
                stresses.fixed_head[course.cells] = _heads(head, course, aquifer)
    for key in ("general_heads", "rivers"):
        for index, leaky in enumerate(getattr(section, key)):
            with at("aquifer", key, index):
                if drawn:
                    _check_side_is_covered(leaky, _course(leaky, aquifer, folder), aquifer)
                rows = _exchanges(leaky, aquifer, folder, len(periods))
            periods = [
                replace(p, exchanges=np.vstack([p.exchanges, r])) for p, r in zip(periods, rows)
            ]
    # A fixed head takes no notice of a river in its cell.
    free = np.isnan(periods[0].fixed_head[periods[0].exchanges[:, 0].astype(int)])
    periods = [replace(each, exchanges=each.exchanges[free]) for each in periods]
    aquifer = replace(aquifer, periods=tuple(periods), trend_cells=np.flatnonzero(on_trend))
    for index, well in enumerate(section.pumping):
        if not aquifer.holds(well.x, well.y):
            message = aquifer.outside(f"well {well.name}", well.x, well.y)
            raise StudyError(message, "aquifer", "pumping", index)
    return aquifer


def check_every_part_is_held(aquifer: Aquifer) -> None:
    if not (held := aquifer.fixed | aquifer.exchanging).any():
        raise StudyError(
            "the flow model has no fixed head: add one, such as {side: west, head: 10}, or "
            "{side: all, head: trend} with measured levels",
            *("aquifer", "fixed_heads"),
        )
    parts = ndimage.label(aquifer.active.reshape(aquifer.grid.shape))[0].ravel()
    for cell in np.flatnonzero(aquifer.active & ~np.isin(parts, parts[held])):
        raise StudyError(
            f"the cells around {place_in_raster(aquifer.grid, cell)} are cut off from every fixed "
            "head: connect them by a cell side, use smaller cells, or make them zone 0",
            *("aquifer", "zones"),
        )


def _check_side_is_covered(section: BoundarySection, course: Course, aquifer: Aquifer) -> None:
    """An outline that is askew touches the grid's edge at a corner only."""
    if section.side not in (None, "all"):
        across = int(section.side in ("west", "east"))
        whole = aquifer.active.reshape(aquifer.grid.shape).any(axis=across).sum()
        if len(course.cells) < LEAST_SIDE * whole:
            raise StudyError(
                f"the aquifer meets the grid's {section.side} edge in only {len(course.cells)} of "
                f"{whole} cells: draw the boundary as a `line`, or turn the grid"
            )


def _heads(written: Any, course: Course, aquifer: Aquifer) -> np.ndarray:
    if written != "trend":
        heads = course.levels(written)
    elif aquifer.trend:
        heads = aquifer.trend.at(aquifer.grid.centres()[course.cells])
    else:
        raise StudyError("a trend needs measured water levels: add `observations.heads`")
    if not aquifer.confined and heads.min() <= aquifer.bottom:
        raise StudyError(
            f"the head {heads.min():g} is not above the bottom ({aquifer.bottom:g}), "
            "so the unconfined aquifer would be dry there: correct one"
        )
    return heads


def _exchanges(
    section: GeneralHeadSection | RiverSection, aquifer: Aquifer, folder: Path, count: int
) -> list[np.ndarray]:
    course, rows = _course(section, aquifer, folder), []
    if isinstance(section, RiverSection):
        written, bed = section.stage, course.levels(section.bottom)
    else:
        written, bed = section.head, np.full(len(course.cells), -np.inf)
    for level in _by_period(written, count):
        if ((stage := _heads(level, course, aquifer)) < bed).any():
            raise StudyError("the stage lies below the river's bottom: correct one")
        if not aquifer.confined:  # MODFLOW refuses a bed below its cell.
            bed = np.where(np.isinf(bed), bed, np.maximum(bed, aquifer.bottom))
        rows.append(np.c_[course.cells, section.conductance * course.length, stage, bed])
    return rows


def _course(section: BoundarySection, aquifer: Aquifer, folder: Path) -> Course:
    grid, active = aquifer.grid, aquifer.active.reshape(aquifer.grid.shape)
    width = np.sqrt(grid.dx * grid.dy)
    if section.line:
        return _crossed(gis.read_lines(section.line, folder, grid.crs), aquifer)
    if section.points:
        for x, y in section.points:
            if not aquifer.holds(x, y):
                raise StudyError(aquifer.outside("the boundary", x, y))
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
    near = aquifer.holds(*places.T) | (apart < 1.2)
    # Where a line runs off the grid, the part beyond is no part of this aquifer.
    near &= grid.holds(*places.T) | (grid.holds(*places.T).mean() < 0.5)
    if not near.any():
        raise StudyError("this line does not touch the aquifer: check its place")
    cells, which = np.unique(inside[nearest[near]], return_inverse=True)
    total = np.bincount(which, length[near])
    return Course(cells, np.bincount(which, (share * length)[near]) / total, total)


def _read_periods(section: AquiferSection, size: int) -> list[Stresses]:
    """With every head still free."""
    starts = [-np.inf, *(section.periods or [])[1:]]
    if len(starts) * size > limits.FORECAST_VALUES:
        message = f"cells x periods is past the limit of {limits.FORECAST_VALUES:,}: use fewer"
        raise StudyError(message, "aquifer", "periods")

    def rates(value: float | ByPeriod, *key: str | int) -> list[float]:
        with at("aquifer", *key):
            values = _by_period(value, len(starts))
            if any(isinstance(each, tuple) for each in values):
                raise StudyError("write one number for each period")
        return values

    recharge = rates(section.recharge, "recharge")
    if min(recharge) < 0:
        raise StudyError("this cannot be negative", "aquifer", "recharge")
    pumping = [rates(well.rate, "pumping", i, "rate") for i, well in enumerate(section.pumping)]
    return [
        Stresses(np.full(size, np.nan), np.array([w[n] for w in pumping]), recharge[n], start)
        for n, start in enumerate(starts)
    ]


def _by_period(value: object, count: int) -> list:
    if not isinstance(value, ByPeriod):
        return [value] * count
    if len(value.by_period) != count:
        raise StudyError(
            f"by_period has {len(value.by_period)} values for {count} periods: give one for each "
            "of aquifer.periods"
        )
    return value.by_period
