"""The built-in engine: forward and backward runs."""

import itertools
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from plumewise.engines.builtin.flow import Flow, solve_flow
from plumewise.engines.builtin.propagator import Propagator
from plumewise.engines.builtin.stencil import Operator, transport_operator
from plumewise.engines.model import Model, Solution


class Builtin:
    most_refined_cells: ClassVar[int] = 500_000

    def solve(self, model: Model, times: np.ndarray, places: np.ndarray | None = None) -> Solution:
        flow, operator = prepare(model)
        if places is None:
            return Solution(flow.head.ravel(), _maps(model, flow, operator, times))
        cells, weights = model.mesh.spread(places)
        seen = _histories(model, flow, operator, times, cells.ravel())
        return Solution(flow.head.ravel(), (seen.reshape(len(times), -1, 4) * weights).sum(axis=2))


def step_responses(
    model: Model, wells: np.ndarray, cells: np.ndarray, lags: np.ndarray
) -> Iterator[np.ndarray]:
    """For each well, its concentration (lag, cell) under a unit mass rate in each of `cells`.

    One run of the transposed operator gives them all (Neupauer & Wilson 1999).
    """
    _, operator = prepare(model)
    backward = Propagator(operator.transposed())
    for well in wells:
        forcing = operator.padded(model.mesh.gather(well[None], np.ones(1)))
        seen = backward.advance(0 * forcing, forcing, lags[-1], lags, operator.place[cells])
        yield seen / operator.storage[cells]


def prepare(model: Model) -> tuple[Flow, Operator]:
    flow = solve_flow(model, model.aquifer.periods[0])
    return flow, transport_operator(model.aquifer, flow)


def _maps(model: Model, flow: Flow, operator: Operator, times: np.ndarray) -> np.ndarray:
    state, maps = np.zeros(operator.rates.shape[1]), np.zeros((len(times), len(operator.place)))
    for begin, end, propagator, forcing in _stretches(model, flow, operator, state, times[-1]):
        for stop in (*times[(begin < times) & (times < end)], end):
            propagator.advance(state, forcing, stop - begin)
            maps[times == stop], begin = state[operator.place], stop
    return maps


def _histories(
    model: Model, flow: Flow, operator: Operator, times: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    state, seen = np.zeros(operator.rates.shape[1]), np.zeros((len(times), len(cells)))
    for begin, end, propagator, forcing in _stretches(model, flow, operator, state, times[-1]):
        within = (begin < times) & (times <= end)
        lags = times[within] - begin
        seen[within] = propagator.advance(state, forcing, end - begin, lags, operator.place[cells])
    return seen


def _stretches(
    model: Model, flow: Flow, operator: Operator, state: np.ndarray, until: float
) -> Iterator[tuple[float, float, Propagator, np.ndarray]]:
    """The times in which no source changes. Held cells are set in `state`."""
    propagator = Propagator(operator)
    for begin, end in itertools.pairwise(model.changes(until)):
        forcing = operator.padded(model.load(begin) / operator.storage)
        if model.aquifer.holds_a_source:
            held = (levels := model.held(begin)) >= 0
            forcing[operator.place[held]], state[operator.place[held]] = 0, levels[held]
            propagator = Propagator(transport_operator(model.aquifer, flow, held))
        yield begin, end, propagator, forcing
