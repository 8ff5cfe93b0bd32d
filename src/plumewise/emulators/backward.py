"""A response table from backward runs of the user's own model."""

import numpy as np
from scipy import sparse

from plumewise.emulators.table import FIRST_LAG_COUNT, ResponseTable, reachable, table_lags
from plumewise.engines.own.simulator import OwnSimulator
from plumewise.study.aquifer import Aquifer
from plumewise.study.grid import Grid, covering
from plumewise.study.releases import PLACEMENT
from plumewise.study.samples import Sampling

MOST_NODES = 5000


def lattice(aquifer: Aquifer, spans: np.ndarray) -> tuple[Grid, np.ndarray]:
    """Where sources are tabulated: a grid, and each placement's slots on it, or -1.

    Equal cells are their own lattice. For others it is half as wide as the smallest cell in reach.
    """
    model = aquifer.own
    grid, cells = aquifer.grid, model.cells
    if grid.shape != cells.shape[1:]:
        near = model.under_grid[reachable(grid, spans[:, :2]) & aquifer.active]
        searched = np.ptp(spans[:, :2], axis=2).prod(axis=1).sum()
        size = float(np.sqrt(max(cells.areas[near].min() / 4, searched / MOST_NODES)))
        ends = spans[:, :2] + np.array([-size, size])
        corners = np.array([(x, y) for xs, ys in ends for x in xs for y in ys])
        grid = covering(corners, size, size, 0, None)
    wanted = np.array(
        [
            reachable(grid, spans[spans[:, PLACEMENT, 0] == n, :2])
            for n in range(len(aquifer.placements))
        ]
    )
    return grid, np.where(wanted, wanted.cumsum().reshape(wanted.shape) - 1, -1).astype(np.int32)


def backward_response(
    simulator: OwnSimulator, spans: np.ndarray, sampling: Sampling, visit: int
) -> np.ndarray:
    """(stored place, node) of one backward run."""
    simulator.check_wells_are_wet(sampling)
    grid, slot = lattice(simulator.aquifer, spans)
    centres, (well, time) = grid.centres(), sampling.visits(simulator.own.steady)[0][visit]
    shares = sparse.vstack(
        [simulator.footprints(centres[own >= 0], n) for n, own in enumerate(slot)], "csr"
    )
    cells, (lags, _) = np.unique(shares.indices), table_lags(spans, sampling, FIRST_LAG_COUNT)
    seen = (
        shares[:, cells] @ simulator.step_response(sampling.points[int(well)], time, cells, lags).T
    )
    return np.c_[seen[:, 1], seen].astype(np.float32)


def joined_table(
    aquifer: Aquifer, spans: np.ndarray, sampling: Sampling, responses: list
) -> ResponseTable:
    (grid, slot), time = lattice(aquifer, spans), sampling.time.astype(float)
    pace, run = (
        table_lags(spans, sampling, FIRST_LAG_COUNT)[1],
        sampling.visits(aquifer.own.steady)[1],
    )
    return ResponseTable(
        np.array(responses), slot.reshape(-1, *grid.shape), grid.frame, pace, run, time, 0 * time
    )
