"""Stress periods, time steps and scaling for the MODFLOW engines."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from plumewise.engines.builtin.flow import solve_flow
from plumewise.engines.model import Model
from plumewise.study.aquifer import Stresses
from plumewise.study.releases import CONCENTRATION, mass_rates

# An implicit step adds a dispersivity of half the distance travelled in it: here 5% of the real.
TRAVEL_PER_STEP = 0.1
LEAST_STEPS, MOST_STEPS = 50, 5000
LEAST_TRANSIENT_STEPS = 4


@dataclass(frozen=True)
class Interval:
    """A time in which nothing changes and at whose end results are saved."""

    end: float
    length: float
    steps: int
    stresses: Stresses
    steady: bool
    load: np.ndarray  # by cell, divided by the schedule's scale
    held: np.ndarray  # likewise; NaN where no source holds a concentration


@dataclass(frozen=True)
class Schedule:
    intervals: list[Interval]
    scale: float  # Concentrations are solved near 1, so one solver tolerance suits all units.

    def at_times(self, saved: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Concentrations at `times`, from those at the end of each interval."""
        ends = np.array([interval.end for interval in self.intervals])
        began = times >= ends[0]
        return self.scale * saved[np.searchsorted(ends, times)] * began[:, None]


def plan(model: Model, times: np.ndarray, time_step: float | None) -> Schedule:
    aquifer, grid = model.aquifer, model.aquifer.grid
    starts = np.array([stresses.start for stresses in aquifer.periods])
    edges = np.union1d(model.changes(times[-1]), starts[1:][starts[1:] < times[-1]])
    if len(edges) == 1 or (not aquifer.steady and edges[0] >= starts[1]):
        edges = np.r_[edges[0] - 1, edges]  # The first interval finds the steady state.
    edges = np.union1d(edges, times[times > edges[0]])
    duration = edges[-1] - edges[0]

    # Steady flow in a full aquifer gives the speeds closely enough, and cannot run dry.
    thickness = aquifer.saturated_thickness()
    full = replace(aquifer, confined=True, top=aquifer.bottom + thickness)
    discharge = np.zeros(aquifer.active.sum())
    for stresses in aquifer.periods:
        flow = solve_flow(replace(model, mesh=replace(model.mesh, aquifer=full)), stresses)
        speeds = np.hypot(flow.east / grid.dy, flow.north / grid.dx).ravel()
        discharge = np.maximum(discharge, speeds[aquifer.active])
    water = aquifer.porosity * aquifer.retardation * thickness
    if time_step is None:
        reach = TRAVEL_PER_STEP * max(aquifer.longitudinal, min(grid.dx, grid.dy))
        pace = np.quantile(discharge / water, 0.9) / reach + aquifer.decay / TRAVEL_PER_STEP
        time_step = duration / np.clip(pace * duration, LEAST_STEPS, MOST_STEPS)
    dilution = grid.dy * np.median(discharge + water * grid.dx / duration)
    held = [each[CONCENTRATION] for each in model.releases if model.placement(each).held]
    scale = float(max([mass_rates(model.releases).max() / dilution, *held])) or 1.0

    intervals = []
    for begin, end in itertools.pairwise(edges):
        period = int(np.searchsorted(starts, begin, side="right")) - 1
        steps = int(np.ceil((end - begin) / time_step * (1 - 1e-9)))
        steps = max(steps, LEAST_TRANSIENT_STEPS) if period else steps
        sources = model.load(begin) / scale, model.held(begin) / scale
        intervals.append(
            Interval(end, end - begin, steps, aquifer.periods[period], not period, *sources)
        )
    return Schedule(intervals, scale)
