"""The aquifer as arrays over cells: all of the flow and transport model but K and the sources."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from plumewise.errors import StudyError
from plumewise.study import limits
from plumewise.study.grid import Grid
from plumewise.study.rasters import place_in_raster, read_raster
from plumewise.study.schema.aquifer import AquiferSection, ByPeriod, FixedHeadSection


@dataclass(frozen=True)
class Stresses:
    """What drives the flow."""

    fixed_head: np.ndarray  # by cell; NaN where the head is free
    pumping: np.ndarray  # by well
    recharge: float
    start: float = -np.inf


@dataclass(frozen=True)
class Aquifer:
    grid: Grid
    active: np.ndarray
    top: float
    bottom: float
    confined: bool
    porosity: float
    longitudinal: float
    transverse: float
    retardation: float
    decay: float
    pump_places: np.ndarray  # (well, 2)
    periods: tuple[Stresses, ...]
    refine: int | None = None
    specific_storage: float = 0.0
    specific_yield: float = 0.0

    @property
    def steady(self) -> bool:
        return len(self.periods) == 1

    @property
    def held(self) -> np.ndarray:
        return ~np.isnan(self.periods[0].fixed_head)

    def holds(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        return self.grid.holds(x, y) & self.active[self.grid.cell_at(x, y)]

    def outside(self, what: str, x: float, y: float) -> str:
        grid = self.grid
        reason = (
            "that cell is in zone 0"
            if grid.holds(x, y)
            else f"the grid spans x {grid.west:.10g} to {grid.east:.10g} "
            f"and y {grid.south:.10g} to {grid.north:.10g}"
        )
        return (
            f"{what} at ({x:.10g}, {y:.10g}) is outside the aquifer ({reason}): "
            "correct the place or extend the aquifer"
        )


def read_zones(section: AquiferSection, folder: Path) -> tuple[Grid, np.ndarray]:
    cells = section.grid
    grid = Grid(*cells.origin, cells.nx, cells.ny, cells.dx, cells.dy)
    if section.zones is None:
        return grid, np.ones(grid.size, int)
    path = folder / section.zones.raster
    zones = read_raster(path, grid)
    for cell in np.flatnonzero((zones < 0) | (zones % 1 != 0)):
        raise StudyError(
            f"{path}, {place_in_raster(grid, cell)}: zone {zones[cell]:g} is not a whole number "
            "from 0 up: write 0 for cells outside the aquifer"
        )
    return grid, zones.astype(int)


def read_aquifer(section: AquiferSection, grid: Grid, zones: np.ndarray) -> Aquifer:
    aquifer = Aquifer(
        grid=grid,
        active=zones > 0,
        top=section.top,
        bottom=section.bottom,
        confined=section.confined,
        porosity=section.porosity,
        longitudinal=section.dispersivity.longitudinal,
        transverse=section.dispersivity.transverse,
        retardation=section.retardation,
        decay=section.decay,
        pump_places=np.array([(well.x, well.y) for well in section.pumping]).reshape(-1, 2),
        periods=_read_periods(section, grid),
        refine=section.grid.refine,
        specific_storage=section.storage.specific_storage if section.storage else 0.0,
        specific_yield=(section.storage and section.storage.specific_yield) or 0.0,
    )
    for index, well in enumerate(section.pumping):
        if not aquifer.holds(well.x, well.y):
            message = aquifer.outside(f"well {well.name}", well.x, well.y)
            raise StudyError(message, "aquifer", "pumping", index)
    for index, boundary in enumerate(section.fixed_heads):
        try:
            _hold_heads(aquifer, boundary)
        except StudyError as error:
            raise StudyError(str(error), "aquifer", "fixed_heads", index) from None
    _check_every_part_is_held(aquifer)
    return aquifer


def _hold_heads(aquifer: Aquifer, boundary: FixedHeadSection) -> None:
    grid = aquifer.grid
    if boundary.points:
        for x, y in boundary.points:
            if not aquifer.holds(x, y):
                raise StudyError(aquifer.outside("the fixed head", x, y))
        points = np.array(boundary.points)
        cells = grid.cell_at(*points.T)
        along = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    else:
        numbers = np.arange(grid.size).reshape(grid.shape)
        sides = {"west": numbers[:, 0], "east": numbers[:, -1]}
        cells = (sides | {"south": numbers[0], "north": numbers[-1]})[str(boundary.side)]
        along = np.flatnonzero(aquifer.active[cells])
        cells = cells[along]
        if not cells.size:
            raise StudyError(f"no aquifer cell lies on the {boundary.side} side: use `points`")
    for stresses, head in zip(aquifer.periods, _by_period(boundary.head, len(aquifer.periods))):
        heads = np.interp(along, along[[0, -1]], np.broadcast_to(head, 2))
        if not aquifer.confined and heads.min() <= aquifer.bottom:
            raise StudyError(
                f"the head {heads.min():g} is not above the bottom ({aquifer.bottom:g}), "
                "so the unconfined aquifer would be dry there: correct one"
            )
        stresses.fixed_head[cells] = heads


def _read_periods(section: AquiferSection, grid: Grid) -> tuple[Stresses, ...]:
    """With every head still free."""
    starts = [-np.inf, *(section.periods or [])[1:]]
    if len(starts) * grid.size > limits.FORECAST_VALUES:
        message = f"cells x periods is past the limit of {limits.FORECAST_VALUES:,}: use fewer"
        raise StudyError(message, "aquifer", "periods")

    def rates(value: float | ByPeriod, *key: str | int) -> list[float]:
        values = _by_period(value, len(starts), "aquifer", *key)
        if any(isinstance(each, tuple) for each in values):
            raise StudyError("write one number for each period", "aquifer", *key)
        return values

    recharge = rates(section.recharge, "recharge")
    if min(recharge) < 0:
        raise StudyError("this cannot be negative", "aquifer", "recharge")
    pumping = [rates(well.rate, "pumping", i, "rate") for i, well in enumerate(section.pumping)]
    return tuple(
        Stresses(np.full(grid.size, np.nan), np.array([w[n] for w in pumping]), recharge[n], start)
        for n, start in enumerate(starts)
    )


def _by_period(value: object, count: int, *key: str | int) -> list:
    if not isinstance(value, ByPeriod):
        return [value] * count
    if len(value.by_period) != count:
        raise StudyError(
            f"by_period has {len(value.by_period)} values for {count} periods: give one for each "
            "of aquifer.periods",
            *key,
        )
    return value.by_period


def _check_every_part_is_held(aquifer: Aquifer) -> None:
    if not aquifer.held.any():
        raise StudyError(
            "the flow model has no fixed head: add one, such as {side: west, head: 10}",
            "aquifer",
            "fixed_heads",
        )
    parts = ndimage.label(aquifer.active.reshape(aquifer.grid.shape))[0].ravel()
    for cell in np.flatnonzero(aquifer.active & ~np.isin(parts, parts[aquifer.held])):
        raise StudyError(
            f"the cells around {place_in_raster(aquifer.grid, cell)} are cut off from every fixed "
            "head: connect them by a cell side, or make them zone 0",
            "aquifer",
            "zones",
        )
