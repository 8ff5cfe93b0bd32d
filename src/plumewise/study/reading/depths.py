"""Where in a layered model a sample, a source or a receptor lies."""

import numpy as np

from plumewise.errors import StudyError
from plumewise.files.wells import Placed
from plumewise.site.aquifer import Aquifer
from plumewise.site.cells import AT_WATER_TABLE, LAYER, SCREEN_BOTTOM, SCREEN_TOP
from plumewise.study.schema.base import DepthKeys


def written_depth(section: DepthKeys, aquifer: Aquifer) -> tuple[float, float, float]:
    if section.layer is None and section.screen is None:
        return AT_WATER_TABLE
    if aquifer.model is None:
        raise StudyError("this aquifer has one layer: remove `layer` and `screen`")
    top, bottom = sorted(section.screen or (np.nan, np.nan), reverse=True)
    return float(section.layer or 0), top, bottom


def table_points(placed: Placed, aquifer: Aquifer) -> np.ndarray:
    """Give each row's point: its x and y, and in a layered model its layer and screen."""
    if aquifer.model is None:
        return placed.places
    points = np.c_[placed.places, placed.depths]
    for row in np.unique(np.nan_to_num(points), axis=0, return_index=True)[1]:
        if not points[row, LAYER] and np.isnan(points[row, SCREEN_TOP:]).any():
            if aquifer.own.cells.layers > 1:
                raise placed.table.fault(
                    row,
                    "the model has several layers: give a `layer`, counted from 1, or `screen_top` "
                    "and `screen_bottom` as elevations, here or in the table of wells",
                )
        elif fault := depth_fault(points[row], aquifer):
            raise placed.table.fault(row, fault)
    return points


def depth_fault(point: np.ndarray, aquifer: Aquifer) -> str | None:
    cells, layer = aquifer.own.cells, point[LAYER]
    column = aquifer.cells.column_at(*point[:2])
    if layer % 1 or not 0 <= layer <= cells.layers:
        return f"there is no layer {layer:g}: the model's are 1 to {cells.layers}"
    if layer and not cells.active[int(layer) - 1, column]:
        return (
            f"layer {layer:g} is inactive at ({point[0]:.10g}, {point[1]:.10g}): correct the layer"
        )
    top, bottom = cells.top[:, column], cells.bottom[:, column]
    crossed = (
        cells.active[:, column] & (point[SCREEN_TOP] >= bottom) & (point[SCREEN_BOTTOM] <= top)
    )
    if not layer and np.isfinite(point[SCREEN_TOP]) and not crossed.any():
        return (
            f"the screen from {point[SCREEN_TOP]:g} to {point[SCREEN_BOTTOM]:g} misses the model, "
            f"which spans {top[0]:g} to {bottom[-1]:g} there: give elevations, not depths"
        )
    return None


def cells_of(points: np.ndarray, aquifer: Aquifer) -> np.ndarray:
    """The model's cell at each point's layer, or at the middle of its screen."""
    cells = aquifer.own.cells
    column = aquifer.cells.column_at(*points[:, :2].T)
    above = (cells.bottom[:-1, column] > points[:, SCREEN_TOP:].mean(axis=1)).sum(axis=0)
    return (
        np.where(points[:, LAYER] > 0, points[:, LAYER] - 1, above).astype(int) * cells.plan.size
        + column
    )
