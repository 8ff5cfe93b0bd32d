"""The reverse of stencil.py: from a gradient by the rates to one by the face flows."""

import numpy as np

from plumewise.compiled import compiled
from plumewise.engines.builtin import stencil
from plumewise.engines.builtin.flow import Flow
from plumewise.engines.builtin.stencil import EAST, NORTH, SELF, Operator
from plumewise.site.aquifer import Aquifer


def face_gradients(
    aquifer: Aquifer, flow: Flow, operator: Operator, by_rates: np.ndarray
) -> np.ndarray:
    """Give the gradient by each face's flow, as (east or north, row, column)."""
    grid, width = aquifer.grid, operator.offsets[NORTH]
    inside = operator.padded(aquifer.active) > 0
    by_flux = by_rates * operator.padded(aquifer.active / operator.storage)
    flows = np.array([operator.padded(each.ravel()) for each in (flow.east, flow.north)])
    # What arrives at a boundary leaves there, with the cell's concentration.
    outlets = (aquifer.hydraulics.fixed | aquifer.hydraulics.exchanging) & (
        flow.leaving.ravel() > 0
    )
    by_arrival = -by_flux[SELF] * operator.padded(outlets)
    gradient = np.empty(flows.shape)
    _advect(by_flux, by_arrival, inside, flows[0], 1, EAST, gradient[0])
    _advect(by_flux, by_arrival, inside, flows[1], width, NORTH, gradient[1])
    lengths = np.array([grid.dx, grid.dy, aquifer.longitudinal, aquifer.transverse], float)
    _disperse(by_flux, inside, flows, width, lengths, gradient)
    return gradient[:, operator.place].reshape(2, *grid.shape)


@compiled
def _advect(
    by_flux: np.ndarray,
    by_arrival: np.ndarray,
    inside: np.ndarray,
    flows: np.ndarray,
    step: int,
    way: int,
    gradient: np.ndarray,
) -> None:
    for p in range(len(flows)):
        gradient[p] = 0.0
        if flows[p] == 0:
            continue
        up, down, ahead, behind = p, p + step, way, way + 1
        if flows[p] < 0:
            up, down, ahead, behind = down, up, behind, ahead
        far = -1 / 6 if inside[2 * up - down] else 0.0
        gradient[p] = np.sign(flows[p]) * (
            far * (by_flux[behind + stencil.EAST_2 - EAST, down] - by_flux[behind, up])
            + (2 / 3 - far) * (by_flux[behind, down] - by_flux[SELF, up])
            + (by_flux[SELF, down] - by_flux[ahead, up]) / 3
            + by_arrival[down]
            - by_arrival[up]
        )


@compiled
def _disperse(
    by_flux: np.ndarray,
    inside: np.ndarray,
    flows: np.ndarray,
    width: int,
    lengths: np.ndarray,
    gradient: np.ndarray,
) -> None:
    dx, dy, longitudinal, transverse = lengths[0], lengths[1], lengths[2], lengths[3]
    by_link = np.zeros((4, len(inside)))
    for link, way in enumerate((EAST, NORTH, stencil.NORTH_EAST, stencil.NORTH_WEST)):
        offset = stencil.ROWS[way] * width + stencil.COLUMNS[way]
        for p in range(len(inside) - offset):
            there = by_flux[way + 1, p + offset] - by_flux[SELF, p + offset]
            by_link[link, p] = by_flux[way, p] - by_flux[SELF, p] + there
    for p in range(len(inside)):
        if not inside[p]:
            continue
        for sx in (-1, 1):
            for sy in (-1, 1):
                face_x, face_y = p + min(sx, 0), p + min(sy, 0) * width
                qx, qy = flows[0, face_x] / dy, flows[1, face_y] / dx
                by_x = by_link[0, face_x] * inside[p + sx]
                by_y = by_link[1, face_y] * inside[p + sy * width]
                by_diagonal = by_link[3 if sx == sy else 2, p + sx if sy > 0 else p - width]
                # The quarter adds (xx qx^2 + xy qx qy + yy qy^2) / (4 |q|).
                xx = longitudinal * by_x * dy / dx + transverse * by_y * dx / dy
                yy = transverse * by_x * dy / dx + longitudinal * by_y * dx / dy
                xy = (longitudinal - transverse) * sx * sy * (by_x + by_y - by_diagonal)
                squared = qx * qx + qy * qy + 1e-300
                form, share = (
                    (xx * qx * qx + xy * qx * qy + yy * qy * qy) / squared,
                    0.25 / np.sqrt(squared),
                )
                gradient[0, face_x] += share * ((2 * xx - form) * qx + xy * qy) / dy
                gradient[1, face_y] += share * ((2 * yy - form) * qy + xy * qx) / dx
