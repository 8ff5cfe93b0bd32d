"""Layers of cells under one plan: the geometry of the built-in grid and of a user's model alike."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from plumewise.site.grid import Grid
from plumewise.site.modflow.plan import ModelPlan

# A point among layers. Its layer counts from 1; at 0, its screen or the water table counts.
LAYER, SCREEN_TOP, SCREEN_BOTTOM = 2, 3, 4
AT_WATER_TABLE = (0.0, np.nan, np.nan)
LAYERS_APART = 1e4  # of the plan's extent: beyond any correlation


@dataclass(frozen=True)
class Cells[Plan: (Grid, ModelPlan)]:
    """Cells count through the plan first, and then down the layers."""

    plan: Plan
    top: np.ndarray  # (layer, plan cell)
    bottom: np.ndarray
    active: np.ndarray
    convertible: np.ndarray  # Such a cell may hold a water table.

    @property
    def size(self) -> int:
        return self.top.size

    @property
    def layers(self) -> int:
        return len(self.top)

    @property
    def has_layer_axis(self) -> bool:
        """Whether results have a `layer` axis. A user's model has one even for a single layer."""
        return self.layers > 1 or isinstance(self.plan, ModelPlan)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.layers,) * self.has_layer_axis + self.plan.shape

    @property
    def dims(self) -> tuple[str, ...]:
        return ("layer",) * self.has_layer_axis + self.plan.dims

    @cached_property
    def highest(self) -> float:
        return float(self.top.max())

    @cached_property
    def lowest(self) -> float:
        return float(self.bottom.min())

    @property
    def thickness(self) -> float:
        """The whole thickness, from the highest top to the lowest bottom."""
        return self.highest - self.lowest

    @cached_property
    def confined(self) -> bool:
        return not self.convertible.any()

    @cached_property
    def active_on_raster(self) -> np.ndarray:
        """Whether any layer is active under each cell of the plan's raster."""
        under = self.plan.under_raster
        return (under >= 0) & self.active[:, under].any(axis=0)

    @property
    def volumes(self) -> np.ndarray:
        """The volume of each cell when it is saturated. An inactive cell has none."""
        return (self.plan.areas * (self.top - self.bottom) * self.active).ravel()

    @property
    def in_line(self) -> bool:
        """Whether the active cells form one straight line in plan."""
        columns = self.plan.centres()[self.active.any(axis=0)]
        extents = np.linalg.svd(columns - columns[0], compute_uv=False)
        return bool(extents[-1] <= 1e-6 * extents[0])

    def coordinates(self) -> dict[str, tuple]:
        layers = {"layer": (("layer",), np.arange(self.layers) + 1)}
        return (layers if self.has_layer_axis else {}) | self.plan.coordinates()

    def column_at(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Give the plan cell that holds each point."""
        return self.plan.under_raster[self.plan.raster.cell_at(x, y)]

    def layer_at(self, points: np.ndarray) -> np.ndarray:
        """Give the layer, counted from 0, that holds the middle of each point's screen."""
        if points.shape[1] <= LAYER:
            return np.zeros(len(points))
        middles = points[:, [SCREEN_TOP, SCREEN_BOTTOM]].mean(axis=1)
        above = (self.bottom[:, self.column_at(*points[:, :2].T)] > middles).sum(axis=0)
        return np.where(points[:, LAYER] > 0, points[:, LAYER] - 1, above.clip(0, self.layers - 1))

    def on_raster(self, values: np.ndarray) -> np.ndarray:
        """Give values by cell as (layer, cell of the raster), with NaN outside the aquifer."""
        values = np.where(self.active, values.reshape(self.active.shape), np.nan)
        return np.where(self.active_on_raster, values[:, self.plan.under_raster], np.nan)

    def in_space(self, stretch: float | None) -> np.ndarray:
        """Place the cells for a random field: heights times `stretch`, or else layers far apart."""
        centres, heights = self.plan.centres(), (self.top + self.bottom) / 2 * (stretch or 0)
        if stretch is None:
            apart = LAYERS_APART * np.ptp(centres, axis=0).max()
            heights += apart * np.arange(self.layers)[:, None]
        return np.c_[np.tile(centres, (self.layers, 1)), heights.ravel()]

    def holds(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        raster = self.plan.raster
        return raster.holds(x, y) & self.active_on_raster[raster.cell_at(x, y)]

    def outside(self, what: str, x: float, y: float) -> str:
        """Say that something lies outside the aquifer, and why."""
        raster = self.plan.raster
        (west, east), (south, north) = raster.bounds()
        reason = (
            "that cell is in zone 0 or beyond the outline"
            if raster.holds(x, y)
            else f"the {'turned ' * bool(raster.rotation)}grid spans x {west:.10g} to "
            f"{east:.10g} and y {south:.10g} to {north:.10g}"
        )
        return (
            f"{what} at ({x:.10g}, {y:.10g}) is outside the aquifer ({reason}): "
            "correct the place or extend the aquifer"
        )


def flat_layer(
    grid: Grid, active: np.ndarray, top: float, bottom: float, confined: bool
) -> Cells[Grid]:
    """Give one layer of even thickness."""
    shape = 1, grid.size
    top_, bottom_, convertible = (np.broadcast_to(v, shape) for v in (top, bottom, not confined))
    return Cells(grid, top_, bottom_, active.reshape(shape), convertible)
