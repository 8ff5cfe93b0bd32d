"""A response table from backward runs of the user's own model."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from plumewise.engines.own.simulator import OwnSimulator
from plumewise.responses.reach import Reach
from plumewise.responses.response import predict_all
from plumewise.responses.table import ResponseTable, table_response
from plumewise.responses.tabulating import FIRST_LAG_COUNT, reachable, table_lags
from plumewise.site.aquifer import Aquifer
from plumewise.site.grid import Grid, covering
from plumewise.site.releases import MASS_RATE, PLACEMENT
from plumewise.site.samples import Sampling
from plumewise.site.space import SiteSpace

MOST_NODES = 5000
TRIED_SOURCES = 200
# Of the highest sample. Sound backward runs stay within about a tenth, and are then corrected.
MOST_DISAGREEMENT = 0.5


def lattice(aquifer: Aquifer, spans: np.ndarray) -> tuple[Grid, np.ndarray]:
    """Give the grid on which sources are tabulated, and each placement's slots on it, or -1.

    Equal cells are their own lattice. For others it is half as wide as the smallest cell in reach.
    """
    grid, cells = aquifer.grid, aquifer.cells
    if grid.shape != cells.shape[1:]:
        near = cells.plan.under_raster[reachable(grid, spans[:, :2]) & aquifer.active]
        searched = np.ptp(spans[:, :2], axis=2).prod(axis=1).sum()
        size = float(np.sqrt(max(cells.plan.areas[near].min() / 4, searched / MOST_NODES)))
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
    simulator: OwnSimulator, reach: Reach, sampling: Sampling, visit: int
) -> np.ndarray:
    """Make one backward run, and give its response as (stored place, node)."""
    aquifer = simulator.aquifer
    grid, slot = lattice(aquifer, reach.spans)
    lags, _ = table_lags(reach.longest_lag(reach.medium(aquifer), sampling), FIRST_LAG_COUNT)
    simulator = replace(simulator, aquifer=reach.tabulated(aquifer))
    centres, (well, time) = grid.centres(), sampling.visits(simulator.own.steady)[0][visit]
    shares = sparse.vstack(
        [simulator.footprints(centres[own >= 0], n) for n, own in enumerate(slot)], "csr"
    )
    cells = np.unique(shares.indices)
    seen = (
        shares[:, cells] @ simulator.step_response(sampling.points[int(well)], time, cells, lags).T
    )
    return np.c_[seen[:, 1], seen].astype(np.float32)


def joined_table(
    aquifer: Aquifer, reach: Reach, sampling: Sampling, responses: list
) -> ResponseTable:
    grid, slot = lattice(aquifer, reach.spans)
    medium = reach.medium(aquifer)
    _, pace = table_lags(reach.longest_lag(medium, sampling), FIRST_LAG_COUNT)
    _, run = sampling.visits(aquifer.own.steady)
    slot, time = slot.reshape(-1, *grid.shape), sampling.time.astype(float)
    return ResponseTable(np.array(responses), slot, grid.frame, pace, run, time, medium)


def disagreement(
    simulator: OwnSimulator,
    table: ResponseTable,
    space: SiteSpace,
    sampling: Sampling,
    rng: np.random.Generator,
) -> str | None:
    """Run forward the sources that the wells should see best, and say if the table is far off."""
    draws = space.draw(simulator.aquifer, rng, TRIED_SOURCES)
    predicted = predict_all(table_response(table, space), space.at(draws))
    best = predicted.sum(axis=1).argmax()
    simulator, k = simulator.at(simulator.own.k, space.named(draws[best]))
    releases = space.releases(draws[best])
    forward = simulator.samples(k, releases, sampling)
    if simulator.own.has_sources:
        releases[:, MASS_RATE] = 0
        forward = forward - simulator.samples(k, releases, sampling)
    apart = np.abs(predicted[best] - forward).max()
    highest = max(predicted[best].max(), forward.max())
    if apart <= MOST_DISAGREEMENT * highest:
        return None
    return (
        f"backward runs differ from a forward one by {apart / highest:.0%} of the highest sample."
    )
