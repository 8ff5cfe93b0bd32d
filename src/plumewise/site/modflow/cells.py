"""The cells of a layered model, in MODFLOW's order and the study's coordinates."""

from dataclasses import dataclass

import numpy as np

from plumewise.site.grid import turned

# A point in a layered model. Its layer counts from 1; at 0, its screen or the water table counts.
LAYER, SCREEN_TOP, SCREEN_BOTTOM = 2, 3, 4
AT_WATER_TABLE = (0.0, np.nan, np.nan)
LAYERS_APART = 1e4  # of the model's extent: beyond any correlation


@dataclass(frozen=True)
class ModelCells:
    corners: np.ndarray  # (plan cell, corner, 2); a cell with fewer repeats its last
    plan: np.ndarray  # (plan cell, 2): the centres
    top: np.ndarray  # (layer, plan cell)
    bottom: np.ndarray
    active: np.ndarray
    convertible: np.ndarray
    shape: tuple[int, ...]  # layers, then rows and columns, or plan cells
    placing: tuple[float, float, float]  # the origin and the rotation

    @property
    def size(self) -> int:
        return self.top.size

    @property
    def layers(self) -> int:
        return self.shape[0]

    @property
    def dims(self) -> tuple[str, ...]:
        return ("layer", "y", "x") if len(self.shape) == 3 else ("layer", "cell")

    @property
    def areas(self) -> np.ndarray:
        x, y = (self.corners - self.plan[:, None]).T
        return np.abs((x * np.roll(y, 1, axis=0) - y * np.roll(x, 1, axis=0)).sum(axis=0)) / 2

    @property
    def volumes(self) -> np.ndarray:
        """The volume of each cell when it is saturated. An inactive cell has none."""
        return (self.areas * (self.top - self.bottom) * self.active).ravel()

    @property
    def in_line(self) -> bool:
        """Whether the active cells form one straight line in plan."""
        columns = self.plan[self.active.any(axis=0)]
        extents = np.linalg.svd(columns - columns[0], compute_uv=False)
        return bool(extents[-1] <= 1e-6 * extents[0])

    def unturned(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        west, south, rotation = self.placing
        x, y = turned(places[:, 0] - west, places[:, 1] - south, -rotation)
        return x + west, y + south

    def axes(self) -> tuple[np.ndarray, np.ndarray]:
        """The axes of a structured grid before it is turned. Its rows run from north to south."""
        x, y = (each.reshape(self.shape[1:]) for each in self.unturned(self.plan))
        return x[0], y[:, 0]

    def coordinates(self) -> dict[str, tuple]:
        found: dict[str, tuple] = {"layer": (("layer",), np.arange(self.layers) + 1)}
        if len(self.shape) == 3:
            found |= {name: ((name,), values) for name, values in zip("xy", self.axes())}
        on_map = zip(("easting", "northing"), self.plan.T)
        return found | {name: (self.dims[1:], v.reshape(self.shape[1:])) for name, v in on_map}

    def in_space(self, stretch: float | None) -> np.ndarray:
        """Place the cells for a random field: heights times `stretch`, or else layers far apart."""
        heights = (self.top + self.bottom) / 2 * (stretch or 0)
        if stretch is None:
            heights += (
                np.arange(self.layers)[:, None] * LAYERS_APART * np.ptp(self.plan, axis=0).max()
            )
        return np.c_[np.tile(self.plan, (self.layers, 1)), heights.ravel()]
