"""The aquifer as arrays over cells: all of the flow and transport model but K and the sources."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from plumewise.site.grid import Grid
from plumewise.site.modflow.cells import ModelCells
from plumewise.site.modflow.model import OwnModel
from plumewise.site.placement import Placement
from plumewise.site.trend import Trend

CELL, CONDUCTANCE, STAGE, BED = range(4)


@dataclass(frozen=True)
class Stresses:
    """The heads, pumping and recharge that drive the flow in one period."""

    fixed_head: np.ndarray  # by cell; NaN where the head is free
    pumping: np.ndarray  # by well
    recharge: float
    start: float = -np.inf
    # Rivers and general heads, as rows of CELL, CONDUCTANCE, STAGE and BED.
    exchanges: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))

    def levels(self) -> np.ndarray:
        return np.concatenate(
            [self.fixed_head[~np.isnan(self.fixed_head)], self.exchanges[:, STAGE]]
        )


@dataclass(frozen=True)
class StressPlace:
    """Where an uncertain stress stands in each period's `Stresses`."""

    attribute: str
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # none for a plain number
    column: int | None = None
    scale: np.ndarray | float = 1.0  # of each row, for a unit of the parameter


@dataclass(frozen=True)
class Aquifer:
    grid: Grid
    active: np.ndarray
    top: float
    bottom: float
    confined: bool
    pump_places: np.ndarray  # (well, 2)
    periods: tuple[Stresses, ...] = ()
    porosity: float = 1.0
    longitudinal: float = 0.0
    transverse: float = 0.0
    vertical: float | None = None
    retardation: float = 1.0
    decay: float = 0.0
    refine: int | None = None
    specific_storage: float = 0.0
    specific_yield: float = 0.0
    background: float = 0.0
    zones: dict[str, np.ndarray] = field(default_factory=dict)  # the cells of each
    trend: Trend | None = None
    trend_cells: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    stress_places: dict[str, StressPlace] = field(default_factory=dict)  # by parameter
    placements: tuple[Placement, ...] = (Placement(),)  # that releases refer to
    model: OwnModel | None = None  # Then `grid` is a raster of its plan.

    @property
    def own(self) -> OwnModel:
        """The user's model, for code that is reached only with one."""
        assert self.model
        return self.model

    @property
    def cells(self) -> Grid | ModelCells:
        """The cells that results are given on."""
        return self.model.cells if self.model else self.grid

    @property
    def active_cells(self) -> np.ndarray:
        return self.model.cells.active.ravel() if self.model else self.active

    @property
    def steady(self) -> bool:
        return len(self.periods) == 1

    @property
    def holds_a_source(self) -> bool:
        """Whether any source is held at a concentration."""
        return any(placement.held for placement in self.placements)

    @property
    def has_only_fixed_heads(self) -> bool:
        """Whether nothing else drives the flow, which is then proportional to a uniform K."""
        return not any(
            each.recharge or each.pumping.size or each.exchanges.size for each in self.periods
        )

    @property
    def fixed(self) -> np.ndarray:
        """Whether each cell has a fixed head."""
        return ~np.isnan(self.periods[0].fixed_head)

    @property
    def exchanging(self) -> np.ndarray:
        return np.bincount(self.periods[0].exchanges[:, CELL].astype(int), None, self.grid.size) > 0

    def on_grid(self, values: np.ndarray) -> np.ndarray:
        """One map of results, as (layer, cell of the grid)."""
        values = values.reshape(self.cells.layers, -1)
        return (
            np.where(self.active, values[..., self.model.under_grid], np.nan)
            if self.model
            else values
        )

    def saturated_thickness(self) -> float:
        """A typical one, from the boundaries' heads."""
        levels = self.periods[0].levels()
        full = self.confined or not levels.size
        return float((self.top if full else min(self.top, levels.mean())) - self.bottom)

    def holds(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        return self.grid.holds(x, y) & self.active[self.grid.cell_at(x, y)]

    def outside(self, what: str, x: float, y: float) -> str:
        (west, east), (south, north) = self.grid.bounds()
        reason = (
            "that cell is in zone 0 or beyond the outline"
            if self.grid.holds(x, y)
            else f"the {'turned ' * bool(self.grid.rotation)}grid spans x {west:.10g} to "
            f"{east:.10g} and y {south:.10g} to {north:.10g}"
        )
        return (
            f"{what} at ({x:.10g}, {y:.10g}) is outside the aquifer ({reason}): "
            "correct the place or extend the aquifer"
        )
