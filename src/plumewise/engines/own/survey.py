"""What transport needs to know of a solved flow, over the study's times and in its units."""

from typing import NamedTuple

import numpy as np

from plumewise.engines.modflow import results
from plumewise.engines.modflow.results import SavedFlow
from plumewise.engines.steps import Mixing
from plumewise.site.modflow.model import OwnModel
from plumewise.site.modflow.solute import Medium

NEARLY_DRY = 0.01  # Water races through a cell with less saturation, and carries next to nothing.


class Survey(NamedTuple):
    """What a solved flow shows of each cell. A dry cell's head is its bottom."""

    head: np.ndarray  # at the study's end
    usual_head: np.ndarray
    lowest_head: np.ndarray
    saturation: np.ndarray  # the usual one
    # Means weighted by the flow itself, since a plume moves while the water does:
    throughflow: np.ndarray
    discharge: np.ndarray

    def mixing(self, model: OwnModel, medium: Medium) -> Mixing:
        cells = model.cells
        wet = (
            cells.volumes * self.saturation * (self.saturation > NEARLY_DRY * self.saturation.max())
        )
        areas = np.tile(cells.plan.areas, cells.layers)
        sides = np.sort([areas**0.5, np.where(wet > 0, wet / areas, areas**0.5)], axis=0)
        # The throughflow over the discharge is the area that the water crosses.
        length = np.clip(wet * self.discharge / self.throughflow.clip(1e-300), *sides)
        return Mixing(
            medium.capacity * wet,
            self.throughflow,
            np.where(self.throughflow > 0, length, sides[1]),
            medium.dispersivity,
            medium.diffusion,
            medium.decay,
        )


def heads_in(flow: SavedFlow, model: OwnModel, step: int) -> np.ndarray:
    head = flow.heads["values"][step].ravel()
    return np.where(np.abs(head) < results.HUGE, head * model.length, model.cells.bottom.ravel())


def durations(flow: SavedFlow, model: OwnModel) -> np.ndarray:
    """Give the share of the study's times that each saved step of the flow takes up."""
    edges = np.r_[-np.inf, model.start + model.time * flow.times[:-1], np.inf]
    shares = np.diff(edges.clip(*model.span)) / np.ptp(model.span)
    return np.where(shares > 1e-9, shares, 0)


def survey(flow: SavedFlow, model: OwnModel) -> Survey:
    cell, other = flow.faces
    shares = durations(flow, model)
    usual, saturation, weight, throughflow, discharge = np.zeros((5, flow.size))
    lowest = np.full(flow.size, np.inf)
    for step in np.flatnonzero(shares).tolist():
        head = heads_in(flow, model, step)
        lowest = np.minimum(lowest, head)
        usual += shares[step] * head
        saturation += shares[step] * flow.saturation(step)
        faces = np.abs(flow.term(step, results.FACES)) * (cell != other)
        passing = np.bincount(cell, faces, flow.size) / 2
        for record in (record for record in flow.budget[step] if record.is_boundary):
            passing += flow.summed(record.data, np.abs(record.data["flow"])) / 2
        speed = np.linalg.norm(flow.by_cell(step, results.DISCHARGE), axis=1)
        weight += shares[step] * passing
        throughflow += shares[step] * passing**2
        discharge += shares[step] * passing * speed
    weight = weight.clip(1e-300) * model.time
    return Survey(
        head,
        usual,
        lowest,
        saturation,
        throughflow * model.length**3 / weight,
        discharge * model.length / weight,
    )
