"""Choosing the cells on which receptors are followed, and measuring the grid error there.

A plume's edge, its front and a point near its source need far finer cells than its map does. A few
realizations are run on cells that are halved again and again, until the answers settle.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from plumewise.engines.simulator import ITS_SD, RICHARDSON, STILL_TO_COME
from plumewise.forecast.following import engine_runs, follower
from plumewise.forecast.moments import first_arrival, moments_for, starts, travel_times
from plumewise.forecast.realizations import Realization
from plumewise.site.receptor import Watch
from plumewise.site.releases import PLACEMENT
from plumewise.site.space import SiteSpace

FRONT_LEVELS = (1e-3, 0.5)  # of the receptor's peak: where arrival is compared
# The grid error that needs no further refining, in the peak and in the time of arrival.
SMALL_ERRORS = np.array([0.02, 0.01, 0.01])
SMALL_SHARE_OF_SPREAD = 0.25  # Such an error widens a range by 3%.
# On cells too coarse for a plume, halving them removes only about half of the error.
FIRST_ORDER = 2
UNREACHED = 1e-6  # of the plume's highest concentration
FAINT = 0.01  # Below this share of it, each factor of e allows as much error again.
MOST_SECONDS = 10  # for the finest cells, as estimated: no choice depends on the clock


class ReceptorCells(NamedTuple):
    refine: int
    paired: bool  # Each realization is also run on cells twice as large, to measure its own error.
    # (receptor, 2): the sd of ln c and of ln travel time. NaN where it could not be measured.
    error: np.ndarray
    least_error: np.ndarray  # by receptor, as the sd of ln c


def receptor_cells(probes: list[Realization], space: SiteSpace, watch: Watch) -> ReceptorCells:
    simulator = probes[0].simulator
    refine, highest = _as_mapped(probes, watch)
    if not simulator.can_halve(refine):
        unmeasured = np.full((len(watch.receptors), 2), np.nan)
        return ReceptorCells(refine, False, unmeasured, _spreading_error(probes, watch, refine))

    def affordable(factor: int) -> bool:
        first, duration = probes[0], np.ptp(watch.moments)
        each = simulator.seconds(first.k, first.releases, duration, factor)
        cheap = each * engine_runs(first, space, watch) <= MOST_SECONDS
        return cheap and simulator.can_halve(factor // 2) and not simulator.aquifer.refine

    def features(factor: int) -> np.ndarray:
        return _features(probes, space, watch, factor, UNREACHED * highest)

    def with_error(factor: int, paired: bool, error: np.ndarray) -> ReceptorCells:
        measured = np.c_[error[:, 0], error[:, 1:].max(axis=1)]
        return ReceptorCells(factor, paired, measured, _spreading_error(probes, watch, factor))

    coarse, fine = features(refine), features(2 * refine)
    error = RICHARDSON * _typical_change(coarse, fine)
    if _is_small(error, fine, highest):
        return with_error(refine, False, error)
    if not affordable(2 * refine):
        return with_error(refine, False, FIRST_ORDER * _typical_change(coarse, fine))
    refine *= 2
    while not _is_small(
        STILL_TO_COME * _typical_change(coarse, fine), fine, highest
    ) and affordable(2 * refine):
        refine *= 2
        coarse, fine = fine, features(refine)
    return with_error(refine, True, ITS_SD * _typical_change(coarse, fine))


def relative_change(coarse: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """Give about ln(fine / coarse), but never beyond 2: a coarse run may have no plume there."""
    return 2 * (fine - coarse) / (fine + coarse + 1e-300)


def _spreading_error(probes: list[Realization], watch: Watch, refine: int) -> np.ndarray:
    """The error that remains where two grids agree only by chance.

    Spreading a point over cells of size h adds a variance of up to h^2 / 4 to the plume's own,
    2 L a after a way L at a transverse dispersivity a. The peak changes by half their ratio.
    """
    aquifer = probes[0].simulator.aquifer
    added = (max(aquifer.grid.dx, aquifer.grid.dy) / refine) ** 2 / 4
    sources = np.vstack([run.releases[:, :2] for run in probes])
    ways = np.array([cdist(each.places, sources).min() for each in watch.receptors.values()])
    # Pumped water is a mixture, in which the plume's width hardly shows.
    unmixed = [each.shares is None for each in watch.receptors.values()]
    # A source's own width counts too.
    placements = (aquifer.placements[int(n)] for n in probes[0].releases[:, PLACEMENT])
    own = min(each.offsets.var(axis=0).min() for each in placements)
    return unmixed * (added / (2 * ways * aquifer.transverse + own + added) / 2)


def _as_mapped(probes: list[Realization], watch: Watch) -> tuple[int, float]:
    """The refinement that the maps take, and the highest concentration near any source."""
    first = probes[0]
    refine = first.simulator.maps(first.k, first.releases, watch.moments[1:]).refine
    moments, places = moments_for(first.releases, watch.moments), first.releases[:, :2]
    seen = first.simulator.at_points(first.k, first.releases, moments, places, refine)
    return refine, float(seen.max())


def _features(
    probes: list[Realization], space: SiteSpace, watch: Watch, refine: int, unreached: float
) -> np.ndarray:
    """Give the peak and each front's travel time, as (probe, receptor, feature)."""
    following, found = follower(probes, space, watch, refine), []
    for run in probes:
        moments = moments_for(run.releases, watch.moments)
        began = starts(run.releases, space)
        for curve in watch.concentrations(following.at_points(run, run.releases, moments)):
            peak = curve.max()
            arrivals = [first_arrival(moments, curve, level * peak) for level in FRONT_LEVELS]
            reached = peak > unreached
            found.append(
                [
                    peak + unreached,
                    *np.where(reached, travel_times(np.array(arrivals), began), np.nan),
                ]
            )
    return np.reshape(found, (len(probes), len(watch.receptors), -1))


def _typical_change(coarse: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """Give each feature's root mean square change, over the probes that reach the receptor."""
    return np.sqrt(np.ma.masked_invalid(relative_change(coarse, fine) ** 2).mean(axis=0).filled(0))


def _is_small(error: np.ndarray, features: np.ndarray, highest: float) -> bool:
    """Whether each error is small in itself, or beside the spread among the probes."""
    faintness = np.log(FAINT * (highest + 1e-300) / (features[..., :1].max(axis=0) + 1e-300))
    spread = np.ma.log(np.ma.masked_invalid(features)).std(axis=0).filled(0)
    # However wide the spread, the chance of passing a limit in its tail needs a small error.
    allowed = SMALL_SHARE_OF_SPREAD * spread.clip(max=1)
    return bool((error <= np.maximum(SMALL_ERRORS * (1 + faintness.clip(0)), allowed)).all())
