"""Transport as a linear operator on a 13-point stencil: dc/dt = A c + load / storage.

Cells lie in one flat array with a margin of two, so that a neighbour is a fixed offset away.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from plumewise.compiled import compiled
from plumewise.engines.builtin.flow import Flow
from plumewise.site.aquifer import Aquifer

# Rows north and columns east. Entry 2n is the opposite of entry 2n - 1.
ROWS = np.array([0, 0, 0, 1, -1, 0, 0, 2, -2, 1, -1, 1, -1])
COLUMNS = np.array([0, 1, -1, 0, 0, 2, -2, 0, 0, 1, -1, -1, 1])
SELF, EAST, WEST, NORTH, SOUTH, EAST_2, WEST_2, NORTH_2, SOUTH_2 = range(9)
NORTH_EAST, SOUTH_WEST, NORTH_WEST, SOUTH_EAST = range(9, 13)
MARGIN = 2

# A tuple, whose length the compiler knows, so that it unrolls and vectorises a product.
Offsets = tuple[int, ...]


class Operator(NamedTuple):
    rates: np.ndarray  # (neighbour, place in the flat array)
    offsets: Offsets
    place: np.ndarray  # by cell
    storage: np.ndarray  # mass per concentration, by cell
    residence_time: float  # of the solute: all storage over all loss

    @property
    def fastest_rate(self) -> float:
        """The largest share of its mass that any cell passes on in a unit of time."""
        return float(-self.rates[SELF].min())

    def matrix(self) -> sparse.csc_array:
        """Give the operator as a sparse matrix over the flat array."""
        size, offsets = self.rates.shape[1], [-offset for offset in self.offsets]
        # On a grid of few columns two offsets may be equal, which `dia_array` does not take.
        bands = (sparse.dia_array(band, (size, size)) for band in zip(self.rates, offsets))
        return sum(band.T.tocsc() for band in bands)

    def add_products(self, by_rates: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
        """Add the gradient of `left @ A @ right` by A's bands."""
        add_products(by_rates, self.offsets, left, right)

    def transposed(self) -> Operator:
        return self._replace(rates=_transpose(self.rates, self.offsets))

    def padded(self, by_cell: np.ndarray) -> np.ndarray:
        values = np.zeros(self.rates.shape[1])
        values[self.place] = by_cell
        return values


def transport_operator(aquifer: Aquifer, flow: Flow, held: np.ndarray | None = None) -> Operator:
    """`held` cells keep their concentration."""
    grid = aquifer.grid
    held = np.zeros(grid.size, bool) if held is None else held
    storage = flow.thickness * (aquifer.porosity * aquifer.retardation * grid.dx * grid.dy)
    loss = flow.leaving + aquifer.decay * storage
    rates, place = _assemble(
        aquifer.active.reshape(grid.shape),
        held.reshape(grid.shape),
        flow.east,
        flow.north,
        loss,
        storage,
        np.array([grid.dx, grid.dy, aquifer.longitudinal, aquifer.transverse], float),
    )
    offsets = tuple((ROWS * (grid.nx + MARGIN) + COLUMNS).tolist())
    stored, lost = storage.ravel() @ aquifer.active, loss.ravel() @ aquifer.active
    return Operator(rates, offsets, place, storage.ravel(), stored / lost if lost else np.inf)


@compiled
def add_products(
    by_rates: np.ndarray, offsets: Offsets, left: np.ndarray, right: np.ndarray
) -> None:
    first, last = np.uint64(max(offsets)), np.uint64(len(left) - max(offsets))
    for n in range(len(offsets)):
        offset, row = np.uint64(offsets[n]), by_rates[n]
        for p in range(first, last):
            row[p] += left[p] * right[p + offset]


@compiled
def _transpose(rates: np.ndarray, offsets: Offsets) -> np.ndarray:
    turned = np.zeros_like(rates)
    for k in range(len(offsets)):
        opposite, offset = k + 1 if k % 2 else max(k - 1, 0), offsets[k]
        for p in range(max(0, -offset), rates.shape[1] - max(0, offset)):
            turned[k, p] = rates[opposite, p + offset]
    return turned


@compiled
def _assemble(
    active: np.ndarray,
    held: np.ndarray,
    east: np.ndarray,
    north: np.ndarray,
    loss: np.ndarray,
    storage: np.ndarray,
    lengths: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    ny, nx = active.shape
    width = nx + MARGIN
    size = (ny + 2 * MARGIN) * width
    rates, place = np.zeros((len(ROWS), size)), np.empty(ny * nx, np.int64)
    inside, per_storage = np.zeros(size, np.bool_), np.zeros(size)
    to_east, to_north, free = np.zeros(size), np.zeros(size), np.zeros(size, np.bool_)
    for j in range(ny):
        for i in range(nx):
            p = place[j * nx + i] = (j + MARGIN) * width + i
            if active[j, i]:
                inside[p], per_storage[p], rates[SELF, p] = True, 1 / storage[j, i], -loss[j, i]
                to_east[p], to_north[p], free[p] = east[j, i], north[j, i], not held[j, i]
    _advect(rates, inside, free, to_east, 1, EAST)
    _advect(rates, inside, free, to_north, width, NORTH)
    _disperse(rates, inside, to_east, to_north, width, lengths)
    for k in range(len(ROWS)):
        for p in range(size):
            rates[k, p] *= per_storage[p] * free[p]
    return rates, place


@compiled
def _advect(
    rates: np.ndarray, inside: np.ndarray, free: np.ndarray, flows: np.ndarray, step: int, way: int
) -> None:
    """A face carries -1/6, 5/6 and 1/3 of the far upstream, upstream and downstream cells."""
    for p in range(len(flows)):
        if flows[p] == 0:
            continue
        flow = abs(flows[p])
        up, down, ahead, behind = p, p + step, way, way + 1
        if flows[p] < 0:
            up, down, ahead, behind = down, up, behind, ahead
        # The plume has a kink at a held cell, which the far cell would turn into an overshoot.
        far = -flow / 6 if inside[2 * up - down] and free[up] else 0.0
        near = 2 * flow / 3 - far
        rates[behind, up] -= far
        rates[SELF, up] -= near
        rates[ahead, up] -= flow / 3
        rates[behind + EAST_2 - EAST, down] += far
        rates[behind, down] += near
        rates[SELF, down] += flow / 3


@compiled
def _disperse(
    rates: np.ndarray,
    inside: np.ndarray,
    to_east: np.ndarray,
    to_north: np.ndarray,
    width: int,
    lengths: np.ndarray,
) -> None:
    """Sum grad(c) . D grad(c) over the quarters of each cell, each with its own two faces.

    Every quarter's form is non-negative, so dispersion damps on any flow field. In uniform
    flow this is the usual nine-point stencil.
    """
    dx, dy, longitudinal, transverse = lengths[0], lengths[1], lengths[2], lengths[3]
    links = np.zeros((4, len(inside)))  # to the east, north, north-east and north-west
    for p in range(len(inside)):
        if not inside[p]:
            continue
        for sx in (-1, 1):
            for sy in (-1, 1):
                face_x, face_y = p + min(sx, 0), p + min(sy, 0) * width
                qx, qy = to_east[face_x] / dy, to_north[face_y] / dx
                share = 1 / (4 * np.sqrt(qx * qx + qy * qy) + 1e-300)
                cross = share * (longitudinal - transverse) * qx * qy * sx * sy
                if inside[p + sx]:
                    along_x = longitudinal * qx * qx + transverse * qy * qy
                    links[0, face_x] += share * along_x * dy / dx + cross
                if inside[p + sy * width]:
                    along_y = longitudinal * qy * qy + transverse * qx * qx
                    links[1, face_y] += share * along_y * dx / dy + cross
                links[3 if sx == sy else 2, p + sx if sy > 0 else p - width] -= cross
    for link, way in enumerate((EAST, NORTH, NORTH_EAST, NORTH_WEST)):
        offset = ROWS[way] * width + COLUMNS[way]
        for p in range(len(inside) - offset):
            rates[way, p] += links[link, p]
            rates[SELF, p] -= links[link, p]
            rates[way + 1, p + offset] += links[link, p]
            rates[SELF, p + offset] -= links[link, p]
