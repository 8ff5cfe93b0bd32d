"""Each source's concentration at the receptors' points, for the realizations of a batch."""

from functools import cached_property
from typing import Protocol

import numpy as np

from plumewise.engines.builtin.engine import Builtin, prepare, step_responses
from plumewise.engines.builtin.propagator import Propagator
from plumewise.engines.builtin.step_curves import StepCurves, curve_lags
from plumewise.engines.model import Model
from plumewise.forecast.realizations import Realization
from plumewise.parameters.space import Effect
from plumewise.site.receptor import Watch
from plumewise.site.releases import FOOTPRINT, X, Y, steps_by_footprint
from plumewise.site.space import SiteSpace

USUAL_REALIZATIONS = 200  # No choice depends on the real number, so that it can grow.
MOST_BACKWARD_POINTS = 30


class Follower(Protocol):
    def at_points(self, run: Realization, releases: np.ndarray, moments: np.ndarray) -> np.ndarray:
        """Give (moment, point) under all of the realization's releases, or some of them."""
        ...


def follower(runs: list[Realization], space: SiteSpace, watch: Watch, refine: int) -> Follower:
    if _share_their_flow(runs[0], space):
        return SharedFlow(runs, watch, refine, _goes_backward(space, watch))
    return OwnRuns(watch, refine)


def engine_runs(run: Realization, space: SiteSpace, watch: Watch) -> int:
    """How many runs of the engine a usual ensemble takes to follow its receptors."""
    if _share_their_flow(run, space):
        if _goes_backward(space, watch):
            return len(watch.points)
        if not _moves(space):
            return len(space.sources)
    uncertain = space.priors or run.has_own_field
    return len(space.sources) * (USUAL_REALIZATIONS if uncertain else 1)


class OwnRuns:
    """Runs the engine for each realization."""

    def __init__(self, watch: Watch, refine: int) -> None:
        self._points, self._refine = watch.points, refine

    def at_points(self, run: Realization, releases: np.ndarray, moments: np.ndarray) -> np.ndarray:
        return run.simulator.at_points(run.k, releases, moments, self._points, self._refine)


class SharedFlow:
    """Adds up step responses that all realizations share, since they have the same flow.

    A source that cannot move takes one forward run. Otherwise each point takes one backward run.
    """

    def __init__(self, runs: list[Realization], watch: Watch, refine: int, backward: bool) -> None:
        self._runs, self._points, self._backward = runs, watch.points, backward
        self._model: Model = runs[0].simulator.model(runs[0].k, runs[0].releases, refine)
        self._propagator = Propagator(prepare(self._model)[1])
        horizon = watch.moments[-1] - watch.moments[0]
        self._lags = curve_lags(self._model.aquifer, self._propagator.operator, horizon)
        self._recent: dict[bytes, StepCurves] = {}

    def at_points(self, run: Realization, releases: np.ndarray, moments: np.ndarray) -> np.ndarray:
        found = np.zeros((len(moments), len(self._points)))
        for release, steps in steps_by_footprint(releases):
            key = release[FOOTPRINT].tobytes()
            curves = self._recent.pop(key, None) or self._curves(self._model.footprint(release))
            self._recent[key] = curves
            if len(self._recent) > 2 * len(releases):
                del self._recent[next(iter(self._recent))]
            found += curves.superposed(steps, moments)
        return found.clip(0)

    def _curves(self, footprint: np.ndarray) -> StepCurves:
        if self._backward:
            cells, responses = self._backward_responses
            own = np.flatnonzero(footprint)
            seen = responses[..., np.searchsorted(cells, own)] @ footprint[own]
            return StepCurves(self._lags, seen.T)
        operator = self._propagator.operator
        cells, weights = self._model.mesh.spread(self._points)
        load = operator.padded(footprint / operator.storage)
        seen = self._propagator.step_response(load, self._lags, operator.place[cells.ravel()])
        return StepCurves(
            self._lags, (seen.watched.reshape(-1, *cells.shape) * weights).sum(axis=2)
        )

    @cached_property
    def _backward_responses(self) -> tuple[np.ndarray, np.ndarray]:
        """The cells that any of the sources loads, and (point, lag, cell)."""
        loaded = np.zeros(len(self._model.k), bool)
        for run in self._runs:
            for release, _ in steps_by_footprint(run.releases):
                loaded |= self._model.footprint(release) > 0
        cells = np.flatnonzero(loaded)
        return cells, np.array([*step_responses(self._model, self._points, cells, self._lags)])


def _share_their_flow(run: Realization, space: SiteSpace) -> bool:
    simulator = run.simulator
    linear = isinstance(getattr(simulator, "engine", None), Builtin)
    linear = linear and not simulator.aquifer.holds_a_source
    varies = space.priors_with(Effect.RESCALING, Effect.DISPERSION, Effect.FLOW)
    return linear and not (run.has_own_field or varies)


def _moves(space: SiteSpace) -> bool:
    return bool(np.ptp(space.spans()[:, [X, Y]], axis=2).any())


def _goes_backward(space: SiteSpace, watch: Watch) -> bool:
    return _moves(space) and len(watch.points) <= MOST_BACKWARD_POINTS
