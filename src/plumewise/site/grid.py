"""A rectangular grid, which may be turned. Cells count from its origin, along its rows first."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

EDGE_SLACK = 1e-7  # of a cell: turning a point on the edge must not round it off the grid


@dataclass(frozen=True)
class Grid:
    west: float
    south: float
    nx: int
    ny: int
    dx: float
    dy: float
    rotation: float = 0.0  # degrees counter-clockwise about (west, south)
    crs: str | None = None

    dims: ClassVar = ("y", "x")

    @property
    def areas(self) -> np.ndarray:
        return np.full(self.size, self.dx * self.dy)

    @property
    def raster(self) -> Grid:
        """As the plan of `Cells`, a grid is its own raster."""
        return self

    @property
    def under_raster(self) -> np.ndarray:
        return np.arange(self.size)

    @property
    def shape(self) -> tuple[int, int]:
        return self.ny, self.nx

    @property
    def size(self) -> int:
        return self.nx * self.ny

    @property
    def x(self) -> np.ndarray:
        """Cell centres before the grid is turned."""
        return self.west + (np.arange(self.nx) + 0.5) * self.dx

    @property
    def y(self) -> np.ndarray:
        return self.south + (np.arange(self.ny) + 0.5) * self.dy

    @property
    def frame(self) -> np.ndarray:
        """For columns and for rows: the origin, and the cells crossed by a unit east and north."""
        cos, sin = np.cos(np.radians(self.rotation)), np.sin(np.radians(self.rotation))
        return np.array(
            [
                [self.west, cos / self.dx, sin / self.dx],
                [self.south, -sin / self.dy, cos / self.dy],
            ]
        )

    @property
    def image_frame(self) -> np.ndarray:
        """The six numbers that put an image with its first row to the north on the map."""
        corner, east, south = self.on_map([0, 1, 0], [self.ny, self.ny, self.ny - 1])
        return np.c_[east - corner, south - corner, corner].ravel()

    def local(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Map coordinates as cell widths from the origin."""
        x, y = np.asarray(x) - self.west, np.asarray(y) - self.south
        if self.rotation:
            x, y = turned(x, y, -self.rotation)
        return x / self.dx, y / self.dy

    def on_map(self, column: ArrayLike, row: ArrayLike) -> np.ndarray:
        """Turn columns and rows, in cell widths, into map coordinates as (..., 2)."""
        x, y = turned(np.multiply(column, self.dx), np.multiply(row, self.dy), self.rotation)
        return np.stack([self.west + x, self.south + y], axis=-1)

    def centres(self) -> np.ndarray:
        row, column = np.divmod(np.arange(self.size), self.nx)
        return self.on_map(column + 0.5, row + 0.5)

    def corners(self) -> np.ndarray:
        return self.on_map([0, self.nx, self.nx, 0], [0, 0, self.ny, self.ny])

    def bounds(self) -> np.ndarray:
        """Give the grid's extent on the map, as (x or y, lowest and highest)."""
        return np.c_[self.corners().min(axis=0), self.corners().max(axis=0)]

    def coordinates(self) -> dict[str, tuple]:
        """Give coordinates for xarray. A turned grid also gets each cell's place on the map."""
        axes: dict[str, tuple] = {"y": (("y",), self.y), "x": (("x",), self.x)}
        on_map = zip(("easting", "northing"), self.centres().T) if self.rotation else ()
        return axes | {name: (("y", "x"), values.reshape(self.shape)) for name, values in on_map}

    def refined(self, factor: int) -> Grid:
        nx, ny = self.nx * factor, self.ny * factor
        return replace(self, nx=nx, ny=ny, dx=self.dx / factor, dy=self.dy / factor)

    def holds(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        column, row = self.local(x, y)
        beyond = np.maximum(
            np.abs(column - self.nx / 2) - self.nx / 2, np.abs(row - self.ny / 2) - self.ny / 2
        )
        return beyond <= EDGE_SLACK

    def cell_at(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """The cell that holds each point, or the nearest one."""
        column, row = self.local(x, y)
        return (
            np.clip(row // 1, 0, self.ny - 1) * self.nx + np.clip(column // 1, 0, self.nx - 1)
        ).astype(int)


def turned(x: ArrayLike, y: ArrayLike, degrees: float) -> tuple[np.ndarray, np.ndarray]:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.multiply(x, cos) - np.multiply(y, sin), np.multiply(x, sin) + np.multiply(y, cos)


def covering(places: np.ndarray, dx: float, dy: float, rotation: float, crs: str | None) -> Grid:
    """The smallest grid of these cells that holds the places, centred on them."""
    along = np.array(turned(places[:, 0], places[:, 1], -rotation))
    counts = np.maximum(np.ceil(np.ptp(along, axis=1) / (dx, dy) - 1e-6), (2, 1))
    corner = (along.min(axis=1) + along.max(axis=1) - counts * (dx, dy)) / 2
    west, south = map(float, turned(corner[0], corner[1], rotation))
    return Grid(west, south, int(counts[0]), int(counts[1]), dx, dy, rotation, crs)
