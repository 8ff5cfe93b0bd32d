"""A prepared model as a simulator: K and releases in, concentrations at points and on maps out."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from plumewise.engines.external import scratch_folder
from plumewise.engines.modflow.results import DISCHARGE, SavedFlow
from plumewise.engines.own.conductivity import scale_conductivity
from plumewise.engines.own.preparation import run_flow
from plumewise.engines.own.pumping import pumped_volumes
from plumewise.engines.own.runs import Loads, Runs
from plumewise.engines.own.survey import Survey, durations, heads_in, survey
from plumewise.engines.own.weights import Weights
from plumewise.engines.settings import EngineSettings
from plumewise.engines.simulator import Maps
from plumewise.engines.steps import interpolated
from plumewise.errors import EngineError, StudyError
from plumewise.site.aquifer import Aquifer
from plumewise.site.grid import turned
from plumewise.site.medium import varied
from plumewise.site.modflow.model import RIVERS, OwnModel
from plumewise.site.receptor import Watch
from plumewise.site.releases import PLACEMENT
from plumewise.site.samples import Sampling

NO_TIMES, NO_POINTS = np.empty(0), np.empty((0, 5))
WITHOUT_RESULTS = shutil.ignore_patterns("flow.hds", "flow.cbc", "*.lst")


@dataclass
class OwnSimulator:
    aquifer: Aquifer
    settings: EngineSettings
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
    def runs(self) -> Runs:
        """The runs on the flow of the model's own K."""
        flow = SavedFlow(self.prepared / "flow", self.own.cells.shape)
        found = Survey(*(self.state[name] for name in Survey._fields))
        return Runs(self.aquifer, self.settings, self.prepared, self.state, flow, found)

    @cached_property
    def weights(self) -> Weights:
        return Weights(self.own.cells, self.own.k, self.state["usual_head"])

    @cached_property
    def release_weights(self) -> Weights:
        """Weigh only the cells that never dry, since MODFLOW loses what is put into a dry one."""
        return self.weights.under(self.state["lowest_head"])

    def at(self, k: np.ndarray, values: dict[str, float]) -> tuple[OwnSimulator, np.ndarray]:
        aquifer = varied(self.aquifer, values)
        return self if aquifer is self.aquifer else replace(self, aquifer=aquifer), k

    def maps(
        self, k: np.ndarray, releases: np.ndarray, times: np.ndarray, watch: Watch | None = None
    ) -> Maps:
        self.check_receptors_are_wet(watch)
        points, moments = (watch.points, watch.moments) if watch else (NO_POINTS, NO_TIMES)
        head, mapped, seen = self._forward(k, releases, times, points, moments)
        return Maps(head, mapped, 1, 0.0, seen if watch else None)

    def at_points(
        self,
        k: np.ndarray,
        releases: np.ndarray,
        times: np.ndarray,
        points: np.ndarray,
        factor: int | None = None,
    ) -> np.ndarray:
        """Give concentrations as (time, point). Any number of times cost one run."""
        return self._forward(k, releases, NO_TIMES, points, times)[2]

    def samples(self, k: np.ndarray, releases: np.ndarray, sampling: Sampling) -> np.ndarray:
        self.check_wells_are_wet(sampling)
        times, which = np.unique(sampling.time, return_inverse=True)
        return self.at_points(k, releases, times, sampling.points)[which, sampling.well]

    def grid_error(self, *_: object) -> float:
        return np.nan

    def with_pump_shares(self, watch: Watch) -> Watch:
        """Give each pumped receptor its points' shares of what it draws in the study's times."""
        receptors = dict(watch.receptors)
        for name, receptor in watch.receptors.items():
            if receptor.pump:
                volumes = pumped_volumes(self.runs.flow, self.own, receptor.pump)
                if not volumes.any():
                    raise StudyError(
                        f"receptor {name}: well {receptor.pump!r} draws no water from the model "
                        "in the study's times, so give the receptor as a point"
                    )
                receptors[name] = replace(receptor, shares=volumes / volumes.sum())
        return replace(watch, receptors=receptors)

    def discharges(self, k: np.ndarray, releases: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Give the mean flow for each unit of width under the model's own K, as (point, axis)."""
        flow, cells = self.runs.flow, self.own.cells
        shares, mean = durations(flow, self.own), np.zeros((cells.size, 2))
        for step in np.flatnonzero(shares).tolist():
            wet = flow.saturation(step) * (cells.top - cells.bottom).ravel()
            mean += shares[step] * wet[:, None] * flow.by_cell(step, DISCHARGE)[:, :2]
        along, across = (self.weights.sampled(points) @ mean).T * self.own.length / self.own.time
        return np.column_stack(turned(along, across, cells.plan.placing[2]))

    def holding(self, head: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Give each cell's mass at unit concentration under the model's own K, as (time, cell)."""
        return np.array([self.runs.link.holding(time) for time in times]) * self.own.length**3

    def outflow_to_rivers(self, k: np.ndarray, releases: np.ndarray) -> np.ndarray:
        """Give the mean water that each cell loses to surface water under the model's own K."""
        flow = self.runs.flow
        shares, lost = durations(flow, self.own), np.zeros(flow.size)
        for step in np.flatnonzero(shares):
            for record in flow.budget[step]:
                if record.text.startswith(RIVERS):
                    lost -= shares[step] * flow.summed(record.data, record.data["flow"].clip(max=0))
        return lost * self.own.length**3 / self.own.time

    def factors(self) -> Iterator[int]:
        yield 1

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
        """Give the shares of a release with this placement, as (place, cell)."""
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
        """Give a sample's concentration by lag and cell, under a unit rate since that lag."""
        runs = self.runs
        begin = time - lags.max() if self.own.steady else max(time - lags.max(), self.own.span[0])
        head = heads_in(runs.flow, self.own, int(runs.link.steps_at(np.array(time))))
        shares = self.weights.under(head).sampled(point[None])
        if begin >= time or not shares.nnz:
            return np.zeros((len(lags), len(cells)))
        with scratch_folder(self.keep_failures_in) as scratch:
            return interpolated(lags, *runs.backward(scratch / "run", shares, begin, time, cells))

    def step_times(self, releases: np.ndarray) -> np.ndarray:
        """Give the edges of the steps in which these releases run to the study's end."""
        loads = self._loads(releases, self.release_weights)
        return self.runs.forward_periods(loads, NO_TIMES, self.own.span[1]).step_edges

    def validate(self, releases: np.ndarray) -> None:
        """Have MODFLOW read all of the model's own transport, without solving it."""
        loads = self._loads(releases, self.release_weights)
        periods = self.runs.forward_periods(loads, NO_TIMES, self.own.span[1])
        with self._scratch(self.own.k) as (folder, runs):
            runs.validate(folder, loads, periods)

    def _loads(self, releases: np.ndarray, weights: Weights) -> Loads:
        shares = [self.footprints(row[None, :2], int(row[PLACEMENT]), weights) for row in releases]
        return Loads(sparse.vstack(shares, "csr"), releases)

    @contextmanager
    def _scratch(self, k: np.ndarray) -> Iterator[tuple[Path, Runs]]:
        """Yield a folder with the forward transport in it, and the runs on the flow of this K."""
        own, runs = self.own, self.runs
        changed = not np.allclose(k, own.k, rtol=1e-6, atol=0)
        with scratch_folder(self.keep_failures_in) as scratch:
            folder = scratch / "flow"
            if changed or own.coupled:
                shutil.copytree(self.prepared / "flow", folder, ignore=WITHOUT_RESULTS)
            if changed:
                scale_conductivity(folder, own.cells.shape, k / own.k)
            if changed and not own.coupled:
                run_flow(folder, self.settings.timeout)
                flow = SavedFlow(folder, own.cells.shape)
                runs = replace(runs, flow=flow, survey=survey(flow, own))
            if not own.coupled:
                folder = shutil.copytree(self.prepared / "forward", scratch / "transport")
            yield folder, runs

    def _forward(
        self,
        k: np.ndarray,
        releases: np.ndarray,
        times: np.ndarray,
        points: np.ndarray,
        moments: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the last head, the maps at `times`, and the `points` at `moments`."""
        own = self.own
        weights = self.weights if k is own.k else Weights(own.cells, k, self.state["usual_head"])
        with self._scratch(k) as (folder, runs):
            loads = self._loads(releases, weights.under(runs.survey.lowest_head))
            periods = runs.forward_periods(loads, times, np.r_[times, moments].max())
            edges = periods.step_edges
            sampling = _Sampling(runs, weights, points, (edges[:-1] + edges[1:]) / 2)
            run, plume = runs.forward(folder, loads, periods, sampling.cells, times)
            flow = SavedFlow(folder, own.cells.shape) if own.coupled else runs.flow
            steps = flow.step_at((run.saved_times - own.start) / own.time)
            heads = [heads_in(flow, own, step) for step in steps]
            wet = np.array([weights.under(head).wet.ravel() for head in heads])
            if own.proportional:  # A cell keeps its solute until the step in which it dries ends.
                wet = np.array([runs.link.holding(time) > 0 for time in run.saved_times])
        which = periods.ending_at(times)
        mapped = (plume.maps * wet)[np.searchsorted(run.saved, which)]
        mapped *= (which[:, None] >= 0) | own.has_sources
        seen = sampling.at_points(plume.seen)
        seen = interpolated(moments, edges, np.vstack([seen[0] * own.has_sources, seen]))
        return np.where(wet[-1], heads[-1], np.nan), mapped.clip(0), seen.clip(0)


class _Sampling:
    """The cells that points draw from at each time, under the water table of that time."""

    def __init__(self, runs: Runs, weights: Weights, points: np.ndarray, times: np.ndarray) -> None:
        moves = len(points) and runs.own.cells.convertible.any()
        self.steps = runs.link.steps_at(times) * bool(moves)
        self.shares = {
            step: weights.under(heads_in(runs.flow, runs.own, step)).sampled(points)
            for step in np.unique(self.steps)
        }
        self.cells = np.unique(np.concatenate([each.indices for each in self.shares.values()]))

    def at_points(self, seen: np.ndarray) -> np.ndarray:
        """Turn concentrations by time and cell into those by time and point."""
        parts = (each[:, self.cells] @ seen[self.steps == n].T for n, each in self.shares.items())
        return np.hstack(list(parts)).T
