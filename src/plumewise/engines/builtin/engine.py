"""The built-in engine, which adds up the step responses of the sources' footprints."""

import itertools
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from plumewise.engines.builtin.flow import Flow, solve_flow
from plumewise.engines.builtin.propagator import NOWHERE, Propagator
from plumewise.engines.builtin.stencil import SELF, Operator, transport_operator
from plumewise.engines.builtin.step_curves import StepCurves, curve_lags
from plumewise.engines.model import Model, Solution
from plumewise.site.releases import END, START, Steps, steps_by_footprint


class Forcing(NamedTuple):
    """A pattern of loading, whose rate is a sum of steps."""

    load: np.ndarray  # by place in the operator's flat array
    steps: Steps


class Builtin:
    most_refined_cells: ClassVar[int] = 500_000

    def solve(self, model: Model, times: np.ndarray, places: np.ndarray | None = None) -> Solution:
        flow, operator = prepare(model)
        if places is None:
            maps = _follow(model, flow, operator, times, None)
            return Solution(flow.head.ravel(), maps[:, operator.place])
        cells, weights = model.mesh.spread(places)
        seen = _follow(model, flow, operator, times, operator.place[cells.ravel()])
        return Solution(flow.head.ravel(), (seen.reshape(len(times), -1, 4) * weights).sum(axis=2))


def step_responses(
    model: Model, wells: np.ndarray, cells: np.ndarray, lags: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield each well's concentration, as (lag, cell), under a unit mass rate in each cell.

    One run of the transposed operator gives them all (Neupauer & Wilson 1999).
    """
    _, operator = prepare(model)
    backward = Propagator(operator.transposed())
    for well in wells:
        load = operator.padded(model.mesh.gather(well[None], np.ones(1)))
        yield (
            backward.step_response(load, lags, operator.place[cells]).watched
            / operator.storage[cells]
        )


def prepare(model: Model) -> tuple[Flow, Operator]:
    flow = solve_flow(model, model.aquifer.hydraulics.periods[0])
    return flow, transport_operator(model.aquifer, flow)


def _follow(
    model: Model, flow: Flow, operator: Operator, times: np.ndarray, watched: np.ndarray | None
) -> np.ndarray:
    """Give (time, entry) of the operator's flat array: its `watched` entries, or else all."""
    state = np.zeros(operator.rates.shape[1])
    entries = slice(None) if watched is None else watched
    found = np.zeros((len(times), len(state[entries])))
    for begin, end in itertools.pairwise(_phase_edges(model, times[-1])):
        propagator, forcings = _phase(model, flow, operator, state, begin)
        within = (begin < times) & (times <= end)
        found[within] = state[entries]
        for forcing in forcings:
            if watched is None:
                maps = _maps(propagator, model, forcing, np.append(times[within], end))
                found[within] += maps[:-1]
                state += maps[-1]
                continue
            found[within] += _curves(propagator, model, forcing, times[within], watched)
            if end < times[-1]:
                state += _maps(propagator, model, forcing, np.array([end]))[0]
    return found


def _phase_edges(model: Model, until: float) -> np.ndarray:
    """The operator changes only where a source that is held at a concentration starts or ends."""
    held = [model.placement(release).held for release in model.releases]
    times = np.append(model.releases[held][:, [START, END]], model.releases[:, START].min())
    return np.union1d(times[times < until], [until])


def _phase(
    model: Model, flow: Flow, operator: Operator, state: np.ndarray, begin: float
) -> tuple[Propagator, list[Forcing]]:
    """What moves the state on from `begin`. Held cells are set in `state`."""
    levels, fadings = model.held_and_fading(begin)
    held = levels >= 0
    if held.any():
        operator = transport_operator(model.aquifer, flow, held)
        operator.rates[SELF, operator.place[held]] = -fadings[held]
        state[operator.place[held]] = levels[held]
    propagator = Propagator(operator)
    forcings = [
        Forcing(
            operator.padded(~held * model.footprint(release) / operator.storage),
            _since(steps, begin),
        )
        for release, steps in steps_by_footprint(model.releases)
    ]
    if state.any():
        # exp(t A) u is u plus the step response to the load A u.
        load = propagator.rate_of_change(state, 0 * state)
        forcings.append(Forcing(load, Steps(np.array([begin]), np.ones(1), np.zeros(1))))
    return propagator, forcings


def _since(steps: Steps, begin: float) -> Steps:
    """Give the steps that make the same rate from `begin` on, and none before."""
    times = np.maximum(steps.times, begin)
    return Steps(
        times, steps.amounts * np.exp(steps.fadings * (steps.times - times)), steps.fadings
    )


def _maps(propagator: Propagator, model: Model, forcing: Forcing, times: np.ndarray) -> np.ndarray:
    steps = forcing.steps
    lags, which = np.unique((times[:, None] - steps.times).clip(0), return_inverse=True)
    if steps.fadings.any() and lags.any():  # A fading rate needs the response at every lag.
        lags = curve_lags(model.aquifer, propagator.operator, lags[-1])
        mix = StepCurves(lags, np.eye(len(lags))).superposed(steps, times)
    else:
        mix = np.zeros((len(times), len(lags)))
        np.add.at(mix, (np.arange(len(times))[:, None], which), steps.amounts)
    return propagator.step_response(forcing.load, lags, NOWHERE, mix).mixed


def _curves(
    propagator: Propagator, model: Model, forcing: Forcing, times: np.ndarray, watched: np.ndarray
) -> np.ndarray:
    """Many times are interpolated, which costs less than giving each its own weights."""
    load, steps = forcing
    lags, which = np.unique((times[:, None] - steps.times).clip(0), return_inverse=True)
    if not lags.any():
        return np.zeros((len(times), len(watched)))
    nodes = curve_lags(model.aquifer, propagator.operator, lags[-1])
    if len(lags) < len(nodes) and not steps.fadings.any():
        return steps.amounts @ propagator.step_response(load, lags, watched).watched[which]
    curves = StepCurves(nodes, propagator.step_response(load, nodes, watched).watched)
    return curves.superposed(steps, times)
