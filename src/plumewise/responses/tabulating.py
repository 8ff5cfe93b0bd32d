"""Making a response table on the built-in engine, by one backward run a well."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from plumewise import limits
from plumewise.engines.builtin.engine import step_responses
from plumewise.engines.mesh import Mesh
from plumewise.engines.model import Model
from plumewise.errors import PlumewiseError
from plumewise.progress import Progress
from plumewise.responses.reach import Reach
from plumewise.responses.table import ResponseTable
from plumewise.site.grid import Grid
from plumewise.site.releases import PLACEMENT
from plumewise.site.samples import Sampling

FIRST_LAG_COUNT, LAST_LAG_COUNT = 128, 8192
# For a table with every other lag left out; the whole one is about 16 times closer.
HALF_TABLE_TOLERANCE = 1e-3
STEADY_TOLERANCE = 1e-5  # of a response's peak: what it may still gain past the table's end


def build_table(model: Model, reach: Reach, sampling: Sampling) -> ResponseTable:
    aquifer = model.aquifer
    uniform_k = model.k[aquifer.active & ~aquifer.hydraulics.fixed][0]
    medium = reach.medium(aquifer, uniform_k)
    model = replace(model, mesh=replace(model.mesh, aquifer=reach.tabulated(aquifer)))
    longest = reach.longest_lag(medium, sampling)
    slot, shares = source_places(model.mesh, reach.spans)
    count = FIRST_LAG_COUNT
    response = _tabulate(model, sampling, shares, table_lags(longest, count)[0])
    if response is None:
        longest = _lag_to_steady(model, sampling, shares, longest)
    while response is None:
        count *= 2
        response = _tabulate(model, sampling, shares, table_lags(longest, count)[0])
    pace, time = table_lags(longest, count)[1], sampling.time.astype(float)
    return ResponseTable(response, slot, aquifer.grid.frame, pace, sampling.well, time, medium)


def table_lags(longest: float, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the lags of a table, and its pace."""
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


def _lag_to_steady(
    model: Model, sampling: Sampling, shares: sparse.csr_array, longest: float
) -> float:
    """Find the lag past which no response changes, as in an aquifer that flushes in weeks."""
    lags, cells = longest * 2.0 ** np.arange(-20, 0.1, 0.5), np.unique(shares.indices)
    changing = np.zeros(len(lags), bool)
    for seen in step_responses(model, sampling.places, cells, lags):
        seen = (shares[:, cells] @ seen.T).T
        changing |= (np.abs(seen - seen[-1]) > _tolerance(model, seen, STEADY_TOLERANCE)).any(
            axis=1
        )
    return float(lags[np.flatnonzero(changing).max(initial=0) + 1])


def _tabulate(
    model: Model, sampling: Sampling, shares: sparse.csr_array, lags: np.ndarray
) -> np.ndarray | None:
    """Give the responses as (well, stored place, node), or None if the lags are too few."""
    count = len(lags) - 2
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
        error = np.abs(between - seen[4::2][: len(between)])
        if (error > _tolerance(model, seen, HALF_TABLE_TOLERANCE)).any():
            return None
        response[well] = seen.T
    return response


def _tolerance(model: Model, seen: np.ndarray, share: float) -> np.ndarray:
    """Allow each stored place a share of its peak. `seen` is one well's (lag, stored place).

    A well that no plume reaches holds rounding noise, which no table could follow. That is judged
    against the concentration of a unit rate in the water that passes a typical cell.
    """
    aquifer, sizes = model.aquifer, np.abs(seen)
    fall = np.ptp(aquifer.hydraulics.periods[0].levels()) or aquifer.saturated_thickness()
    passing = np.median(model.k) * aquifer.saturated_thickness() * fall / max(aquifer.grid.shape)
    return share * np.maximum(sizes.max(axis=0), 1e-2 * sizes.max()) + 1e-7 / passing
