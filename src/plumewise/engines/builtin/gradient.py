"""A run that can be differentiated: how samples and heads change with every cell's ln K.

The transport series is run backward, term by term, then the stencil's assembly, then the flow.
That costs about twice the run itself. How the water table's height changes the storage, and how
a moved source changes the flow, are left out; a sampler corrects for both.
"""

import functools

import numpy as np

from plumewise.compiled import compiled
from plumewise.engines.builtin.engine import prepare
from plumewise.engines.builtin.expansions import Expansion, expansions
from plumewise.engines.builtin.flow import Flow, solve_flow
from plumewise.engines.builtin.stencil import transport_operator
from plumewise.engines.builtin.stencil_gradient import face_gradients
from plumewise.engines.builtin.step_curves import StepCurves, curve_lags
from plumewise.engines.model import Model, at_places
from plumewise.site.releases import (
    CONCENTRATION,
    END,
    FOOTPRINT,
    HALF_LIFE,
    MASS_RATE,
    START,
    WATER_RATE,
    fadings,
    mass_rates,
)
from plumewise.site.samples import Sampling

NUDGE = 1e-4  # of a cell or of a half-life, for the derivative by it
TIMING = [START, END, HALF_LIFE]


class FlowRun:
    def __init__(self, model: Model, head_places: np.ndarray, flow: Flow | None = None) -> None:
        self.model, self.head_places = model, head_places
        self.flow = flow or solve_flow(model, model.aquifer.hydraulics.periods[0])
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
        self._by_head = by_head
        adjoint = flow.solve(right * (aquifer.active & ~aquifer.hydraulics.fixed).reshape(shape))
        k = self.model.k.reshape(shape)
        return _by_ln_k(by_face, flow.east, flow.north, adjoint, k).ravel()

    def change(self, nudged: Model, flow: Flow | None = None) -> float:
        """Give what a slightly other model adds to the quantity that was last pulled back."""
        return self._by_head @ (FlowRun(nudged, self.head_places, flow).heads - self.heads)


class TransportRun:
    """Neighbouring releases that share a footprint, as a history's steps do, share a series."""

    def __init__(self, model: Model, sampling: Sampling, head_places: np.ndarray) -> None:
        flow, self.operator = prepare(model)
        self.model, self.sampling, self.water = model, sampling, FlowRun(model, head_places, flow)
        self.heads, releases, operator = self.water.heads, model.releases, self.operator
        self.rates = mass_rates(releases)
        cells, self.shares = model.mesh.spread(sampling.places)
        self.watched = operator.place[cells]
        firsts = np.flatnonzero(np.diff(releases[:, FOOTPRINT], axis=0).any(axis=1)) + 1
        self.groups = np.split(np.arange(len(releases)), firsts)

        times, self.visit = np.unique(sampling.time, return_inverse=True)
        lags = np.maximum(times[:, None, None] - releases[:, [START, END]], 0)
        footprints = (model.footprint(releases[rows[0]]) for rows in self.groups)
        loads = [operator.padded(each / operator.storage) for each in footprints]
        self.expansions = expansions(operator, loads, max(lags.max(), 1e-9))
        self.weights, units, fades = [], [], fadings(releases).any()
        nodes = curve_lags(model.aquifer, operator, max(lags.max(), 1e-9)) if fades else lags
        for rows, expansion in zip(self.groups, self.expansions):
            weights = _release_weights(expansion, releases[rows], lags[:, rows], nodes)
            seen = (expansion.basis[:, self.watched] * self.shares).sum(axis=2)
            units.append((weights @ seen)[:, self.visit, :, sampling.well])
            self.weights.append(weights[0])
        # (sample, release) for a unit rate, and then its derivatives by `TIMING`
        self.units, *self.slopes = np.concatenate(units, axis=2).swapaxes(0, 1)
        self.samples = self.units @ self.rates

    def pull_back(
        self, by_sample: np.ndarray, by_head: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the gradients by ln K and by the releases, from those by the samples and heads.

        The gradient by a group's place is given to its first release.
        """
        operator, releases, mesh = self.operator, self.model.releases, self.model.mesh
        by_visit = np.zeros((self.visit.max() + 1, len(self.watched)))
        np.add.at(by_visit, (self.visit, self.sampling.well), by_sample)
        by_rate, by_release = by_sample @ self.units, np.zeros(releases.shape)
        by_release[:, TIMING] = (by_sample @ self.slopes * self.rates).T
        by_release[:, MASS_RATE] = by_rate
        by_release[:, WATER_RATE] = by_rate * releases[:, CONCENTRATION]
        by_release[:, CONCENTRATION] = by_rate * releases[:, WATER_RATE]
        by_rates = np.zeros(operator.rates.shape)
        nudges = NUDGE * np.diag([mesh.aquifer.grid.dx, mesh.aquifer.grid.dy])
        for rows, expansion, weights in zip(self.groups, self.expansions, self.weights):
            if not self.rates[rows].any():
                continue
            by_term = (self.rates[rows] @ weights).T @ by_visit
            by_entry = (by_term[:, :, None] * self.shares).reshape(len(by_term), -1)
            by_load = expansion.pull_back(by_entry, self.watched.ravel(), by_rates)
            by_cell, first = by_load[operator.place] / operator.storage, releases[rows[0]]
            places, placement = first[:2] + np.vstack([(0, 0), nudges]), self.model.placement(first)
            worth = np.array([by_cell @ mesh.footprint(place, placement) for place in places])
            by_release[rows[0], :2] = (worth[1:] - worth[0]) / nudges.diagonal()
        self._by_rates, self._by_scale = by_rates, by_sample @ self.samples
        by_face = face_gradients(self.model.aquifer, self.water.flow, operator, self._by_rates)
        return self.water.pull_back(by_head, by_face), by_release

    def change(self, nudged: Model, flow: Flow | None = None) -> float:
        """Give what a slightly other model adds to the quantity that was last pulled back.

        `flow` is that model's, where it is known.
        """
        flow = flow or solve_flow(nudged, nudged.aquifer.hydraulics.periods[0])
        ours, theirs = self.operator, transport_operator(nudged.aquifer, flow)
        cell = self.model.footprint(self.model.releases[self.rates.argmax()]).argmax()
        diluted = self._by_scale * (ours.storage[cell] / theirs.storage[cell] - 1)
        carried = np.vdot(self._by_rates, theirs.rates - ours.rates)
        return carried + diluted + self.water.change(nudged, flow)


def _release_weights(
    expansion: Expansion, releases: np.ndarray, lags: np.ndarray, nodes: np.ndarray
) -> np.ndarray:
    """Give the terms' weights under a unit rate in each release, and their slopes by `TIMING`.

    `lags` is (time, release, start or end). The result is (4, time, release, term).
    """
    if not fadings(releases).any():
        distinct, which = np.unique(lags, return_inverse=True)
        values, slopes = (expansion.weights_and_slopes(distinct) * (distinct[:, None] > 0))[
            :, which
        ]
        whole = values[:, :, 0] - values[:, :, 1]
        return np.array([whole, -slopes[:, :, 0], slopes[:, :, 1], 0 * whole])
    curves = StepCurves(nodes, expansion.weights_and_slopes(nodes)[0] * (nodes[:, None] > 0))
    faded, found = functools.cache(curves.faded), []
    for release, own in zip(releases, lags.swapaxes(0, 1)):
        # A release that has no end has no lag since it, so any duration will do.
        fading, duration = (
            float(fadings(release)),
            np.nan_to_num(release[END] - release[START], posinf=0),
        )
        left, longer = np.exp(-fading * duration), fading / (1 + NUDGE)
        (begun, ended), slopes = (
            faded(fading)(own.T),
            faded(fading)(own.T, 1) * (own.T[..., None] > 0),
        )
        whole, slower = begun - left * ended, faded(longer)(own.T)
        change = slower[0] - np.exp(-longer * duration) * slower[1] - whole
        by_start = -slopes[0] - fading * left * ended
        by_end = left * (slopes[1] + fading * ended)
        found.append([whole, by_start, by_end, change / (NUDGE * release[HALF_LIFE])])
    return np.moveaxis(np.array(found), 0, 2)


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
