"""Response tables: c = rate (G(x, y, t - start) - G(x, y, t - end)), summed over the releases.

G is each well's response to a unit mass rate that is switched on in a cell (Neupauer & Wilson
1999). It is tabulated at lags that grow as squares, and interpolated by cubics.

Porosity n, retardation R, decay k, and a uniform K that only fixed heads drive need no other
table. With f = K / K0 and the speed s = f n0 R0 / (n R), the table G0 of no decay gives

    G(t) = (1 / f) * integral from 0 to s t of exp(-k u / s) dG0(u).

A rate that fades as exp(-a t) has the response E in place of G, where dE/dt = dG/dt - a E.
"""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import allocation_free, method
from plumewise.engines.mesh import corner, in_cells
from plumewise.responses.response import expand_releases, remember
from plumewise.site.medium import RESCALING
from plumewise.site.releases import (
    CONCENTRATION,
    END,
    HALF_LIFE,
    LN_2,
    MASS_RATE,
    PLACEMENT,
    RESIDUAL_AT,
    ROW_COUNT,
    START,
    WATER_RATE,
    WIDTH,
    X,
    Y,
)
from plumewise.site.space import SiteSpace

Corners = tuple[tuple[np.uint64, float], ...]  # four stored places, each with its weight


class ResponseTable(NamedTuple):
    response: np.ndarray  # (backward run, stored place, node); node n is at the lag ((n-1)/pace)^2
    slot: np.ndarray  # (placement, row, column): where a source centred there is stored, or -1
    frame: np.ndarray  # of the grid
    pace: np.ndarray  # one number
    well: np.ndarray  # each sample's backward run
    time: np.ndarray
    # K0, n0 and R0, and then any known decay that the table itself leaves out.
    medium: np.ndarray

    def __deepcopy__(self, _: dict) -> ResponseTable:
        """A table is large and never written to, so copies of a response share it."""
        return self


class TableResponse(NamedTuple):
    table: ResponseTable
    layout: np.ndarray
    rescaling: np.ndarray  # the places of `RESCALING` among the values, or -1
    releases: np.ndarray
    last: np.ndarray  # (release, 7): what its unit responses were last found for
    unit: np.ndarray  # (release, sample)
    survival: np.ndarray  # by node, under the decay that follows them
    fading: np.ndarray  # (2, node): the shares of E and of a rise in G that reach the next node
    curves: np.ndarray  # (backward run, node): one source's G with decay, or its E
    predicted: np.ndarray

    @method
    def predict(self, values: np.ndarray) -> None:
        releases, medium, places = self.releases, self.table.medium, self.rescaling
        expand_releases(self.layout, values, releases)
        flow = values[places[0]] / medium[0] if places[0] >= 0 else 1.0
        speed = flow * (medium[1] / values[places[1]] if places[1] >= 0 else 1.0)
        speed *= medium[2] / values[places[2]] if places[2] >= 0 else 1.0
        decay = (values[places[3]] if places[3] >= 0 else medium[3]) / speed
        for sample in range(len(self.predicted)):
            self.predicted[sample] = 0.0
        end = 0
        for source in range(len(self.layout)):
            first, end = end, end + self.layout[source, ROW_COUNT]
            residual = end - (self.layout[source, RESIDUAL_AT] >= 0)
            _add_releases(self, first, residual, flow, speed, decay)
            if residual < end:
                _add_releases(self, residual, end, flow, speed, decay)


def table_response(table: ResponseTable, space: SiteSpace) -> TableResponse:
    runs, _, nodes = table.response.shape
    return TableResponse(
        table,
        space.layout,
        np.array([space.place(name) for name in RESCALING]),
        np.empty((len(space.owners), WIDTH)),
        np.full((len(space.owners), 7), np.nan),
        np.empty((len(space.owners), len(table.time))),
        np.full(nodes + 1, np.nan),
        np.empty((2, nodes)),
        np.empty((runs, nodes)),
        np.empty(len(table.time)),
    )


@allocation_free
def _add_releases(
    own: TableResponse, first: int, end: int, flow: float, speed: float, decay: float
) -> None:
    """Add releases that share a place and a half-life, and that adjoin in time."""
    releases, last = own.releases, own.last[first]
    water = releases[first, WATER_RATE] * releases[first, CONCENTRATION]
    if releases[first, MASS_RATE] + water == 0:
        return
    changed = remember(last, 0, releases[first, X]) | remember(last, 1, releases[first, Y])
    changed |= remember(last, 2, releases[first, START]) | remember(last, 3, releases[end - 1, END])
    changed |= remember(last, 4, releases[first, HALF_LIFE])
    if changed | remember(last, 5, speed) | remember(last, 6, decay):
        _fill_unit_responses(own, first, end, speed, decay)
    for release in range(first, end):
        rate = (releases[release, MASS_RATE] + water) / flow
        for sample in range(len(own.predicted)):
            own.predicted[sample] += rate * own.unit[release, sample]


@allocation_free
def _fill_unit_responses(
    own: TableResponse, first: int, end: int, speed: float, decay: float
) -> None:
    """Find the samples for a unit rate in each of these releases."""
    table, releases = own.table, own.releases
    corners = _corners(table, releases[first])
    fading = LN_2 / releases[first, HALF_LIFE]
    on_curves = decay > 0 or fading > 0
    if on_curves:
        _fill_curves(own, corners, decay)
    if fading:
        _fade_curves(own, fading / speed)
    pace, last = table.pace[0] * np.sqrt(speed), table.response.shape[2] - 3.000001
    for edge in range(first, end + 1):
        switch = releases[edge, START] if edge < end else releases[end - 1, END]
        left = 1.0
        if edge > first and fading:
            left = np.exp(-fading * (switch - releases[edge - 1, START]))
        for sample in range(len(table.time)):
            lag, step = table.time[sample] - switch, 0.0
            if lag > 0:
                place = min(np.sqrt(lag) * pace, last)
                run, node = np.uint64(table.well[sample]), np.uint64(place)
                for weight in _cubic_weights(place - node):
                    held = own.curves[run, node] if on_curves else _at(table, run, corners, node)
                    step += weight * held
                    node += np.uint64(1)
            if edge < end:
                own.unit[edge, sample] = step
            if edge > first:
                own.unit[edge - 1, sample] -= left * step


@allocation_free
def _fill_curves(own: TableResponse, corners: Corners, decay: float) -> None:
    """Integrate by parts: exp(-k u) G0(u) is exact, and k exp(-k u) G0(u) is summed by cubics."""
    table, survival, nodes = own.table, own.survival, own.curves.shape[1]
    rate = decay / table.pace[0] ** 2
    if remember(survival, nodes, rate):
        for node in range(nodes):
            survival[node] = np.exp(-rate * (node - 1) ** 2)
    for run in range(len(own.curves)):
        curve = own.curves[run]
        for node in range(nodes):
            curve[node] = survival[node] * _at(table, np.uint64(run), corners, np.uint64(node))
        earlier, before, here, decayed = -curve[0], 0.0, curve[2], 0.0
        for node in range(2, nodes):
            after = node * curve[min(node + 1, nodes - 1)]
            decayed += 2 * rate * (13 * (before + here) - earlier - after) / 24
            earlier, before, here = before, here, after
            curve[node] += decayed
        curve[0] = curve[2]


@allocation_free
def _fade_curves(own: TableResponse, fading: float) -> None:
    """Turn each G into E, taking G as straight between its nodes."""
    kept, gained, nodes = own.fading[0], own.fading[1], own.curves.shape[1]
    for node in range(2, nodes):
        lost = fading * (2 * node - 3) / own.table.pace[0] ** 2
        kept[node], gained[node] = np.exp(-lost), -np.expm1(-lost) / lost
    for run in range(len(own.curves)):
        curve = own.curves[run]
        before = curve[1]
        for node in range(2, nodes):
            rise, before = curve[node] - before, curve[node]
            curve[node] = kept[node] * curve[node - 1] + gained[node] * rise
        curve[0] = curve[2]


@allocation_free
def _at(table: ResponseTable, run: np.uint64, corners: Corners, node: np.uint64) -> float:
    (a, share_a), (b, share_b), (c, share_c), (d, share_d) = corners
    response = table.response
    return (
        share_a * response[run, a, node]
        + share_b * response[run, b, node]
        + share_c * response[run, c, node]
        + share_d * response[run, d, node]
    )


@allocation_free
def _corners(table: ResponseTable, release: np.ndarray) -> Corners:
    slot = table.slot[int(release[PLACEMENT])]
    column, row = in_cells(table.frame, release[X], release[Y])
    a, share_a = _stored(slot, column, row, 0)
    b, share_b = _stored(slot, column, row, 1)
    c, share_c = _stored(slot, column, row, 2)
    d, share_d = _stored(slot, column, row, 3)
    total = max(share_a + share_b + share_c + share_d, 1e-12)
    return (a, share_a / total), (b, share_b / total), (c, share_c / total), (d, share_d / total)


@allocation_free
def _stored(slot: np.ndarray, column: float, row: float, which: int) -> tuple[np.uint64, float]:
    cell, weight = corner(column, row, which, slot.shape[1], slot.shape[0])
    place = slot.flat[cell]
    return np.uint64(max(place, 0)), weight * (place >= 0)


@allocation_free
def _cubic_weights(t: float) -> tuple[float, float, float, float]:
    """Give Lagrange's weights for the nodes at -1, 0, 1 and 2."""
    outer, inner = t * (t - 1) / 6, (t + 1) * (t - 2) / 2
    return outer * (2 - t), inner * (t - 1), -inner * t, outer * (t + 1)
