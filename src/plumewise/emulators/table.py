"""Response tables: c = rate (G(x, y, t - start) - G(x, y, t - end)), summed over sources.

G is each well's response to a unit mass rate switched on in a cell. It is tabulated at lags
that grow as squares, since it changes fastest early, and interpolated by cubics.
"""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import compiled, method
from plumewise.engines.builtin.engine import step_responses
from plumewise.engines.mesh import corner
from plumewise.engines.model import Model
from plumewise.errors import PlumewiseError
from plumewise.progress import Progress
from plumewise.study import limits
from plumewise.study.releases import CONCENTRATION, END, MASS_RATE, START, WATER_RATE, WIDTH, X, Y
from plumewise.study.samples import Sampling

FIRST_LAG_COUNT, LAST_LAG_COUNT = 128, 8192
# For a table with every other lag left out; the whole one is about 16 times closer.
HALF_TABLE_TOLERANCE = 1e-3


class ResponseTable(NamedTuple):
    response: np.ndarray  # (well, stored cell, node); node n holds the lag (n - 1)^2 / pace^2
    slot: np.ndarray  # (row, column): where a cell is stored; -1 if it is not
    frame: np.ndarray  # west, south, dx, dy, pace
    well: np.ndarray  # by sample
    time: np.ndarray
    predicted: np.ndarray

    @property
    def error(self) -> np.ndarray:
        return np.zeros((len(self.time), 2))

    @method
    def predict(self, values: np.ndarray) -> None:
        frame, (ny, nx) = self.frame, self.slot.shape
        for sample in range(len(self.predicted)):
            self.predicted[sample] = 0.0
        for at in range(0, len(values), WIDTH):
            column = (values[at + X] - frame[0]) / frame[2]
            row = (values[at + Y] - frame[1]) / frame[3]
            a, share_a = _stored(self.slot, corner(column, row, 0, nx, ny))
            b, share_b = _stored(self.slot, corner(column, row, 1, nx, ny))
            c, share_c = _stored(self.slot, corner(column, row, 2, nx, ny))
            d, share_d = _stored(self.slot, corner(column, row, 3, nx, ny))
            rate = values[at + WATER_RATE] * values[at + CONCENTRATION]
            rate = (rate + values[at + MASS_RATE]) / (share_a + share_b + share_c + share_d)
            if rate == 0:
                continue
            for key, signed_rate in ((START, rate), (END, -rate)):
                for sample in range(len(self.predicted)):
                    lag = self.time[sample] - values[at + key]
                    if lag <= 0:
                        continue
                    place = min(np.sqrt(lag) * frame[4], self.response.shape[2] - 3.000001)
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
    cells = np.flatnonzero(_reachable(model, spans))
    longest = sampling.time.max() - spans[:, START, 0].min()
    count = FIRST_LAG_COUNT
    while (response := _tabulate(model, sampling, cells, longest, count)) is None:
        count *= 2
    slot = np.full(grid.size, -1, np.int32)
    slot[cells] = np.arange(len(cells))
    frame = np.array([grid.west, grid.south, grid.dx, grid.dy, count / np.sqrt(longest)])
    time = sampling.time.astype(float)
    return ResponseTable(response, slot.reshape(grid.shape), frame, sampling.well, time, 0 * time)


def _reachable(model: Model, spans: np.ndarray) -> np.ndarray:
    """Cells that a source can give weight to."""
    grid = model.aquifer.grid
    reachable = np.zeros(grid.shape, bool)
    for (west, east), (south, north) in spans[:, :2]:
        columns = (west - grid.dx < grid.x) & (grid.x < east + grid.dx)
        rows = (south - grid.dy < grid.y) & (grid.y < north + grid.dy)
        reachable[np.ix_(rows, columns)] = True
    return reachable.ravel() & model.aquifer.active


def _tabulate(
    model: Model, sampling: Sampling, cells: np.ndarray, longest: float, count: int
) -> np.ndarray | None:
    """None if `count` lags are too few."""
    shape = (len(sampling.wells), len(cells), count + 3)
    if np.prod(shape) > limits.TABLE_VALUES or count > LAST_LAG_COUNT:
        raise PlumewiseError(
            f"a response table of {shape[0]} wells, {shape[1]:,} cells and {count} lags is past "
            "the limit: narrow the priors of the sources' x, y and start, or use larger cells"
        )
    lags = longest * (np.arange(count + 2) / count) ** 2
    response, progress = np.empty(shape, np.float32), Progress("backward runs")
    runs = step_responses(model, sampling.places, model.mesh.stand_in[cells], lags)
    for well, seen in enumerate(runs):
        progress.update(well, shape[0])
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
