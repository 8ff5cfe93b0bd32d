"""What a study knows of a user's model without running it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plumewise.site.cells import Cells
from plumewise.site.modflow.plan import ModelPlan
from plumewise.site.modflow.solute import Medium

RIVERS = ("RIV", "SFR", "DRN", "LAK")  # the packages that stand for surface water


@dataclass(frozen=True)
class OwnModel:
    folder: Path
    digest: str  # of every input file
    flow_name: str
    transport_name: str | None  # None where transport is built from the study
    medium: Medium | None  # of its own transport
    cells: Cells[ModelPlan]
    k: np.ndarray  # by cell
    length: float  # the model's units, in the study's
    time: float
    span: tuple[float, float]  # the times that runs must cover
    start: float  # of its first period
    periods: np.ndarray  # (period, 3): length in the study's unit, steps, multiplier
    flow_periods: np.ndarray  # likewise; they differ where transport has a simulation of its own
    steady: bool
    may_start_earlier: bool  # Its first period is steady, and nothing counts time from it.
    coupled: bool  # Flow and transport must be solved together.
    has_sources: bool  # Its transport has solute of its own.
    linear: bool  # Its sorption and its decay are.
    evaporating: tuple[str, ...]  # the packages whose evapotranspiration leaves solute behind
    obstacle: str | None  # to backward runs
    boundaries: dict[str, np.ndarray]  # plan cells, by package type
    wells: dict[str, np.ndarray]  # the cells of each that has a name
    notes: tuple[str, ...]
    assumptions: tuple[str, ...]  # those of the notes that could make the answer wrong

    @property
    def has_rivers(self) -> bool:
        return any(kind.startswith(RIVERS) for kind in self.boundaries)

    @property
    def proportional(self) -> bool:
        """Whether the plume is the study's alone, and in proportion to what is released."""
        return self.linear and not (self.has_sources or self.coupled)
