"""The forecast's receptors."""

from pathlib import Path

import numpy as np

from plumewise.errors import StudyError, at
from plumewise.study.aquifer import Aquifer
from plumewise.study.reading import gis
from plumewise.study.receptor import Receptor
from plumewise.study.schema.study import ForecastSection


def read_receptors(
    forecast: ForecastSection | None, aquifer: Aquifer, folder: Path
) -> dict[str, Receptor]:
    grid, receptors = aquifer.grid, {}
    for name, section in forecast.receptors.items() if forecast else ():
        with at("forecast", "receptors", name):
            places = np.array([section.point], float)
            if section.line:
                lines = gis.read_lines(section.line, folder, grid.crs)
                places = gis.along(lines, grid, min(grid.dx, grid.dy) / 2)[0]
            if not (inside := aquifer.holds(*places.T)).any():
                raise StudyError(aquifer.outside(f"receptor {name}", *places[0]))
        threshold = section.threshold or (forecast and forecast.threshold) or None
        receptors[name] = Receptor(places[inside], threshold)
    return receptors
