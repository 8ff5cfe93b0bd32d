"""A place at which the forecast is followed through time."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Receptor:
    """A point, a line of points, or the water that a well pumps."""

    points: np.ndarray  # as a sample's
    threshold: float | None
    # For a line, (point, 2): the stretch that each point stands for, turned square to the line.
    crossings: np.ndarray | None = None
    # For a pumping well, each point's share of its water. Otherwise the highest point counts.
    shares: np.ndarray | None = None
    pump: str | None = None  # its name in a user's model, whose solved flow gives the shares

    @property
    def places(self) -> np.ndarray:
        return self.points[:, :2]

    def concentration(self, at_points: np.ndarray) -> np.ndarray:
        """The receptor's concentration, from (..., point)."""
        return at_points.max(axis=-1) if self.shares is None else at_points @ self.shares


@dataclass(frozen=True)
class Watch:
    """Where and when each run is followed for the receptors. It knows no threshold."""

    receptors: dict[str, Receptor]
    moments: np.ndarray  # the earliest release and the forecast's times, at least
    by_source: bool  # Each source is also followed alone.

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.receptors)

    @property
    def points(self) -> np.ndarray:
        """The points of all receptors, one receptor after the other."""
        return np.vstack([receptor.points for receptor in self.receptors.values()])

    @property
    def firsts(self) -> np.ndarray:
        """The number of each receptor's first point."""
        return np.cumsum([0, *(len(each.points) for each in self.receptors.values())])[:-1]

    def also_at(self, moments: np.ndarray) -> Watch:
        """Add moments. Those before the first release need no run."""
        return replace(self, moments=np.union1d(self.moments, moments.clip(self.moments[0])))

    def split(self, at_points: np.ndarray) -> list[tuple[Receptor, np.ndarray]]:
        """Each receptor with its own part of (..., point)."""
        return [*zip(self.receptors.values(), np.split(at_points, self.firsts[1:], axis=-1))]

    def concentrations(self, at_points: np.ndarray) -> np.ndarray:
        """Turn (moment, point) into each receptor's concentration, as (receptor, moment)."""
        return np.array([receptor.concentration(own) for receptor, own in self.split(at_points)])
