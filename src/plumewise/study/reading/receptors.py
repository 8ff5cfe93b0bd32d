"""The forecast's receptors."""

from pathlib import Path

import numpy as np

from plumewise.errors import StudyError, at
from plumewise.study.aquifer import Aquifer
from plumewise.study.modflow.cells import AT_WATER_TABLE
from plumewise.study.reading import gis
from plumewise.study.reading.depths import depth_fault, written_depth
from plumewise.study.receptor import Receptor
from plumewise.study.schema.study import ForecastSection

LEAST_INSIDE = 0.98


def read_receptors(
    forecast: ForecastSection | None, aquifer: Aquifer, folder: Path
) -> dict[str, Receptor]:
    grid, receptors = aquifer.grid, {}
    for name, section in forecast.receptors.items() if forecast else ():
        with at("forecast", "receptors", name):
            places = np.array([section.point], float)
            if section.line:
                lines = gis.read_lines(section.line, folder, grid.crs)
                places, _, lengths = gis.along(lines, grid, min(grid.dx, grid.dy) / 2)
                share = lengths[aquifer.holds(*places.T)].sum() / sum(line.length for line in lines)
                if share < LEAST_INSIDE and not section.clip:
                    raise StudyError(
                        f"{1 - share:.0%} of this line lies outside the aquifer, where no plume is "
                        "seen: extend the aquifer, or add `clip: true` if that part cannot matter"
                    )
            if not (inside := aquifer.holds(*places.T)).any():
                raise StudyError(aquifer.outside(f"receptor {name}", *places[0]))
            points = _in_depth(places[inside], written_depth(section, aquifer), aquifer)
        threshold = section.threshold or (forecast and forecast.threshold) or None
        receptors[name] = Receptor(points, threshold)
    return receptors


def _in_depth(places: np.ndarray, depth: tuple[float, ...], aquifer: Aquifer) -> np.ndarray:
    """With no layer and no screen, a receptor lies in every layer, and the worst counts."""
    if aquifer.model is None:
        return places
    every = [(layer + 1, np.nan, np.nan) for layer in range(aquifer.model.cells.layers)]
    points = np.array(
        [
            (*place, *each)
            for place in places
            for each in (every if depth is AT_WATER_TABLE else [depth])
        ]
    )
    faults = [depth_fault(point, aquifer) for point in points]
    if all(faults):
        raise StudyError(str(faults[0]))
    return points[[not fault for fault in faults]]
