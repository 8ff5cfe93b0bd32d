"""The aquifer: its cells, what drives its flow, and how it carries a solute. K is kept apart."""

from dataclasses import dataclass

import numpy as np

from plumewise.site.cells import Cells
from plumewise.site.grid import Grid
from plumewise.site.hydraulics import Hydraulics
from plumewise.site.modflow.model import OwnModel
from plumewise.site.placement import Placement


@dataclass(frozen=True)
class Aquifer:
    cells: Cells
    flow: Hydraulics | OwnModel
    porosity: float = 1.0
    longitudinal: float = 0.0
    transverse: float = 0.0
    vertical: float | None = None
    retardation: float = 1.0
    decay: float = 0.0
    background: float = 0.0
    refine: int | None = None
    placements: tuple[Placement, ...] = (Placement(),)  # that releases refer to

    @property
    def model(self) -> OwnModel | None:
        return self.flow if isinstance(self.flow, OwnModel) else None

    @property
    def own(self) -> OwnModel:
        """The user's model, for code that is reached only with one."""
        assert isinstance(self.flow, OwnModel)
        return self.flow

    @property
    def hydraulics(self) -> Hydraulics:
        """The flow that the study itself describes, for code that a user's model never reaches."""
        assert isinstance(self.flow, Hydraulics)
        return self.flow

    @property
    def grid(self) -> Grid:
        """The built-in grid, or the raster of a model's plan."""
        return self.cells.plan.raster

    @property
    def active(self) -> np.ndarray:
        """Whether each cell of `grid` lies in the aquifer."""
        return self.cells.active_on_raster

    @property
    def holds_a_source(self) -> bool:
        """Whether any source is held at a concentration."""
        return any(placement.held for placement in self.placements)

    def saturated_thickness(self) -> float:
        """Give a typical saturated thickness of the built-in grid, from the boundaries' heads."""
        cells, levels = self.cells, self.hydraulics.periods[0].levels()
        full = cells.confined or not levels.size
        return float((cells.highest if full else min(cells.highest, levels.mean())) - cells.lowest)
