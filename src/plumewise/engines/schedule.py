"""Stress periods, time steps and scaling for the MODFLOW engines."""

from dataclasses import dataclass, replace

import numpy as np

from plumewise.engines.builtin.flow import full_aquifer_flow
from plumewise.engines.model import Model
from plumewise.engines.steps import LEAST_TRANSIENT_STEPS, Mixing, Periods, graded_periods
from plumewise.site.hydraulics import Stresses
from plumewise.site.releases import CONCENTRATION, END, START, fading_times, released_by


@dataclass(frozen=True)
class Schedule:
    """Periods in which nothing changes. Arrays by cell follow the mesh."""

    periods: Periods
    stresses: list[Stresses]  # by period
    steady: np.ndarray  # by period
    cells: np.ndarray  # that any source loads or holds
    rates: np.ndarray  # (period, source cell)
    held: np.ndarray  # likewise; NaN where no source holds a concentration
    scale: float  # Concentrations are solved near 1, so one solver tolerance suits all units.

    def on(self, periods: Periods) -> Schedule:
        """Give the same schedule on periods that split these."""
        old = np.searchsorted(self.periods.edges, periods.middles) - 1
        return replace(
            self,
            periods=periods,
            stresses=[self.stresses[number] for number in old],
            steady=self.steady[old],
            rates=self.rates[old],
            held=self.held[old],
        )

    def saved(self, mapped: np.ndarray) -> np.ndarray:
        """Number the periods at whose end maps are needed, with the last among them."""
        return np.union1d(self.periods.ending_at(mapped).clip(0), [len(self.steady) - 1])

    def maps_at(self, maps: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Give the maps at `times`, from those of the saved periods."""
        which = self.periods.ending_at(times)
        return maps[np.searchsorted(self.saved(times), which)] * (which >= 0)[:, None]

    def released(self, model: Model, saved: np.ndarray) -> np.ndarray:
        """Give the mass that has been released by the end of each saved period."""
        masses = released_by(model.releases, self.periods.edges[saved + 1, None]).sum(axis=1)
        # A cell that is held at a concentration takes no load.
        refused = (self.rates * (self.held >= 0)).sum(axis=1) * self.periods.lengths
        return masses - refused.cumsum()[saved]


def plan(model: Model, mapped: np.ndarray, end: float, time_step: float | None) -> Schedule:
    """Plan a run up to `end`, in which a period ends at each `mapped` time."""
    aquifer = model.aquifer
    starts = np.array([stresses.start for stresses in aquifer.hydraulics.periods])
    changes = model.changes(end)
    fixed = np.union1d(changes, starts[1:][starts[1:] < end])
    first, lead = fixed[0], 1e-3 * (np.ptp(fixed) or max(abs(end), 1))
    if len(fixed) == 1 or (not aquifer.flow.steady and first >= starts[1]):
        fixed = np.r_[first - lead, fixed]  # The first period finds the steady state.

    footprints = [model.mesh.footprint(row[:2], model.placement(row)) for row in model.releases]
    held = [model.held_and_fading(time)[0] >= 0 for time in changes]
    cells = np.flatnonzero(np.any(footprints, axis=0) | np.any(held, axis=0))
    mixing = _mixing(model)
    spans = model.releases[:, [START, END]]
    pace = mixing.pace(cells, float(np.ptp(fixed)), np.diff(spans).min(), time_step)
    edges = np.r_[fixed, mapped, fading_times(model.releases)].clip(fixed[0], fixed[-1])
    periods = graded_periods(edges, np.r_[first, changes], pace)
    flow = np.searchsorted(starts, periods.middles) - 1
    steps = np.where(flow > 0, periods.steps.clip(LEAST_TRANSIENT_STEPS), periods.steps)

    rates = periods.mean_rates(model.releases) @ np.array(footprints)[:, cells]
    levels = [row[CONCENTRATION] for row in model.releases if model.placement(row).held]
    peaks = [mixing.peak(cells, rates, periods.lengths)] * bool(rates.any())
    return Schedule(
        periods=replace(periods, steps=steps),
        stresses=[aquifer.hydraulics.periods[number] for number in flow],
        steady=flow == 0,
        cells=cells,
        rates=rates,
        held=np.array([model.held_and_fading(time)[0][cells] for time in periods.middles]),
        scale=float(max([0, *peaks, *levels])) or 1.0,
    )


def _mixing(model: Model) -> Mixing:
    aquifer, grid = model.aquifer, model.aquifer.grid
    thickness = aquifer.saturated_thickness()
    discharge = np.zeros(grid.size)
    for stresses in aquifer.hydraulics.periods:
        flow = full_aquifer_flow(model, stresses)
        speeds = np.hypot(flow.east / grid.dy, flow.north / grid.dx).ravel()
        discharge = np.maximum(discharge, np.where(aquifer.active, speeds, 0))
    holding = aquifer.porosity * aquifer.retardation * thickness * grid.dx * grid.dy
    return Mixing(
        holding=holding * aquifer.active,
        throughflow=discharge * max(grid.dx, grid.dy),
        length=min(grid.dx, grid.dy),
        dispersivity=aquifer.longitudinal,
        diffusion=0.0,
        decay=aquifer.decay,
    )
