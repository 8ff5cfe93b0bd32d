"""Forward and backward runs of a prepared model."""

import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import flopy
import numpy as np
from scipy import sparse

from plumewise.engines.external import run_program, scratch_folder
from plumewise.engines.mf6_install import find_mf6
from plumewise.engines.own import inputs
from plumewise.engines.own.conductivity import scale_conductivity
from plumewise.engines.own.copying import FLOW_RESULTS
from plumewise.engines.own.preparation import run_flow, saved_heads
from plumewise.engines.own.weights import Weights
from plumewise.engines.simulator import Maps
from plumewise.errors import EngineError
from plumewise.study.aquifer import Aquifer
from plumewise.study.modflow.model import OwnModel
from plumewise.study.receptor import Watch
from plumewise.study.releases import END, PLACEMENT, START, mass_rates
from plumewise.study.samples import Sampling
from plumewise.study.schema.settings import EngineSection

NOT_MAPPED = np.empty(0)
WITHOUT_RESULTS = shutil.ignore_patterns(*FLOW_RESULTS, "*.lst")


@dataclass
class OwnSimulator:
    aquifer: Aquifer
    settings: EngineSection
    prepared: Path
    keep_failures_in: Path

    @property
    def own(self) -> OwnModel:
        return self.aquifer.own

    @cached_property
    def state(self) -> dict[str, np.ndarray]:
        with np.load(self.prepared / "state.npz") as stored:
            return dict(stored)

    @cached_property
    def weights(self) -> Weights:
        return Weights(self.own.cells, self.own.k, self.state["usual_head"])

    @cached_property
    def release_weights(self) -> Weights:
        """Of the cells that never dry: MODFLOW loses what is put into a dry one."""
        return Weights(self.own.cells, self.own.k, self.state["lowest_head"])

    @cached_property
    def edges(self) -> np.ndarray:
        """Of the time steps, in the study's time."""
        lengths = [
            length * (grown := growth ** np.arange(steps)) / grown.sum()
            for length, steps, growth in self.state["periods"]
        ]
        return self.own.start + np.concatenate([[0], *lengths]).cumsum()

    def at(self, k: np.ndarray, values: dict[str, float]) -> tuple["OwnSimulator", np.ndarray]:
        aquifer = self.aquifer.with_values(values)
        return self if aquifer is self.aquifer else replace(self, aquifer=aquifer), k

    def maps(
        self, k: np.ndarray, releases: np.ndarray, times: np.ndarray, watch: Watch | None = None
    ) -> Maps:
        self.check_receptors_are_wet(watch)
        shares = self._sampled(k, watch.points if watch else None)
        head, watched, mapped = self._forward(k, releases, np.unique(shares.indices), times)
        wet = Weights(self.own.cells, k, head).wet.ravel()
        seen = self._seen(watched, shares, watch.moments) if watch else None
        return Maps(np.where(wet, head, np.nan), mapped.clip(0) * wet, 1, 0.0, seen)

    def at_points(
        self,
        k: np.ndarray,
        releases: np.ndarray,
        times: np.ndarray,
        points: np.ndarray,
        factor: int | None = None,
    ) -> np.ndarray:
        shares = self._sampled(k, points)
        return self._seen(
            self._forward(k, releases, np.unique(shares.indices), NOT_MAPPED)[1], shares, times
        )

    def samples(self, k: np.ndarray, releases: np.ndarray, sampling: Sampling) -> np.ndarray:
        self.check_wells_are_wet(sampling)
        times, which = np.unique(sampling.time, return_inverse=True)
        return self.at_points(k, releases, times, sampling.points)[which, sampling.well]

    def grid_error(self, *_: object) -> float:
        return np.nan

    def check_wells_are_wet(self, sampling: Sampling) -> None:
        for well in np.flatnonzero(self.weights.sampled(sampling.points).sum(axis=1) == 0):
            raise EngineError(
                f"well {sampling.wells[well]} is dry in the model: correct its depth, or drop it"
            )

    def check_receptors_are_wet(self, watch: Watch | None) -> None:
        if watch:
            wet = np.add.reduceat(self.weights.sampled(watch.points).sum(axis=1), watch.firsts)
            for number in np.flatnonzero(wet == 0):
                raise EngineError(
                    f"receptor {watch.names[number]} is dry in the model: correct its depth"
                )

    def footprints(
        self, places: np.ndarray, number: int, weights: Weights | None = None
    ) -> sparse.csr_array:
        """(place, cell): the shares of a release with this placement."""
        placement = self.aquifer.placements[number]
        count, points = len(placement.offsets), (places[:, None] + placement.offsets).reshape(-1, 2)
        shares = (weights or self.release_weights).released(
            np.c_[points, np.tile(placement.depth, (len(points), 1))]
        )
        return (
            sparse.kron(sparse.eye_array(len(places)), np.full((1, count), 1 / count), "csr")
            @ shares
        )

    def step_response(
        self, point: np.ndarray, time: float, cells: np.ndarray, lags: np.ndarray
    ) -> np.ndarray:
        """(lag, cell): the sample's concentration under a unit mass rate since each lag before it.

        In steady flow that is a backward run's own concentration. Otherwise a pulse is sent back
        from the sample's time, and summed.
        """
        shares, edges = self.weights.sampled(point[None]), self.edges
        begin, end, rate = 0.0, np.inf, 1.0
        if not self.own.steady:
            width = np.diff(edges)[np.clip(np.searchsorted(edges, time) - 1, 0, len(edges) - 2)]
            begin, end, rate = edges[-1] - time, edges[-1] - time + width, 1 / width
        periods = self.state["periods"][::-1] ** (1, 1, -1)
        with scratch_folder(self.keep_failures_in) as scratch:
            (scratch / "flow").symlink_to(self.prepared.absolute() / "reversed")
            shutil.copytree(self.prepared / "backward", folder := scratch / "transport")
            seen, _ = self._run(
                folder,
                periods,
                shares * rate,
                np.array([[begin, end]]),
                cells,
                np.empty(0, int),
                scaled=True,
            )
        elapsed = edges[-1] - edges[::-1]
        if not self.own.steady:
            seen, elapsed = (seen * np.diff(elapsed)[:, None]).cumsum(axis=0), elapsed - begin
        later = elapsed[1:] > 0
        return _interpolated(
            lags, np.r_[0, elapsed[1:][later]], np.vstack([0 * seen[0], seen[later]])
        )

    def _sampled(self, k: np.ndarray, points: np.ndarray | None) -> sparse.csr_array:
        weights = (
            self.weights
            if k is self.own.k
            else Weights(self.own.cells, k, self.state["usual_head"])
        )
        return weights.sampled(np.empty((0, 5)) if points is None else points)

    def _seen(self, watched: np.ndarray, shares: sparse.csr_array, times: np.ndarray) -> np.ndarray:
        """(time, point), from the cells' concentrations at the end of each step."""
        seen = (shares[:, np.unique(shares.indices)] @ watched.T).T
        first = seen[0] * self.own.has_sources
        return _interpolated(times, self.edges, np.vstack([first, seen])).clip(0)

    def _forward(
        self, k: np.ndarray, releases: np.ndarray, watched: np.ndarray, times: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The last head, the watched cells at every step, and all cells at `times`."""
        own, head, edges = self.own, self.state["head"], self.edges
        weights = self.release_weights
        later = np.searchsorted(edges, times).clip(1, len(edges) - 1)
        steps = np.union1d(later - 1, (later - 2).clip(0))
        changed = not np.allclose(k, own.k, rtol=1e-6, atol=0)
        with scratch_folder(self.keep_failures_in) as scratch:
            if changed or own.coupled:
                shutil.copytree(self.prepared / "flow", scratch / "flow", ignore=WITHOUT_RESULTS)
            else:
                (scratch / "flow").symlink_to(self.prepared.absolute() / "flow")
            folder = scratch / ("flow" if own.coupled else "transport")
            if changed:
                scale_conductivity(scratch / "flow", k / own.k)
            if not own.coupled:
                shutil.copytree(self.prepared / "forward", folder)
                if changed:
                    run_flow(scratch / "flow", self.settings.timeout)
                    weights = Weights(
                        own.cells, k, saved_heads(self.aquifer, scratch / "flow")["lowest_head"]
                    )
            shares = (
                self.footprints(each[None, :2], int(each[PLACEMENT]), weights) for each in releases
            )
            loads = sparse.vstack(
                [rate * row for rate, row in zip(mass_rates(releases), shares)], "csr"
            )
            spans = releases[:, [START, END]] - own.start
            seen, saved = self._run(
                folder,
                self.state["periods"],
                loads,
                spans,
                watched,
                steps,
                scaled=not own.transport_name,
            )
            if changed or own.coupled:
                head = saved_heads(self.aquifer, scratch / "flow")["head"]
        if not len(times):
            return head, seen, saved
        first = saved[0] * own.has_sources
        return (
            head,
            seen,
            _interpolated(times, np.r_[edges[0], edges[steps + 1]], np.vstack([first, saved])),
        )

    def _run(
        self,
        folder: Path,
        periods: np.ndarray,
        loads: sparse.csr_array,
        spans: np.ndarray,
        watched: np.ndarray,
        steps: np.ndarray,
        scaled: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        """`loads` is (release, cell), and `spans` holds when each runs. A `scaled` run is solved
        near 1, which the solver's tolerance suits."""
        own, cells = self.own, self.own.cells
        some = np.flatnonzero(cells.active)[:1]
        loaded = np.union1d(loads.indices, some)
        changes = np.union1d(spans.clip(0, end := 2 * periods[:, 0].sum()), [0, end])
        running = (spans[:, 0] <= changes[:, None]) & (changes[:, None] < spans[:, 1])
        rates = running @ loads[:, loaded].toarray() * own.time / own.length**3
        scale = (scaled and rates.sum(axis=1).max() / self.state["through_a_cell"]) or 1.0
        inputs.write_timing(folder, periods, own.time, list(self.state["unit"]))
        inputs.write_loads(folder, cells, loaded, changes / own.time, rates / scale)
        inputs.write_output(folder, cells, np.r_[watched, some], periods, steps)
        if not own.transport_name:
            inputs.write_properties(folder, self.aquifer, own.length, own.time)
        run_program([find_mf6()], folder, self.settings.timeout, "normal termination")
        seen, saved = (
            np.loadtxt(folder / "run.csv", delimiter=",", skiprows=1, ndmin=2)[:, 1:-1],
            np.empty((0, 0)),
        )
        if steps.size:
            with flopy.utils.HeadFile(folder / "run.ucn", text="concentration") as file:
                saved = file.get_alldata().reshape(-1, cells.size)
        if (len(seen), len(saved)) != (periods[:, 1].sum(), len(steps)):
            raise EngineError("MODFLOW did not save every time step.")
        # MODFLOW marks dry and inactive cells with huge numbers.
        return tuple(scale * np.where(np.abs(each) < 1e20, each, 0) for each in (seen, saved))  # type: ignore[return-value]


def _interpolated(wanted: np.ndarray, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
    place = np.interp(wanted, known, np.arange(len(known)))
    below = place.astype(int).clip(max=len(known) - 2)
    return rows[below] + (place - below)[:, None] * (rows[below + 1] - rows[below])
