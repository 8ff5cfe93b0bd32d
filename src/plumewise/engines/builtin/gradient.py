"""A run that can be differentiated: how samples and heads change with every cell's ln K.

The transport series is run backward, term by term, then the stencil's assembly, then the flow.
That costs about twice the run itself. How the water table's height changes the storage, and how
a moved source changes the flow, are left out; a sampler corrects for both.
"""

import numpy as np

from plumewise.compiled import compiled
from plumewise.engines.builtin.engine import prepare
from plumewise.engines.builtin.expansions import expansions
from plumewise.engines.builtin.flow import Flow, solve_flow
from plumewise.engines.builtin.stencil import transport_operator
from plumewise.engines.builtin.stencil_gradient import face_gradients
from plumewise.engines.model import Model, at_places
from plumewise.site.aquifer import Aquifer
from plumewise.site.releases import CONCENTRATION, END, MASS_RATE, START, WATER_RATE, mass_rates
from plumewise.site.samples import Sampling

NUDGE = 1e-4  # of a cell, for the derivative by a source's place


class FlowRun:
    def __init__(self, model: Model, head_places: np.ndarray, flow: Flow | None = None) -> None:
        self.model, self.head_places = model, head_places
        self.flow = flow or solve_flow(model, model.aquifer.periods[0])
        self.heads = at_places(model.mesh, np.nan_to_num(self.flow.head.ravel()), head_places)

    def pull_back(self, by_head: np.ndarray, by_face: np.ndarray | None = None) -> np.ndarray:
        """The gradient by ln K in each of the mesh's cells, given those by heads and face flows."""
        flow, aquifer, shape = self.flow, self.model.aquifer, self.flow.head.shape
        by_face = np.zeros((2, *shape)) if by_face is None else by_face
        right = self.model.mesh.gather(self.head_places, by_head).reshape(shape) / flow.thickness
        east, north = by_face[0] * flow.conductances[0], by_face[1] * flow.conductances[1]
        right += east + north
        right[:, 1:] -= east[:, :-1]
        right[1:] -= north[:-1]
        self._right = right
        self._adjoint = flow.solve(right * (aquifer.active & ~aquifer.fixed).reshape(shape))
        k = self.model.k.reshape(shape)
        return _by_ln_k(by_face, flow.east, flow.north, self._adjoint, k).ravel()

    def change(self, nudged: Aquifer) -> float:
        """What slightly other fixed heads add to the quantity that was last pulled back."""
        aquifer, (east, north), adjoint = self.model.aquifer, self.flow.conductances, self._adjoint
        rise = (nudged.periods[0].fixed_head - aquifer.periods[0].fixed_head)[aquifer.fixed]
        if not rise.any():
            return 0.0
        by_potential = self._right.copy()
        by_potential[:, :-1] += east[:, :-1] * adjoint[:, 1:]
        by_potential[:, 1:] += east[:, :-1] * adjoint[:, :-1]
        by_potential[:-1] += north[:-1] * adjoint[1:]
        by_potential[1:] += north[:-1] * adjoint[:-1]
        return (by_potential * self.flow.thickness).ravel()[aquifer.fixed] @ rise


class TransportRun:
    def __init__(self, model: Model, sampling: Sampling, head_places: np.ndarray) -> None:
        flow, self.operator = prepare(model)
        self.model, self.sampling, self.water = model, sampling, FlowRun(model, head_places, flow)
        self.heads, releases, operator = self.water.heads, model.releases, self.operator
        self.rates = mass_rates(releases)
        cells, self.shares = model.mesh.spread(sampling.places)
        self.watched = operator.place[cells]

        times, self.visit = np.unique(sampling.time, return_inverse=True)
        lags = np.maximum(times[:, None, None] - releases[:, [START, END]], 0)
        loads = [operator.padded(model.footprint(each) / operator.storage) for each in releases]
        self.expansions = expansions(operator, loads, max(lags.max(), 1e-9))
        # For each source: (value or slope, time, start or end, term).
        self.weights = [
            expansion.weights_and_slopes(lags[:, source]) * (lags[:, source, :, None] > 0)
            for source, expansion in enumerate(self.expansions)
        ]
        seen = [(each.basis[:, self.watched] * self.shares).sum(axis=2) for each in self.expansions]
        # (sample, value or slope, source, start or end)
        self.steps = np.stack(
            [
                (own @ terms)[:, self.visit, :, sampling.well]
                for own, terms in zip(self.weights, seen)
            ],
            axis=2,
        )
        self.samples = (self.steps[:, 0, :, 0] - self.steps[:, 0, :, 1]) @ self.rates

    def pull_back(
        self, by_sample: np.ndarray, by_head: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The gradients by ln K and by the releases, given those by the samples and heads."""
        operator, releases, mesh = self.operator, self.model.releases, self.model.mesh
        by_visit = np.zeros((self.visit.max() + 1, len(self.watched)))
        np.add.at(by_visit, (self.visit, self.sampling.well), by_sample)
        now, slope = np.einsum("s,snje->nje", by_sample, self.steps)
        by_rate, by_release = now[:, 0] - now[:, 1], np.zeros(releases.shape)
        by_release[:, [START, END]] = slope * self.rates[:, None] * (-1, 1)
        by_release[:, MASS_RATE] = by_rate
        by_release[:, WATER_RATE] = by_rate * releases[:, CONCENTRATION]
        by_release[:, CONCENTRATION] = by_rate * releases[:, WATER_RATE]
        by_rates = np.zeros(operator.rates.shape)
        nudges = NUDGE * np.diag([mesh.aquifer.grid.dx, mesh.aquifer.grid.dy])
        for j, (expansion, (weights, _)) in enumerate(zip(self.expansions, self.weights)):
            by_term = self.rates[j] * (weights[:, 0] - weights[:, 1]).T @ by_visit
            by_entry = (by_term[:, :, None] * self.shares).reshape(len(by_term), -1)
            by_load = expansion.pull_back(by_entry, self.watched.ravel(), by_rates)
            by_cell, placement = (
                by_load[operator.place] / operator.storage,
                self.model.placement(releases[j]),
            )
            places = releases[j, :2] + np.vstack([(0, 0), nudges])
            worth = np.array([by_cell @ mesh.footprint(place, placement) for place in places])
            by_release[j, :2] = (worth[1:] - worth[0]) / nudges.diagonal()
        self._by_rates, self._by_scale = by_rates, by_sample @ self.samples
        by_face = face_gradients(self.model.aquifer, self.water.flow, operator, self._by_rates)
        return self.water.pull_back(by_head, by_face), by_release

    def change(self, nudged: Aquifer) -> float:
        """What a slightly other aquifer adds to the quantity that was last pulled back."""
        ours, theirs = self.operator, transport_operator(nudged, self.water.flow)
        cell = nudged.active.argmax()
        diluted = self._by_scale * (ours.storage[cell] / theirs.storage[cell] - 1)
        return (
            np.vdot(self._by_rates, theirs.rates - ours.rates) + diluted + self.water.change(nudged)
        )


@compiled
def _by_ln_k(
    by_face: np.ndarray, east: np.ndarray, north: np.ndarray, adjoint: np.ndarray, k: np.ndarray
) -> np.ndarray:
    gradient = np.zeros(k.shape)
    for j, i in np.ndindex(k.shape):
        for along in range(2):
            flow, m, n = north[j, i] if along else east[j, i], j + along, i + 1 - along
            if flow != 0:
                by_face_k = flow * (by_face[along, j, i] - adjoint[j, i] + adjoint[m, n])
                gradient[j, i] += by_face_k * k[m, n] / (k[j, i] + k[m, n])
                gradient[m, n] += by_face_k * k[j, i] / (k[j, i] + k[m, n])
    return gradient
