"""Response tables: c = rate (G(x, y, t - start) - G(x, y, t - end)), summed over sources.

G is each well's response to a unit mass rate switched on in a cell. It is tabulated at lags
that grow as squares, since it changes fastest early, and interpolated by cubics.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from plumewise import limits
from plumewise.compiled import compiled, method
from plumewise.engines.builtin.engine import step_responses
from plumewise.engines.mesh import Mesh, corner, in_cells
from plumewise.engines.model import Model
from plumewise.errors import PlumewiseError
from plumewise.progress import Progress
from plumewise.site.grid import Grid
from plumewise.site.releases import (
    CONCENTRATION,
    END,
    MASS_RATE,
    PLACEMENT,
    START,
    WATER_RATE,
    WIDTH,
    X,
    Y,
)
from plumewise.site.samples import Sampling

FIRST_LAG_COUNT, LAST_LAG_COUNT = 128, 8192
# For a table with every other lag left out; the whole one is about 16 times closer.
HALF_TABLE_TOLERANCE = 1e-3


class ResponseTable(NamedTuple):
    response: (
        np.ndarray
    )  # (backward run, stored place, node); node n holds the lag (n - 1)^2 / pace^2
    slot: np.ndarray  # (placement, row, column): where a source centred there is stored, or -1
    frame: np.ndarray  # of the grid
    pace: np.ndarray  # one number
    well: np.ndarray  # each sample's backward run
    time: np.ndarray
    predicted: np.ndarray

    @property
    def error(self) -> np.ndarray:
        return np.zeros((len(self.time), 2))

    @method
    def predict(self, values: np.ndarray) -> None:
        frame, (ny, nx) = self.frame, self.slot.shape[1:]
        for sample in range(len(self.predicted)):
            self.predicted[sample] = 0.0
        for release in range(len(values) // WIDTH):  # Too few companions follow to make one.
            at = release * WIDTH
            column, row = in_cells(frame, values[at + X], values[at + Y])
            slot = self.slot[int(values[at + PLACEMENT])]
            a, share_a = _stored(slot, corner(column, row, 0, nx, ny))
            b, share_b = _stored(slot, corner(column, row, 1, nx, ny))
            c, share_c = _stored(slot, corner(column, row, 2, nx, ny))
            d, share_d = _stored(slot, corner(column, row, 3, nx, ny))
            rate = values[at + WATER_RATE] * values[at + CONCENTRATION]
            rate = (rate + values[at + MASS_RATE]) / max(
                share_a + share_b + share_c + share_d, 1e-12
            )
            if rate == 0:
                continue
            for key, signed_rate in ((START, rate), (END, -rate)):
                for sample in range(len(self.predicted)):
                    lag = self.time[sample] - values[at + key]
                    if lag <= 0:
                        continue
                    place = min(np.sqrt(lag) * self.pace[0], self.response.shape[2] - 3.000001)
                    well, node, total = np.uint64(self.well[sample]), np.uint64(place), 0.0
                    for weight in _cubic_weights(place - node):
                        total += weight * (
                            share_a * self.response[well, a, node]
                            + share_b * self.response[well, b, node]
                            + share_c * self.response[well, c, node]
                            + share_d * self.response[well, d, node]
                        )
                        node += np.uint64(1)
                    self.predicted[sample] += signed_rate * total
        for sample in range(len(self.predicted)):
            self.predicted[sample] = max(self.predicted[sample], 0.0)


@compiled
def _stored(slot: np.ndarray, cell_and_weight: tuple[int, float]) -> tuple[np.uint64, float]:
    cell, weight = cell_and_weight
    place = slot.flat[cell]
    return np.uint64(max(place, 0)), weight * (place >= 0)


@compiled
def _cubic_weights(t: float) -> tuple[float, float, float, float]:
    """Lagrange weights of the nodes at -1, 0, 1 and 2."""
    outer, inner = t * (t - 1) / 6, (t + 1) * (t - 2) / 2
    return outer * (2 - t), inner * (t - 1), -inner * t, outer * (t + 1)


def build_table(model: Model, spans: np.ndarray, sampling: Sampling) -> ResponseTable:
    """One backward run a well. `spans` is (source, key, lowest and highest)."""
    grid = model.aquifer.grid
    slot, shares = source_places(model.mesh, spans)
    count = FIRST_LAG_COUNT
    while (
        response := _tabulate(model, sampling, shares, table_lags(spans, sampling, count)[0])
    ) is None:
        count *= 2
    time, pace = sampling.time.astype(float), table_lags(spans, sampling, count)[1]
    return ResponseTable(response, slot, grid.frame, pace, sampling.well, time, 0 * time)


def table_lags(spans: np.ndarray, sampling: Sampling, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The lags, and the table's pace."""
    longest = sampling.time.max() - spans[:, START, 0].min()
    return longest * (np.arange(count + 2) / count) ** 2, np.array([count / np.sqrt(longest)])


def source_places(mesh: Mesh, spans: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
    """The table's slots, and each stored place's shares of the mesh's cells."""
    aquifer, grid, rows = mesh.aquifer, mesh.aquifer.grid, list[sparse.csr_array]()
    slot = np.full((len(aquifer.placements), grid.size), -1, np.int32)
    for number, placement in enumerate(aquifer.placements):
        boxes = spans[spans[:, PLACEMENT, 0] == number, :2]
        cells = np.flatnonzero(reachable(grid, boxes) & aquifer.active)
        first = sum(each.shape[0] for each in rows)
        slot[number, cells] = first + np.arange(len(cells))
        if len(placement.offsets) == 1:
            rows.append(sparse.eye_array(grid.size, format="csr")[mesh.stand_in[cells]])
            continue
        places = grid.centres()[cells]
        if not np.ptp(boxes, axis=(0, 2)).any():  # It cannot move, so one place is exact.
            places, slot[number, cells] = boxes[:1, :, 0], first
        rows += [sparse.csr_array(mesh.footprint(place, placement)[None]) for place in places]
    return slot.reshape(-1, *grid.shape), sparse.vstack(rows, "csr")


def reachable(grid: Grid, boxes: np.ndarray) -> np.ndarray:
    """Cells that a point in one of these (box, x or y, lowest and highest) can give weight to."""
    reach = np.ptp(grid.on_map([-1, 1, 1, -1], [-1, -1, 1, 1]), axis=0) / 2
    apart = np.abs(grid.centres()[:, None] - boxes.mean(axis=2))
    return (apart < np.ptp(boxes, axis=2) / 2 + reach).all(axis=2).any(axis=1)


def _tabulate(
    model: Model, sampling: Sampling, shares: sparse.csr_array, lags: np.ndarray
) -> np.ndarray | None:
    """None if the lags are too few."""
    count, longest = len(lags) - 2, lags[-2]
    shape, cells = (len(sampling.wells), shares.shape[0], count + 3), np.unique(shares.indices)
    if np.prod(shape) > limits.TABLE_VALUES or count > LAST_LAG_COUNT:
        raise PlumewiseError(
            f"a response table of {shape[0]} wells, {shape[1]:,} cells and {count} lags is past "
            "the limit: narrow the priors of the sources' x, y and start, or use larger cells"
        )
    response, progress = np.empty(shape, np.float32), Progress("backward runs")
    runs = step_responses(model, sampling.places, cells, lags)
    for well, seen in enumerate(runs):
        progress.update(well, shape[0])
        seen = (shares[:, cells] @ seen.T).T
        seen = np.vstack([seen[1], seen])  # G is even in the root of the lag.
        even = seen[1::2]
        between = (9 * (even[1:-2] + even[2:-1]) - even[:-3] - even[3:]) / 16
        peaks = np.maximum(np.abs(seen).max(axis=0), 1e-2 * np.abs(seen).max())
        error = np.abs(between - seen[4::2][: len(between)])
        # A well that no plume reaches holds rounding noise, which no table could follow.
        if (error > HALF_TABLE_TOLERANCE * peaks + 1e-9 * _scale(model, longest)).any():
            return None
        response[well] = seen.T
    return response


def _scale(model: Model, duration: float) -> float:
    """The concentration that a unit rate would build up in one closed cell."""
    aquifer = model.aquifer
    volume = (aquifer.top - aquifer.bottom) * aquifer.grid.dx * aquifer.grid.dy
    return duration / (volume * aquifer.porosity * aquifer.retardation)
