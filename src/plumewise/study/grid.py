"""A rectangular grid. Cells are numbered from the south-west corner, west to east first."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Grid:
    west: float
    south: float
    nx: int
    ny: int
    dx: float
    dy: float

    @property
    def east(self) -> float:
        return self.west + self.nx * self.dx

    @property
    def north(self) -> float:
        return self.south + self.ny * self.dy

    @property
    def shape(self) -> tuple[int, int]:
        return self.ny, self.nx

    @property
    def size(self) -> int:
        return self.nx * self.ny

    @property
    def x(self) -> np.ndarray:
        return self.west + (np.arange(self.nx) + 0.5) * self.dx

    @property
    def y(self) -> np.ndarray:
        return self.south + (np.arange(self.ny) + 0.5) * self.dy

    def centres(self) -> np.ndarray:
        return np.stack(np.meshgrid(self.x, self.y), axis=-1).reshape(-1, 2)

    def refined(self, factor: int) -> "Grid":
        nx, ny = self.nx * factor, self.ny * factor
        return Grid(self.west, self.south, nx, ny, self.dx / factor, self.dy / factor)

    def holds(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        x, y = np.asarray(x), np.asarray(y)
        return (self.west <= x) & (x <= self.east) & (self.south <= y) & (y <= self.north)

    def cell_at(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """The cell that holds each point, or the nearest one."""
        column = np.clip((np.asarray(x) - self.west) // self.dx, 0, self.nx - 1)
        row = np.clip((np.asarray(y) - self.south) // self.dy, 0, self.ny - 1)
        return (row * self.nx + column).astype(int)
