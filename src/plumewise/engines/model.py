"""One problem for an engine, and the protocol that every engine follows."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from plumewise.engines.mesh import Mesh
from plumewise.site.aquifer import Aquifer
from plumewise.site.hydraulics import Stresses
from plumewise.site.placement import Placement
from plumewise.site.releases import (
    CONCENTRATION,
    END,
    PLACEMENT,
    START,
    WATER_RATE,
    fadings,
    mass_rates,
    strengths_at,
)


@dataclass(frozen=True)
class Model:
    mesh: Mesh
    k: np.ndarray  # by cell of the mesh
    releases: np.ndarray  # (source, key)

    @property
    def aquifer(self) -> Aquifer:
        return self.mesh.aquifer

    def water(self, stresses: Stresses) -> tuple[np.ndarray, np.ndarray]:
        """Water added and water pumped out, by cell. The two are apart: only one takes solute."""
        aquifer = self.aquifer
        added = self.spread(self.releases[:, WATER_RATE])
        added += stresses.recharge * aquifer.grid.dx * aquifer.grid.dy * aquifer.active
        if not stresses.pumping.size:
            return added, np.zeros_like(added)
        added += self.mesh.gather(aquifer.hydraulics.pump_places, np.maximum(-stresses.pumping, 0))
        return added, self.mesh.gather(
            aquifer.hydraulics.pump_places, np.maximum(stresses.pumping, 0)
        )

    def load(self, time: float) -> np.ndarray:
        """Mass entering each cell per time, just after `time`."""
        return self.spread(mass_rates(self.releases) * strengths_at(self.releases, time))

    def held_and_fading(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        """Give what each cell is held at above the background, or NaN, and how fast that fades."""
        held, fading = np.full((2, self.mesh.parent.size), np.nan)
        for release in self.releases[self._running(time)] if self.aquifer.holds_a_source else ():
            if (placement := self.placement(release)).held:
                excess = max(release[CONCENTRATION] - self.aquifer.background, 0)
                excess *= strengths_at(release, time)
                cells = self.mesh.covered(release[:2], placement) & ~(held > excess)
                held[cells], fading[cells] = excess, fadings(release)
        return held, fading

    def placement(self, release: np.ndarray) -> Placement:
        return self.aquifer.placements[int(release[PLACEMENT])]

    def footprint(self, release: np.ndarray) -> np.ndarray:
        """Each cell's share of a release."""
        return self.mesh.footprint(release[:2], self.placement(release))

    def spread(self, amounts: np.ndarray) -> np.ndarray:
        """An amount for each release, as amounts by cell."""
        by_cell = np.zeros(self.mesh.parent.size)
        for release, amount in zip(self.releases, amounts):
            if amount:
                by_cell += amount * self.footprint(release)
        return by_cell

    def _running(self, time: float) -> np.ndarray:
        return (self.releases[:, START] <= time) & (time < self.releases[:, END])

    def changes(self, until: float) -> np.ndarray:
        """The times at which a release starts or ends before `until`, and `until`."""
        times = self.releases[:, [START, END]].ravel()
        return np.array(sorted({*times[times < until], until}))


class Solution(NamedTuple):
    head: np.ndarray  # by cell, at the last time; NaN outside the aquifer
    concentration: np.ndarray  # (time, cell), or (time, place) where places were asked for


class Engine(Protocol):
    most_refined_cells: ClassVar[int]  # Refining by itself, it goes no further.

    def solve(self, model: Model, times: np.ndarray, places: np.ndarray | None = None) -> Solution:
        """Run the model from a clean aquifer. `times` ascend."""
        ...


def at_places(mesh: Mesh, concentration: np.ndarray, places: np.ndarray | None) -> np.ndarray:
    if places is None:
        return concentration
    cells, weights = mesh.spread(places)
    return (concentration[..., cells] * weights).sum(axis=-1)
