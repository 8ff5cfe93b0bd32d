"""Forward and backward transport runs on one solved flow of a user's model."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from plumewise.engines.external import TimedOut
from plumewise.engines.mass_balance import Unbalanced
from plumewise.engines.modflow import inputs
from plumewise.engines.modflow.linking import Link
from plumewise.engines.modflow.results import SavedFlow
from plumewise.engines.modflow.transport import Plume, TransportRun, as_adjoint, run_mf6
from plumewise.engines.own.copying import renumber_periods
from plumewise.engines.own.survey import Survey
from plumewise.engines.settings import EngineSettings
from plumewise.engines.steps import LEAST_STEPS, MOST_STEPS, Mixing, Periods, graded_periods
from plumewise.errors import EngineError
from plumewise.progress import logger
from plumewise.site.aquifer import Aquifer
from plumewise.site.modflow.model import OwnModel
from plumewise.site.modflow.solute import Medium
from plumewise.site.modflow.timing import step_ends
from plumewise.site.releases import (
    END,
    HALF_LIFE,
    MASS_RATE,
    START,
    WIDTH,
    fading_times,
    released_by,
)

LEAST_OWN_STEPS = 20  # With fewer, a model's own steps say nothing of when a plume arrives.


class Loads(NamedTuple):
    shares: sparse.csr_array  # (release, cell)
    releases: np.ndarray

    @property
    def spans(self) -> np.ndarray:
        return self.releases[:, [START, END]]

    def released(self, times: np.ndarray) -> np.ndarray:
        return released_by(self.releases, times[:, None]).sum(axis=1)

    @property
    def cells(self) -> np.ndarray:
        return np.unique(self.shares.indices)

    def by_period(self, periods: Periods) -> np.ndarray:
        """Give the mean rate by period and loaded cell."""
        return periods.mean_rates(self.releases) @ self.shares[:, self.cells].toarray()


@dataclass(frozen=True)
class Runs:
    aquifer: Aquifer
    settings: EngineSettings
    prepared: Path
    state: dict[str, np.ndarray]
    flow: SavedFlow
    survey: Survey

    @property
    def own(self) -> OwnModel:
        return self.aquifer.own

    @cached_property
    def medium(self) -> Medium:
        aquifer = self.aquifer
        capacity = aquifer.porosity * aquifer.retardation
        return self.own.medium or Medium(capacity, 0.0, aquifer.longitudinal, 0.0, aquifer.decay)

    @cached_property
    def mixing(self) -> Mixing:
        return self.survey.mixing(self.own, self.medium)

    @cached_property
    def link(self) -> Link:
        own, first = self.own, self.state["first_saturation"]
        return Link(
            flow=self.flow,
            start=own.start,
            time=own.time,
            volumes=own.cells.volumes / own.length**3,
            porosity=self.medium.porosity,
            sorbed=self.medium.sorbed,
            conserves=own.proportional,
            evaporating=own.evaporating,
            first_saturation=np.where(np.isnan(first), self.flow.saturation(0), first),
        )

    def forward_periods(self, loads: Loads, mapped: np.ndarray, end: float) -> Periods:
        """Plan the steps up to `end`, with a period's end at each `mapped` time."""
        own = self.own
        begin = own.start if own.has_sources or own.coupled else loads.spans.min()
        begin = min(begin, end - 1e-6 * np.ptp(own.span))
        fixed = np.r_[mapped, self._own_edges(loads.spans.min()), self._flow_edges]
        fixed = np.r_[fixed, fading_times(loads.releases)]
        return self._fitted(self._graded(begin, end, fixed, loads.spans, loads.cells))

    def forward(
        self, folder: Path, loads: Loads, periods: Periods, watched: np.ndarray, mapped: np.ndarray
    ) -> tuple[TransportRun, Plume]:
        """Run in `folder`, which holds the model's forward transport."""
        own = self.own
        saved = np.union1d(periods.ending_at(mapped).clip(0), [len(periods.steps) - 1])
        run = self._run(periods, loads, watched, saved, linear=own.proportional)
        run = replace(run, has_own_solute=own.has_sources)
        self._write_forward(folder, run)
        released = loads.released(run.saved_times)

        def checked(plume: Plume) -> None:
            plume.budget.check(released)
            if own.proportional:
                run.check_plume(plume, self.link, released)

        return run, self._solve(folder, run, checked)

    def validate(self, folder: Path, loads: Loads, periods: Periods) -> None:
        """Have MODFLOW read every period of the model's own transport, without solving any."""
        last = np.array([len(periods.steps) - 1])
        run = self._run(periods, loads, np.empty(0, int), last, linear=False)
        self._write_forward(folder, run)
        run.write(folder)
        run_mf6(folder, self.settings.timeout, "--mode", "validate")

    def backward(
        self, folder: Path, shares: sparse.csr_array, begin: float, end: float, cells: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give lags, and at each the sample's concentration under a unit rate in each cell.

        The sample draws `shares` from the cells at `end`. In steady flow the response is a backward
        run's own concentration. Otherwise a pulse is sent back, and summed.
        """
        loaded = np.unique(shares.indices)
        periods = self._graded(-end, -begin, -self._flow_edges, np.full((1, 2), -end), loaded)
        periods = periods.split(np.array([True, True]))
        periods = self.link.fitted(periods.reversed()).reversed()
        lags = periods.step_edges + end
        width = np.inf if self.own.steady else lags[1]
        rate = 1.0 if self.own.steady else 1 / width
        pulse = np.zeros((1, WIDTH))
        pulse[0, [START, END, MASS_RATE, HALF_LIFE]] = -end, width - end, rate, np.inf
        loads = Loads(shares, pulse)
        run = self._run(periods, loads, cells, np.array([len(periods.steps) - 1]), linear=True)
        shutil.copytree(self.prepared / "backward", folder)
        inputs.write_solver(folder)
        self.link.write(folder, periods.reversed(), backward=True)
        released = loads.released(run.saved_times)
        seen = self._solve(folder, run, lambda plume: as_adjoint(plume.budget).check(released)).seen
        if not self.own.steady:
            seen = (seen * np.diff(lags)[:, None]).cumsum(axis=0)
        return lags, np.vstack([0 * seen[0], seen])

    @property
    def _flow_edges(self) -> np.ndarray:
        return self.link.edges[1:-1]

    def _own_edges(self, first_release: float) -> np.ndarray:
        """Give the times at which the model's own transport ends a step, where those matter."""
        own = self.own
        if not (own.has_sources or own.coupled):
            return np.empty(0)
        periods = own.periods.copy()
        if own.steady:
            periods[:, 1] = periods[:, 1].clip(max=MOST_STEPS)
        edges = own.start + step_ends(periods)
        if len(edges) < LEAST_OWN_STEPS:
            return np.r_[edges, np.linspace(own.start, first_release, LEAST_STEPS)]
        return edges

    def _graded(
        self, begin: float, end: float, fixed: np.ndarray, spans: np.ndarray, loaded: np.ndarray
    ) -> Periods:
        duration = float(np.ptp(self.own.span))
        pace = self.mixing.pace(loaded, duration, np.diff(spans).min(), self.settings.time_step)
        return graded_periods(np.r_[begin, fixed.clip(begin, end), end], spans.ravel(), pace)

    def _fitted(self, periods: Periods) -> Periods:
        return periods if self.own.coupled else self.link.fitted(periods)

    def _run(
        self, periods: Periods, loads: Loads, watched: np.ndarray, saved: np.ndarray, linear: bool
    ) -> TransportRun:
        """A `linear` run is solved with a peak near 1, where MODFLOW's own thresholds suit it."""
        own, rates = self.own, loads.by_period(periods)
        return TransportRun(
            shape=own.cells.shape,
            periods=periods,
            loaded=loads.cells,
            rates=rates,
            watched=watched,
            saved=saved,
            scale=self.mixing.peak(loads.cells, rates, periods.lengths) if linear else 1.0,
            length=own.length,
            time=own.time,
            time_unit=str(self.state["time_unit"]),
        )

    def _write_forward(self, folder: Path, run: TransportRun) -> None:
        own, periods = self.own, run.periods
        peak = self.mixing.peak(run.loaded, run.rates, periods.lengths)
        inputs.write_solver(folder, peak / run.scale)
        starts = own.start + own.periods[:, 0].cumsum() - own.periods[:, 0]
        numbers = periods.ending_at(starts) + 2
        renumber_periods(folder, np.where(numbers > len(periods.steps), 0, numbers))
        if own.coupled:
            inputs.write_flow_output(folder, run.is_saved, "LAST")
        else:
            self.link.write(folder, periods)

    def _write_scheme(self, folder: Path, advection: str, xt3d: bool) -> None:
        own = self.own
        inputs.write_advection(folder, advection)
        inputs.write_properties(folder, self.aquifer, own.cells.layers, own.length, own.time, xt3d)

    @cached_property
    def _suits_xt3d(self) -> bool:
        """XT3D is unstable in a vertical section where that is only one wet cell deep."""
        cells = self.own.cells
        lowest = self.survey.lowest_head.reshape(cells.top.shape)
        wet = cells.active & (~cells.convertible | (lowest > cells.bottom))
        return not (cells.in_line and (wet.sum(axis=0) == 1).any())

    def _solve(self, folder: Path, run: TransportRun, check: Callable[[Plume], None]) -> Plume:
        """Run the model's own transport, or else build one in the best scheme that works."""

        def solved() -> Plume:
            check(plume := run.solve(folder, self.settings.timeout))
            return plume

        if self.own.transport_name:
            return solved()
        for advection in ("UTVD", "TVD"):
            self._write_scheme(folder, advection, self._suits_xt3d)
            try:
                return solved()
            except TimedOut:
                raise
            except EngineError as error:
                logger.debug("Transport with %s advection failed: %s", advection, error)
                fault = error
        if isinstance(fault, Unbalanced) or not self._suits_xt3d:
            raise fault
        self._write_scheme(folder, "TVD", xt3d=False)
        solved()
        raise EngineError(
            "XT3D dispersion is unstable on this grid. Transport runs without it, but then spreads "
            "a plume too wide wherever the flow is oblique to the cells. If that will do, give the "
            "model a transport model of its own, with XT3D_OFF in its DSP package."
        )
