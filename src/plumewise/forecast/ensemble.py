"""Running a batch of the forecast's ensemble."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr

from plumewise.batch import Batch
from plumewise.engines.simulator import Maps
from plumewise.forecast.ceilings import (
    ceiling,
    fullest_time,
    receptor_ceilings,
    stated_ceiling,
    true_discharge,
)
from plumewise.forecast.crossing import arrived_masses, line_discharges
from plumewise.forecast.following import Follower, follower
from plumewise.forecast.misfit import Kriging, Misfit, Record
from plumewise.forecast.moments import moments_for, starts, stored_moments
from plumewise.forecast.realizations import Realization
from plumewise.forecast.receptor_cells import ReceptorCells, relative_change
from plumewise.inference.errors.inferred import WELL
from plumewise.site.misfit import error_sizes
from plumewise.site.receptor import Receptor, Watch
from plumewise.site.releases import X, Y
from plumewise.site.space import SiteSpace

WELLS = "sampled\nwells"  # They are followed as one more receptor, under a name that no other has.
MOST_SAMPLE_TIMES = 200  # Between these, the wells are interpolated.
NO_TIMES = np.empty(0)
CURVE = ("receptor", "node")
# A `plume_time` is one of the forecast's times, or of the `present` ones.
DIMENSIONS = {
    "drawn": ("parameter",),
    "background": (),
    "present_concentration": ("present", "cell"),
    "modelled": ("time", "cell"),  # the concentration before it was conditioned
    "origins": ("release", "axis"),
    "mass": ("plume_time",),
    "to_rivers": ("plume_time",),
    "crossing": ("receptor", "plume_time"),
    "moment": CURVE,
    "history": CURVE,
    "change": CURVE,  # from the same run on cells twice as large
    "unsampled": ("receptor",),  # the share of the grid error that no well has taken up
    "ceiling": ("receptor",),
    "grid_score": (),
    "began": ("source",),
    "arrived": ("source", "receptor"),  # the mass from each source, in any unit
}


def stack_maps(runs: list[Maps], times: np.ndarray) -> xr.Dataset:
    head, concentration, refine, undershoot = map(np.array, list(zip(*runs))[:4])
    return xr.Dataset(
        {
            "head": (("realization", "cell"), head),
            "concentration": (("realization", "time", "cell"), concentration.astype(np.float32)),
            "refine": ("realization", refine),
            "undershoot": ("realization", undershoot),
        },
        {"time": times},
    )


def run_batch(
    batch: Batch,
    runs: list[Realization],
    space: SiteSpace,
    times: np.ndarray,
    watch: Watch | None = None,
    cells: ReceptorCells | None = None,
    record: Record | None = None,
    present: np.ndarray = NO_TIMES,
) -> xr.Dataset:
    """Give each realization's maps, its amounts, and its curves at the receptors.

    `present` holds today and a time soon after, as far as the forecast has them.
    """
    watch = watch and runs[0].simulator.with_pump_shares(watch)
    ensemble = _Ensemble(runs, space, times, present, watch, cells, record)
    extras: dict = {}

    def one_run(row: int, rng: np.random.Generator) -> tuple[Maps, dict]:
        run = runs[row]
        own, plain, more = ensemble.forecast(run, rng)
        if batch.first + row == 0:
            extras["grid_error"] = run.simulator.grid_error(run.k, run.releases, times, plain)
        return own, more

    maps, more = zip(*batch.each("runs", one_run))
    for name in more[0]:
        extras[name] = (("realization", *DIMENSIONS[name]), np.array([each[name] for each in more]))
    stacked = stack_maps(list(maps), times).assign(extras)
    return stacked.assign_coords(present=present, plume_time=ensemble.plume_times)


@dataclass
class _Ensemble:
    """What the realizations of a batch share."""

    runs: list[Realization]
    space: SiteSpace
    times: np.ndarray
    present: np.ndarray
    watch: Watch | None
    cells: ReceptorCells | None
    record: Record | None

    @cached_property
    def plume_times(self) -> np.ndarray:
        return np.union1d(self.times, self.present)

    @cached_property
    def followed(self) -> Watch | None:
        """The receptors, and after them any wells that the forecast is conditioned on."""
        if not self.record:
            return self.watch and self.watch.also_at(self.present)
        sampling = self.record.sampling
        shares = np.linspace(0, 1, MOST_SAMPLE_TIMES)
        sampled = np.quantile(np.unique(sampling.time), shares, method="nearest")
        watch = self.watch or Watch({}, np.array([self.space.first_release]), False)
        watch = replace(watch, receptors=watch.receptors | {WELLS: Receptor(sampling.points, None)})
        return watch.also_at(np.r_[sampled, self.plume_times])

    @cached_property
    def followers(self) -> list[Follower]:
        """The receptors' cells, and those twice as large if each run measures its own error."""
        assert self.followed
        refine = int(self.cells.refine) if self.cells else next(self.runs[0].simulator.factors())
        levels = [refine, refine // 2] if self.cells and self.cells.paired else [refine]
        return [follower(self.runs, self.space, self.followed, level) for level in levels]

    @cached_property
    def kriging_at_cells(self) -> Kriging:
        assert self.record
        return self.record.kriging_at_cells()

    @cached_property
    def kriging_at_receptors(self) -> Kriging:
        assert self.record
        assert self.watch
        return self.record.kriging_at_points(self.watch.points)

    def forecast(self, run: Realization, rng: np.random.Generator) -> tuple[Maps, Maps, dict]:
        """Give a realization's maps, the model's own plume, and all else that is stored."""
        simulator, background = run.simulator, run.simulator.aquifer.background
        mapped, own = self.plume_times, self.followed
        if self.record:
            mapped = np.union1d(mapped, fullest_time(run.releases, mapped[-1]))
        own = own and replace(own, moments=moments_for(run.releases, own.moments))
        maps = simulator.maps(run.k, run.releases, mapped, own)
        plume = maps.concentration[np.searchsorted(mapped, self.plume_times)]
        moments, seen = own.moments if own else NO_TIMES, maps.seen
        if seen is None:
            seen = self.followers[0].at_points(run, run.releases, moments) if own else plume[:0]
        mass = run.true_share * (plume * simulator.holding(maps.head, self.plume_times)).sum(axis=1)
        more = {"drawn": run.values, "mass": mass}
        more |= {"background": background, "origins": run.releases[:, [X, Y]]}

        at_times, at_present = (np.isin(self.plume_times, t) for t in (self.times, self.present))
        shown, misfit, most = plume + background, None, stated_ceiling(run)
        if self.record:
            at_wells = seen[:, -len(self.record.sampling.wells) :]
            (sizes,) = error_sizes(self.space, run.values)
            misfit = self.record.misfit(sizes, background, moments, at_wells, rng)
            errors = self.record.errors
            highest_sample = errors.observed[errors.censoring >= 0].max()
            most = ceiling(run, sizes[WELL], maps.concentration.max(), highest_sample)
            more["modelled"] = shown[at_times].astype("f4")
            shown = misfit.conditioned(plume, self.plume_times, self.kriging_at_cells).clip(0, most)
        if simulator.aquifer.flow.has_rivers:
            outflow = simulator.outflow_to_rivers(run.k, run.releases)
            known = (
                misfit.carried(plume, self.plume_times, self.kriging_at_cells) if misfit else plume
            )
            more["to_rivers"] = true_discharge(run, self.space, known @ outflow, plume @ outflow)
        more["present_concentration"] = shown[at_present].astype("f4")
        if self.watch:
            more |= self._at_receptors(run, moments, seen, misfit, most)
            more["grid_score"] = rng.standard_normal()
        plain = maps._replace(concentration=plume[at_times])
        return maps._replace(concentration=shown[at_times]), plain, more

    def _at_receptors(
        self,
        run: Realization,
        moments: np.ndarray,
        seen: np.ndarray,
        misfit: Misfit | None,
        most: float,
    ) -> dict[str, np.ndarray]:
        watch, background = self.watch, run.simulator.aquifer.background
        assert watch
        # The wells come last, and may be followed for longer.
        own = np.s_[: np.searchsorted(moments, self.times[-1]) + 1, : len(watch.points)]

        def follow(level: int, releases: np.ndarray) -> np.ndarray:
            return self.followers[level].at_points(run, releases, moments)[own]

        seen, within = seen[own], moments[own[0]]
        plain = coarser = watch.concentrations(seen)
        if self.cells and self.cells.paired:
            coarser = watch.concentrations(follow(1, run.releases))
        curves, unsampled = plain + background, np.ones(len(plain))
        ceilings = receptor_ceilings(run, self.space, watch, most).clip(curves.max(axis=1))
        at_times = np.searchsorted(within, self.plume_times)
        crossing = modelled = line_discharges(run, watch, seen[at_times])
        if misfit:
            kriging = self.kriging_at_receptors
            at_points = misfit.conditioned(seen, within, kriging).clip(0, most)
            curves = watch.concentrations(at_points).clip(0, ceilings[:, None])
            known = misfit.carried(seen[at_times], self.plume_times, kriging)
            crossing = line_discharges(run, watch, known)
            unsampled = 1 - np.minimum.reduceat(kriging.closeness, watch.firsts)
        nodes = np.array([stored_moments(within, curve, self.plume_times) for curve in curves])
        found = {
            "moment": within[nodes],
            "history": np.take_along_axis(curves, nodes, 1),
            "change": np.take_along_axis(relative_change(coarser, plain), nodes, 1).astype("f4"),
            "ceiling": ceilings,
            "unsampled": unsampled,
            "began": starts(run.releases, self.space),
            "crossing": true_discharge(run, self.space, crossing, modelled),
        }
        if watch.by_source:
            found["arrived"] = arrived_masses(
                run, self.space, watch, lambda some: np.trapezoid(follow(0, some), within, axis=0)
            )
        return found
