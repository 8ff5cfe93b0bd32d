"""What drives the flow on the built-in grid: its boundaries, its wells and its recharge."""

from dataclasses import dataclass, field

import numpy as np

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
class Hydraulics:
    pump_places: np.ndarray  # (well, 2)
    periods: tuple[Stresses, ...] = ()
    specific_storage: float = 0.0
    specific_yield: float = 0.0
    zones: dict[str, np.ndarray] = field(default_factory=dict)  # the cells of each zone of K
    trend: Trend | None = None
    trend_cells: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    stress_places: dict[str, StressPlace] = field(default_factory=dict)  # by parameter

    @property
    def steady(self) -> bool:
        return len(self.periods) == 1

    @property
    def has_only_fixed_heads(self) -> bool:
        """Whether nothing else drives the flow, which is then proportional to a uniform K."""
        return not any(
            each.recharge or each.pumping.size or each.exchanges.size for each in self.periods
        )

    @property
    def has_rivers(self) -> bool:
        """A general head has no bed."""
        return any(np.isfinite(each.exchanges[:, BED]).any() for each in self.periods)

    @property
    def fixed(self) -> np.ndarray:
        """Whether each cell has a fixed head."""
        return ~np.isnan(self.periods[0].fixed_head)

    @property
    def exchanging(self) -> np.ndarray:
        """Whether each cell has a river or a general head."""
        first = self.periods[0]
        return np.bincount(first.exchanges[:, CELL].astype(int), None, first.fixed_head.size) > 0
