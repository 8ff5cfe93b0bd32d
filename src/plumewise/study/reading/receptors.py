"""The forecast's receptors."""

from pathlib import Path

import numpy as np
import shapely

from plumewise.errors import StudyError, at
from plumewise.files import gis
from plumewise.site.aquifer import Aquifer
from plumewise.site.cells import AT_WATER_TABLE
from plumewise.site.modflow.wells import well_points
from plumewise.site.receptor import Receptor
from plumewise.site.space import SiteSpace
from plumewise.study.reading.depths import depth_fault, written_depth
from plumewise.study.schema.study import ReceptorSection, StudyFile

LEAST_INSIDE = 0.98
POINTS_A_WIDTH = 3  # The highest of them then misses the peak by 1.4% at most.


def read_receptors(
    file: StudyFile, aquifer: Aquifer, space: SiteSpace, folder: Path
) -> dict[str, Receptor]:
    if file.forecast is None:
        return {}
    pumps = {well.name: np.array([well.x, well.y]) for well in file.aquifer.pumping}
    receptors = {}
    for name, section in file.forecast.receptors.items():
        threshold = section.threshold or file.forecast.threshold
        with at("forecast", "receptors", name):
            if pump := section.pump or _pump_of_that_name(name, section, pumps, aquifer):
                receptors[name] = _pumped_water(pump, threshold, pumps, aquifer)
            else:
                points, crossings = _points(name, section, aquifer, space, folder)
                receptors[name] = Receptor(points, threshold, crossings)
    return receptors


def _pump_of_that_name(
    name: str, section: ReceptorSection, pumps: dict[str, np.ndarray], aquifer: Aquifer
) -> str | None:
    """A point that is named as a pumping well and stands beside it is that well.

    Water beside a well can hold half or twice as much as the water that it pumps.
    """
    same = [pump for pump in pumps if pump.casefold() == name.casefold()]
    if not (same and section.point):
        return None
    apart = np.hypot(*(pumps[same[0]] - section.point))
    if apart > 2 * max(aquifer.grid.dx, aquifer.grid.dy):
        raise StudyError(
            f"this is named as a pumping well, but lies {apart:.4g} from it: write "
            f"{{pump: {same[0]}}} for the water that it pumps, or choose another name"
        )
    return same[0]


def _pumped_water(
    name: str, threshold: float | None, pumps: dict[str, np.ndarray], aquifer: Aquifer
) -> Receptor:
    if aquifer.model:
        return Receptor(well_points(aquifer.own, name), threshold, pump=name)
    if name not in pumps:
        raise StudyError(f"no pumping well has this name; there are: {', '.join(pumps) or 'none'}")
    return Receptor(pumps[name][None], threshold, shares=np.ones(1))


def _points(
    name: str, section: ReceptorSection, aquifer: Aquifer, space: SiteSpace, folder: Path
) -> tuple[np.ndarray, np.ndarray | None]:
    """The points inside the aquifer, and for a line their crossings."""
    places, crossings = np.array([section.point], float), None
    if section.line:
        places, crossings = _along_line(section, aquifer, space, folder)
    inside = np.flatnonzero(aquifer.cells.holds(*places.T))
    if not inside.size:
        raise StudyError(aquifer.cells.outside(f"receptor {name}", *places[0]))
    points, which = _in_depth(places[inside], written_depth(section, aquifer), aquifer)
    return points, None if crossings is None else crossings[inside[which]]


def _along_line(
    section: ReceptorSection, aquifer: Aquifer, space: SiteSpace, folder: Path
) -> tuple[np.ndarray, np.ndarray]:
    assert section.line
    grid = aquifer.grid
    lines = gis.read_lines(section.line, folder, grid.crs)
    places, _, lengths, directions = gis.along(lines, grid, _spacing(lines, aquifer, space))
    share = lengths[aquifer.cells.holds(*places.T)].sum() / sum(line.length for line in lines)
    if share < LEAST_INSIDE and not section.clip:
        raise StudyError(
            f"{1 - share:.0%} of this line lies outside the aquifer, where no plume is "
            "seen: extend the aquifer, or add `clip: true` if that part cannot matter"
        )
    return places, lengths[:, None] * directions[:, ::-1] * (1, -1)


def _spacing(lines: list, aquifer: Aquifer, space: SiteSpace) -> float:
    """Half a cell, or less where a plume could pass between points so far apart.

    After a way L, a plume's sd across the flow is sqrt(2 L a) for the transverse dispersivity a.
    """
    cell = min(aquifer.grid.dx, aquifer.grid.dy)
    if aquifer.model:
        return cell / 2
    boxes = [shapely.MultiPoint(box.T).envelope for box in space.spans()[:, :2]]
    nearest = min(box.distance(line) for box in boxes for line in lines)
    width = np.sqrt(2 * nearest * aquifer.transverse)
    return float(np.clip(width / POINTS_A_WIDTH, cell / 16, cell / 2))


def _in_depth(
    places: np.ndarray, depth: tuple[float, ...], aquifer: Aquifer
) -> tuple[np.ndarray, np.ndarray]:
    """Points with their depths, and the place of each.

    With no layer and no screen, a receptor lies in every layer, and the worst counts.
    """
    if aquifer.model is None:
        return places, np.arange(len(places))
    every = [(layer + 1, np.nan, np.nan) for layer in range(aquifer.model.cells.layers)]
    depths = every if depth is AT_WATER_TABLE else [depth]
    points = np.array([(*place, *each) for place in places for each in depths])
    faults = [depth_fault(point, aquifer) for point in points]
    if all(faults):
        raise StudyError(str(faults[0]))
    kept = np.flatnonzero([not fault for fault in faults])
    return points[kept], kept // len(depths)
