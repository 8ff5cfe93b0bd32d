"""Running a batch of the forecast's ensemble."""

from dataclasses import replace

import numpy as np
import xarray as xr

from plumewise.batch import Batch
from plumewise.engines.simulator import Maps
from plumewise.forecast.following import Follower, follower
from plumewise.forecast.misfit import Residuals, ceilings
from plumewise.forecast.moments import moments_for, starts, stored_moments
from plumewise.forecast.realizations import Realization
from plumewise.forecast.receptor_cells import ReceptorCells, relative_change
from plumewise.site.misfit import WELL_ERROR
from plumewise.site.receptor import Watch
from plumewise.site.releases import CONCENTRATION, END, START, alone, mass_rates
from plumewise.site.space import SiteSpace

CURVE = ("receptor", "node")
DIMENSIONS = {
    "drawn": ("parameter",),
    "moment": CURVE,
    "history": CURVE,  # above the background
    "change": CURVE,  # from the same run on cells twice as large
    "background": (),
    "misfit": ("receptor",),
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
    residuals: Residuals | None = None,
) -> xr.Dataset:
    """The maps of each realization, and its curves at the receptors."""
    extras: dict = {}
    followers = []
    if watch:
        watch = runs[0].simulator.with_pump_shares(watch)
        refine = int(cells.refine) if cells else 1
        levels = [refine, refine // 2] if cells and cells.paired else [refine]
        followers = [follower(runs, space, watch, level) for level in levels]

    def one_run(row: int, rng: np.random.Generator) -> tuple:
        run, simulator = runs[row], runs[row].simulator
        own = watch and replace(watch, moments=moments_for(run.releases, watch.moments))
        mapped = (
            np.union1d(times, _fullest(run.releases, times[-1])) if own and residuals else times
        )
        maps = simulator.maps(run.k, run.releases, mapped, own)
        highest = maps.concentration.max()
        maps = maps._replace(concentration=maps.concentration[np.searchsorted(mapped, times)])
        more: dict = {"drawn": run.values, "background": simulator.aquifer.background}
        if own:
            more |= _at_receptors(run, space, own, times, followers, maps.seen)
            more["grid_score"] = rng.standard_normal()
            more["began"] = starts(run.releases, space)
            places = more.pop("places")
            more["misfit"], more["ceiling"] = np.zeros(len(places)), np.full(len(places), np.inf)
            if residuals:
                values, peaks = space.named(run.values), more["history"].max(axis=1)
                more["misfit"] = residuals.misfits(run.draw, values, places, peaks, rng)
                # The water that passes the source is as uncertain as any other.
                at_source = max(highest * np.exp(values[WELL_ERROR]), residuals.highest)
                more["ceiling"] = np.maximum(ceilings(run, space, own, at_source), peaks)
        if batch.first + row == 0:
            extras["grid_error"] = simulator.grid_error(run.k, run.releases, times, maps)
        return maps._replace(concentration=maps.concentration + simulator.aquifer.background), more

    maps, more = zip(*batch.each("runs", one_run))
    for name in more[0]:
        extras[name] = (("realization", *DIMENSIONS[name]), np.array([each[name] for each in more]))
    return stack_maps(list(maps), times).assign(extras)


def _fullest(releases: np.ndarray, last: float) -> float:
    """Give the time at which the strongest release has raised its cells the most."""
    strengths = (mass_rates(releases) + releases[:, CONCENTRATION]) * (releases[:, START] < last)
    return min(releases[strengths.argmax(), END], last)


def _at_receptors(
    run: Realization,
    space: SiteSpace,
    watch: Watch,
    times: np.ndarray,
    followers: list[Follower],
    seen: np.ndarray | None,
) -> dict[str, np.ndarray]:
    moments, finest = watch.moments, followers[0]
    seen = finest.at_points(run, run.releases, moments) if seen is None else seen
    curves = coarser = watch.concentrations(seen)
    if len(followers) > 1:
        coarser = watch.concentrations(followers[1].at_points(run, run.releases, moments))
    nodes = np.array([stored_moments(moments, curve, times) for curve in curves])
    found = {
        "places": np.array(
            [each.places[own.max(axis=0).argmax()] for each, own in watch.split(seen)]
        ),
        "moment": moments[nodes],
        "history": np.take_along_axis(curves, nodes, 1),
        "change": np.take_along_axis(relative_change(coarser, curves), nodes, 1).astype("f4"),
    }
    if watch.by_source:
        flows = _water_through_points(run, watch)
        passed = [
            flows * np.trapezoid(finest.at_points(run, own, moments), moments, axis=0)
            for own in (alone(run.releases, space.owners == n) for n in range(len(space.sources)))
        ]
        found["arrived"] = np.add.reduceat(passed, watch.firsts, axis=1)
    return found


def _water_through_points(run: Realization, watch: Watch) -> np.ndarray:
    """The water that passes each point, in a unit that may differ between receptors."""
    discharges = run.simulator.discharges(run.k, run.releases, watch.points)
    flows = []
    for receptor, own in watch.split(discharges.T):
        speeds = np.hypot(*own) + 1e-300
        if receptor.crossings is None:
            flows.append(speeds if receptor.shares is None else receptor.shares)
            continue
        # A line that follows the flow is still reached, by dispersion.
        beside = 0.01 * speeds * np.hypot(*receptor.crossings.T)
        flows.append(np.abs((own.T * receptor.crossings).sum(axis=1)) + beside)
    flows = [each / each.sum() for each in flows]
    return np.concatenate(flows)
