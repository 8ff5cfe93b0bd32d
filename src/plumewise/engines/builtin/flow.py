"""Steady flow by finite volumes.

Over a flat base, Dupuit flow is linear in the discharge potential (Strack 1989): b h where the
aquifer is full and h^2 / 2 below a water table. So confined and unconfined flow are one solve.
Rivers and general heads are linear in the head, not the potential, and take a few Newton steps.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpbtrf, dpbtrs

from plumewise.compiled import compiled
from plumewise.engines.model import Model
from plumewise.errors import EngineError
from plumewise.site.aquifer import Aquifer
from plumewise.site.cells import flat_layer
from plumewise.site.hydraulics import Stresses

# A band solve costs the width squared a cell; past this width multigrid is faster.
WIDEST_BAND = 160
MOST_NEWTON_STEPS, HEAD_TOLERANCE = 50, 1e-8  # of the thickness


Solver = Callable[[np.ndarray], np.ndarray]


class Flow(NamedTuple):
    """Arrays are (row, column). A face's flow is stored with the cell west or south of it."""

    head: np.ndarray
    thickness: np.ndarray
    east: np.ndarray
    north: np.ndarray
    leaving: np.ndarray  # water that leaves the aquifer from each cell
    conductances: tuple[np.ndarray, np.ndarray]
    solve: Solver  # of the flow equations, for another right side


def solve_flow(model: Model, stresses: Stresses) -> Flow:
    aquifer, grid = model.aquifer, model.aquifer.grid
    added, pumped = (values.reshape(grid.shape) for values in model.water(stresses))
    active = aquifer.active.reshape(grid.shape)
    fixed = _potential(aquifer, stresses.fixed_head).reshape(grid.shape)
    # Solving for differences keeps small gradients exact.
    datum = float(_potential(aquifer, stresses.levels().min()))
    conductances = _conductances(model.k.reshape(grid.shape), active, grid.dy / grid.dx)
    system = _system(*conductances, active, fixed - datum, added - pumped)
    if len(stresses.exchanges):
        potential, solve, gained = _with_exchanges(aquifer, stresses.exchanges, datum, *system)
        cells = np.unravel_index(stresses.exchanges[:, 0].astype(int), grid.shape)
        np.add.at(pumped, cells, np.maximum(-gained, 0))
    else:
        solve = _solver(*system[:3])
        potential = solve(system[3])
    east, north = map(np.copy, conductances)
    leaving = _face_flows(potential, east, north, fixed, added, pumped)
    head, thickness = _head(aquifer, np.where(active, potential + datum, np.nan))
    return Flow(head, thickness, east, north, leaving, conductances, solve)


def full_aquifer_flow(model: Model, stresses: Stresses) -> Flow:
    """Steady flow at the typical thickness. It gives speeds closely enough, and cannot run dry."""
    aquifer = model.aquifer
    bottom = aquifer.cells.lowest
    top = bottom + aquifer.saturated_thickness()
    full = replace(aquifer, cells=flat_layer(aquifer.grid, aquifer.active, top, bottom, True))
    return solve_flow(replace(model, mesh=replace(model.mesh, aquifer=full)), stresses)


def _with_exchanges(
    aquifer: Aquifer, exchanges: np.ndarray, datum: float, *system: np.ndarray
) -> tuple[np.ndarray, Solver, np.ndarray]:
    """The potential, the solver of the last step, and the water that each exchange gives."""
    diagonal, to_east, to_north, right = system
    (cells, conductance, stage, bed), full = (
        exchanges.T,
        aquifer.cells.thickness,
    )
    cells, head = cells.astype(int), stage
    least = -np.inf if aquifer.cells.confined else 1e-6 * full**2

    def by_cell(values: np.ndarray) -> np.ndarray:
        return np.bincount(cells, values, right.size).reshape(right.shape)

    for _ in range(MOST_NEWTON_STEPS):
        thickness = (
            full if aquifer.cells.confined else np.minimum(head - aquifer.cells.lowest, full)
        )
        slope = conductance * (head >= bed) / thickness
        gained = conductance * (stage - np.maximum(head, bed))
        if not (slope.any() or aquifer.hydraulics.fixed.any()):
            raise EngineError("the rivers cannot supply the wells: pump less, or add a boundary")
        solve = _solver(diagonal + by_cell(slope), to_east, to_north)
        potential = solve(right + by_cell(gained + slope * (_potential(aquifer, head) - datum)))
        last, head = head, _head(aquifer, np.maximum(potential.flat[cells] + datum, least))[0]
        exact = aquifer.cells.confined and ((head >= bed) == (last >= bed)).all()
        if exact or np.abs(head - last).max() < HEAD_TOLERANCE * full:
            return potential, solve, conductance * (stage - np.maximum(head, bed))
    raise EngineError("the flow to the rivers and general heads did not converge: pump less")


def _solver(*matrix: np.ndarray) -> Solver:
    return (_band_solver if min(matrix[0].shape) <= WIDEST_BAND else _multigrid_solver)(*matrix)


def _potential(aquifer: Aquifer, head: np.ndarray) -> np.ndarray:
    full, height = aquifer.cells.thickness, head - aquifer.cells.lowest
    if aquifer.cells.confined:
        return full * height
    return np.where(height < full, height**2 / 2, full * (height - full / 2))


def _head(aquifer: Aquifer, potential: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    full = aquifer.cells.thickness
    if aquifer.cells.confined:
        return aquifer.cells.lowest + potential / full, np.full(potential.shape, full)
    if np.nanmin(potential) <= 0:
        x, y = aquifer.grid.centres()[np.nanargmin(potential)]
        raise EngineError(f"the aquifer runs dry near ({x:.10g}, {y:.10g}): pump less, or raise K")
    height = np.where(potential < full**2 / 2, np.sqrt(2 * potential), potential / full + full / 2)
    return aquifer.cells.lowest + height, np.fmin(height, full)


@compiled
def _conductances(
    k: np.ndarray, active: np.ndarray, aspect: float
) -> tuple[np.ndarray, np.ndarray]:
    ny, nx = k.shape
    east, north = np.zeros((ny, nx)), np.zeros((ny, nx))
    for j in range(ny):
        for i in range(nx):
            if active[j, i] and i + 1 < nx and active[j, i + 1]:
                east[j, i] = 2 * k[j, i] * k[j, i + 1] / (k[j, i] + k[j, i + 1]) * aspect
            if active[j, i] and j + 1 < ny and active[j + 1, i]:
                north[j, i] = 2 * k[j, i] * k[j + 1, i] / (k[j, i] + k[j + 1, i]) / aspect
    return east, north


@compiled
def _system(
    east: np.ndarray, north: np.ndarray, active: np.ndarray, fixed: np.ndarray, water: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The diagonal, the two off-diagonals and the right side. Known cells are identity rows."""
    ny, nx = east.shape
    diagonal, right = np.zeros((ny, nx)), water.copy()
    to_east, to_north = np.zeros((ny, nx)), np.zeros((ny, nx))
    for j in range(ny):
        for i in range(nx):
            for along in range(2):
                conductance = north[j, i] if along else east[j, i]
                if conductance == 0:
                    continue
                m, n = j + along, i + 1 - along
                diagonal[j, i] += conductance
                diagonal[m, n] += conductance
                if not np.isnan(fixed[m, n]):
                    right[j, i] += conductance * fixed[m, n]
                elif not np.isnan(fixed[j, i]):
                    right[m, n] += conductance * fixed[j, i]
                elif along:
                    to_north[j, i] = -conductance
                else:
                    to_east[j, i] = -conductance
            if not active[j, i]:
                diagonal[j, i], right[j, i] = 1.0, 0.0
            elif not np.isnan(fixed[j, i]):
                diagonal[j, i] += diagonal[j, i] == 0
                right[j, i] = diagonal[j, i] * fixed[j, i]
    return diagonal, to_east, to_north, right


def _band_solver(diagonal: np.ndarray, along: np.ndarray, across: np.ndarray) -> Solver:
    if diagonal.shape[1] > diagonal.shape[0]:
        turned = _band_solver(diagonal.T, across.T, along.T)
        return lambda right: np.ascontiguousarray(turned(right.T).T)
    band = np.zeros((diagonal.shape[1] + 1, diagonal.size), order="F")
    band[0], band[1] = diagonal.ravel(), along.ravel()
    band[-1] += across.ravel()
    factor, failed = dpbtrf(band, lower=True, overwrite_ab=True)
    if failed:
        raise EngineError("the flow equations cannot be solved: K spans too many powers of ten")
    return lambda right: dpbtrs(factor, right.ravel(), lower=True)[0].reshape(right.shape)


def _multigrid_solver(diagonal: np.ndarray, to_east: np.ndarray, to_north: np.ndarray) -> Solver:
    import pyamg  # Small grids are spared these imports.
    from scipy import sparse

    nx = diagonal.shape[1]
    east, north = to_east.ravel()[:-1], to_north.ravel()[:-nx]
    bands = [diagonal.ravel(), east, east, north, north]
    matrix = sparse.diags_array(bands, offsets=[0, 1, -1, nx, -nx], format="csr")
    levels = pyamg.ruge_stuben_solver(matrix, CF=("RS", {"second_pass": True}))

    def solve(right: np.ndarray) -> np.ndarray:
        solution, failed = levels.solve(right.ravel(), tol=1e-11, accel="cg", return_info=True)
        if failed:
            raise EngineError("the flow solver did not converge: K spans too many powers of ten")
        return solution.reshape(right.shape)

    return solve


@compiled
def _face_flows(
    potential: np.ndarray,
    east: np.ndarray,
    north: np.ndarray,
    fixed: np.ndarray,
    added: np.ndarray,
    pumped: np.ndarray,
) -> np.ndarray:
    """Turn the conductances into flows, in place, and return the water leaving each cell."""
    ny, nx = potential.shape
    leaving = pumped.copy()
    for j in range(ny):
        for i in range(nx):
            east[j, i] *= potential[j, i] - potential[j, min(i + 1, nx - 1)]
            north[j, i] *= potential[j, i] - potential[min(j + 1, ny - 1), i]
            if not np.isnan(fixed[j, i]):
                arriving = (east[j, i - 1] if i else 0.0) + (north[j - 1, i] if j else 0.0)
                leaving[j, i] = max(pumped[j, i], arriving + added[j, i] - east[j, i] - north[j, i])
    return leaving
