"""The plan of a MODFLOW model's cells, in MODFLOW's order and the study's coordinates."""

from dataclasses import dataclass

import numpy as np

from plumewise.site.grid import Grid, turned


@dataclass(frozen=True)
class ModelPlan:
    corners: np.ndarray  # (plan cell, corner, 2); a cell with fewer repeats its last
    middles: np.ndarray  # (plan cell, 2)
    shape: tuple[int, ...]  # rows and columns, or the number of polygons
    placing: tuple[float, float, float]  # the origin and the rotation
    raster: Grid  # Sources are searched for on it, and maps are exported on it.
    under_raster: np.ndarray  # the plan cell under each cell of the raster, or -1

    @property
    def size(self) -> int:
        return len(self.middles)

    @property
    def is_structured(self) -> bool:
        return len(self.shape) == 2

    @property
    def dims(self) -> tuple[str, ...]:
        return ("y", "x") if self.is_structured else ("cell",)

    @property
    def areas(self) -> np.ndarray:
        return polygon_areas(self.corners)

    def centres(self) -> np.ndarray:
        return self.middles

    def axes(self) -> tuple[np.ndarray, np.ndarray]:
        """Give a structured grid's axes before it is turned. Its rows run from north to south."""
        x, y = (each.reshape(self.shape) for each in unturned(self.middles, self.placing))
        return x[0], y[:, 0]

    def coordinates(self) -> dict[str, tuple]:
        axes = zip("xy", self.axes()) if self.is_structured else ()
        on_map = zip(("easting", "northing"), self.middles.T)
        found: dict[str, tuple] = {name: ((name,), values) for name, values in axes}
        return found | {name: (self.dims, values.reshape(self.shape)) for name, values in on_map}


def polygon_areas(corners: np.ndarray) -> np.ndarray:
    x, y = (corners - corners[:, :1]).T
    return np.abs((x * np.roll(y, 1, axis=0) - y * np.roll(x, 1, axis=0)).sum(axis=0)) / 2


def unturned(
    places: np.ndarray, placing: tuple[float, float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Give where these places lie before the grid is turned about its origin."""
    west, south, rotation = placing
    x, y = turned(places[:, 0] - west, places[:, 1] - south, -rotation)
    return x + west, y + south
