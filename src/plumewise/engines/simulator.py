"""An engine set to one aquifer: K and sources in, results on the study's own grid out."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plumewise.engines.builtin.engine import Builtin, prepare
from plumewise.engines.builtin.flow import full_aquifer_flow, solve_flow
from plumewise.engines.builtin.propagator import Propagator
from plumewise.engines.mesh import Mesh, split
from plumewise.engines.model import Engine, Model, at_places
from plumewise.engines.settings import EngineSettings
from plumewise.site.aquifer import Aquifer
from plumewise.site.grid import turned
from plumewise.site.hydraulics import BED
from plumewise.site.medium import varied, varied_k
from plumewise.site.receptor import Watch
from plumewise.site.releases import END
from plumewise.site.samples import Sampling

MOST_UNDERSHOOT = 0.01
RICHARDSON = 4 / 3  # Halving the cells removes three quarters of a second-order error.
# Of the change from cells twice as large, a third is still to come (Richardson). Points shift
# within their cells as these are halved, so that is taken as uncertain by half the change.
STILL_TO_COME, ITS_SD = 1 / 3, 1 / 2
MODFLOW_SECONDS = 1e-5  # for each cell and each cell that the water crosses
FLUSHED = 1e-6  # of what the plume held when its release ended
FACTORS = (1, 2, 3, 4, 6, 8, 12, 16)


class Maps(NamedTuple):
    head: np.ndarray  # by cell
    concentration: np.ndarray  # (time, cell), above the background and never negative
    refine: int
    undershoot: float  # what was cut off, as a share of the peak
    seen: np.ndarray | None = None  # (moment, point), where a watch was kept


def make_engine(settings: EngineSettings, keep_failures_in: Path) -> Engine:
    if settings.name == "mf6":
        from plumewise.engines.mf6 import Modflow6  # flopy takes a second to import.

        return Modflow6(settings, keep_failures_in)
    if settings.name == "mt3dms":
        from plumewise.engines.mt3dms import Mt3dms

        return Mt3dms(settings, keep_failures_in)
    return Builtin()


def undershoot(concentration: np.ndarray) -> float:
    """The deepest negative value as a share of its map's peak. Flushed maps count for less."""
    peaks = np.maximum(concentration.max(axis=1), 1e-3 * concentration.max() + 1e-300)
    return float(max(0, (-concentration.min(axis=1) / peaks).max()))


@dataclass
class Simulator:
    aquifer: Aquifer
    engine: Engine = field(default_factory=Builtin)
    least_refine: int = 1
    _meshes: dict[int, tuple[Aquifer, Mesh]] = field(default_factory=dict)

    def factors(self) -> Iterator[int]:
        """The refinements to try in turn. A study that sets `refine` gets that one."""
        yield self.aquifer.refine or self.least_refine
        if not self.aquifer.refine:
            affordable = (self.engine.most_refined_cells / self.aquifer.grid.size) ** 0.5
            yield from (n for n in FACTORS if self.least_refine < n <= affordable)

    def at(self, k: np.ndarray, values: dict[str, float]) -> tuple[Simulator, np.ndarray]:
        """This simulator and K, with whichever of the values are the aquifer's."""
        aquifer = varied(self.aquifer, values)
        return replace(self, aquifer=aquifer), varied_k(aquifer, k, values)

    def model(self, k: np.ndarray, releases: np.ndarray, factor: int | None = None) -> Model:
        factor = factor or next(self.factors())
        if factor not in self._meshes:
            self._meshes[factor] = self.aquifer, split(self.aquifer, factor)
        split_from, mesh = self._meshes[factor]
        mesh = mesh if split_from is self.aquifer else mesh.of(self.aquifer)
        return Model(mesh, mesh.conductivity(k), releases)

    def maps(
        self, k: np.ndarray, releases: np.ndarray, times: np.ndarray, watch: Watch | None = None
    ) -> Maps:
        """The watch is not kept here, since receptors may need finer cells than maps do."""
        for factor in self.factors():
            model = self.model(k, releases, factor)
            head, concentration = map(model.mesh.coarsened, self.engine.solve(model, times))
            if (lost := undershoot(concentration)) <= MOST_UNDERSHOOT:
                break
        return Maps(head, np.maximum(concentration, 0), factor, lost)

    def with_pump_shares(self, watch: Watch) -> Watch:
        """In one layer, a well draws all its water from one point."""
        return watch

    def can_halve(self, factor: int) -> bool:
        return 4 * factor**2 * self.aquifer.grid.size <= self.engine.most_refined_cells

    def seconds(self, k: np.ndarray, releases: np.ndarray, duration: float, factor: int) -> float:
        """Estimate how long one run takes on cells that are split this many times each way."""
        if isinstance(self.engine, Builtin):
            return Propagator(prepare(self.model(k, releases, 1))[1]).seconds(duration, factor)
        return MODFLOW_SECONDS * (self.aquifer.grid.size * factor**2) ** 1.5

    def grid_error(
        self, k: np.ndarray, releases: np.ndarray, times: np.ndarray, maps: Maps
    ) -> float:
        """The maps' error as a root sum of squares.

        It is NaN where the study sets `refine`, where it costs too much to measure, and where
        the plume has gone.
        """
        if self.aquifer.refine or not self.can_halve(maps.refine):
            return np.nan
        model = self.model(k, releases, 2 * maps.refine)
        ends = releases[:, END][releases[:, END] < times[-1]]
        with_ends = np.union1d(times, ends)
        finer = model.mesh.coarsened(self.engine.solve(model, with_ends).concentration)
        mapped = finer[np.searchsorted(with_ends, times)]
        if mapped.max() <= FLUSHED * finer.max():
            return np.nan
        return float(
            RICHARDSON * np.linalg.norm(maps.concentration - mapped) / np.linalg.norm(mapped)
        )

    def discharges(self, k: np.ndarray, releases: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Give the flow for each unit of width, over all periods, as (point, east or north)."""
        model, grid = self.model(k, releases, 1), self.aquifer.grid
        flows = [full_aquifer_flow(model, stresses) for stresses in self.aquifer.hydraulics.periods]
        east, north = np.mean(
            [(flow.east / grid.dy, flow.north / grid.dx) for flow in flows], axis=0
        )
        # Each cell takes the mean of its two faces.
        east = (east + np.roll(east, 1, axis=1)) / 2
        north = (north + np.roll(north, 1, axis=0)) / 2
        along, across = at_places(model.mesh, np.array([east.ravel(), north.ravel()]), points)
        return np.column_stack(turned(along, across, grid.rotation))

    def holding(self, head: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Give each cell's mass at unit concentration, under the last head at all `times`."""
        aquifer, cells = self.aquifer, self.aquifer.cells
        wet = np.nan_to_num((head - cells.lowest) / cells.thickness).clip(0, 1)
        wet = np.where(cells.convertible.ravel(), wet, 1)
        return aquifer.porosity * aquifer.retardation * cells.volumes * wet

    def outflow_to_rivers(self, k: np.ndarray, releases: np.ndarray) -> np.ndarray:
        """Give the water that each cell loses to rivers, as a mean over the periods."""
        model, outflows = self.model(k, releases, 1), []
        for stresses in self.aquifer.hydraulics.periods:
            head = solve_flow(model, stresses).head.ravel()
            rivers = stresses.exchanges[np.isfinite(stresses.exchanges[:, BED])]
            cells, conductance, stage, _ = rivers.T
            lost = conductance * (head[cells.astype(int)] - stage).clip(0)
            outflows.append(np.bincount(cells.astype(int), lost, head.size))
        return np.mean(outflows, axis=0)

    def samples(
        self, k: np.ndarray, releases: np.ndarray, sampling: Sampling, factor: int | None = None
    ) -> np.ndarray:
        times, which = np.unique(sampling.time, return_inverse=True)
        return self.at_points(k, releases, times, sampling.points, factor)[which, sampling.well]

    def heads(self, k: np.ndarray, releases: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Give the heads of the first period's steady flow at these places."""
        model = self.model(k, releases)
        head = solve_flow(model, model.aquifer.hydraulics.periods[0]).head
        return at_places(model.mesh, np.nan_to_num(head.ravel()), places)

    def at_points(
        self,
        k: np.ndarray,
        releases: np.ndarray,
        times: np.ndarray,
        points: np.ndarray,
        factor: int | None = None,
    ) -> np.ndarray:
        """Give the concentration above the background, as (time, point)."""
        return self.engine.solve(self.model(k, releases, factor), times, points).concentration.clip(
            0
        )
