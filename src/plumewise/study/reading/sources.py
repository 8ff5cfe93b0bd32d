"""The `sources` section."""

from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from plumewise.errors import StudyError, at
from plumewise.files import gis
from plumewise.parameters.priors import Prior, span
from plumewise.parameters.space import Parameter
from plumewise.site.aquifer import Aquifer
from plumewise.site.placement import Placement
from plumewise.site.releases import KEYS, PLACEMENT
from plumewise.site.sources import (
    DURATION,
    FRACTION,
    MASS,
    RESIDUAL_HALF_LIFE,
    History,
    possible_range,
    source_parameters,
)
from plumewise.site.units import Units
from plumewise.study.reading.depths import depth_fault, written_depth
from plumewise.study.reading.values import read_value
from plumewise.study.schema.sources import SourceSection

AREA_POINTS, MOST_AREA_POINTS = 150, 20_000
SEARCH_DETAIL = 1e-3  # of its size: each edge costs time in every step of a chain


def read_sources(
    sections: list[SourceSection], aquifer: Aquifer, folder: Path, units: Units, last_time: float
) -> tuple[dict[str, Parameter], Aquifer]:
    """Give the sources' parameters, and the aquifer with their placements.

    `last_time` is that of the last sample, or else the forecast's end.
    """
    parameters: dict[str, Parameter] = {}
    placements: dict[str, Placement] = {}
    for index, section in enumerate(sections):
        with at("sources", index):
            if section.name in (earlier.name for earlier in sections[:index]):
                raise StudyError(f"two sources are named {section.name!r}: rename one")
            if units.time_zero and "start" not in section.model_fields_set:
                raise StudyError("the study has dates, so give its `start`, as a date or a prior")
            placement, place = _place(section, aquifer, folder)
            own = place | _numbers(section, aquifer, index, place)
            own[DURATION] = 1 / units.days if section.is_spill else np.inf
            history = _history(section, own, last_time)
            if aquifer.model:
                _check_depth(placement, own, aquifer)
        # Sources that are placed alike share a number, and so count as alike.
        kind = repr((section.within, section.area, section.radius, placement.held, placement.depth))
        placements.setdefault(kind, placement)
        own["placement"] = float(list(placements).index(kind))
        parameters |= source_parameters(
            section.name, own, aquifer.grid, section.held, history, section.probability
        )
    return parameters, replace(aquifer, placements=tuple(placements.values()))


def _history(section: SourceSection, values: dict, last_time: float) -> History | None:
    if section.history and section.end is None and span(values["start"])[1] >= last_time:
        raise StudyError("a history with no `end` must start before the last sample: give an end")
    open_from = last_time if section.end is None else None
    return History(section.history.steps, open_from) if section.history else None


def _check_depth(placement: Placement, values: dict, aquifer: Aquifer) -> None:
    """Somewhere that the source may be, the model must have its layer or its screen."""
    x, y = np.meshgrid(*(np.linspace(*span(values[axis]), 5) for axis in "xy"))
    faults = [
        depth_fault(np.r_[place, placement.depth], aquifer) for place in np.c_[x.ravel(), y.ravel()]
    ]
    if all(faults):
        raise StudyError(str(faults[0]))


def _numbers(section: SourceSection, aquifer: Aquifer, index: int, place: dict) -> dict:
    x, y, values = section.x, section.y, {}
    if isinstance(x, float) and isinstance(y, float) and not aquifer.cells.holds(x, y):
        raise StudyError(aquifer.cells.outside(f"source {section.name}", x, y))
    paths = [[key] for key in KEYS[:PLACEMENT]] + [[MASS]] * (section.mass is not None)
    paths += [key.split(".") for key in (FRACTION, RESIDUAL_HALF_LIFE) if section.residual]
    for path in paths:
        key = ".".join(path)
        if (written := attrgetter(key)(section)) is None:
            values[key] = place.get(key, np.inf if path[-1] in ("end", "half_life") else 0.0)
            continue
        try:
            possible = possible_range(key, aquifer.grid)
            values[key] = read_value(written, possible, ("sources", index, *path))
        except StudyError as error:
            prefix = "the source would be outside the aquifer; " if key in "xy" else ""
            raise StudyError(f"{prefix}{error}", *error.key) from None
    if span(values["start"])[0] >= span(values["end"])[1]:
        raise StudyError("the release must end after it starts", "sources", index, "end")
    return values


def _place(section: SourceSection, aquifer: Aquifer, folder: Path) -> tuple[Placement, dict]:
    """Give a source's placement, and the x and y that its polygon implies."""
    grid, place = aquifer.grid, {}
    placement = Placement(held=section.held, depth=written_depth(section, aquifer))
    if section.area:
        points = _filled(gis.read_polygon(section.area, folder, grid.crs), aquifer)
        if (inside := aquifer.cells.holds(*points.T)).mean() < 0.9:
            raise StudyError(aquifer.cells.outside("part of its area", *points[~inside][0]))
        points = points[inside]
        anchor = points[np.hypot(*(points - points.mean(axis=0)).T).argmin()]
        return replace(placement, offsets=points - anchor), dict(zip("xy", map(float, anchor)))
    if section.radius:
        placement = replace(
            placement, offsets=_filled(shapely.Point(0, 0).buffer(section.radius), aquifer)
        )
    if section.within:
        polygon = gis.read_polygon(section.within, folder, grid.crs)
        polygon = polygon.intersection(shapely.Polygon(grid.corners()))
        if not polygon.area:
            raise StudyError(
                "its search area is off the grid: check its place and the study's `crs`"
            )
        polygon = polygon.simplify(SEARCH_DETAIL * polygon.area**0.5)
        rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(polygon)))
        placement = replace(placement, search=np.vstack([np.c_[r[:-1], r[1:]] for r in rings]))
        west, south, east, north = polygon.bounds
        place = {"x": Prior(west, east), "y": Prior(south, north)}
    return placement, place


def _filled(polygon: Any, aquifer: Aquifer) -> np.ndarray:
    """A lattice of points in a polygon, with several to a cell."""
    finest = min(aquifer.grid.dx, aquifer.grid.dy) / 4
    spacing = np.clip(finest, *np.sqrt(polygon.area / np.array([MOST_AREA_POINTS, AREA_POINTS])))
    ends = np.reshape(polygon.bounds, (2, 2)).T
    counts = np.minimum(np.ceil(np.ptp(ends, axis=1) / spacing), 2000)
    axes = [low + (high - low) * (np.arange(n) + 0.5) / n for (low, high), n in zip(ends, counts)]
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    return points[shapely.contains_xy(polygon, points)]
