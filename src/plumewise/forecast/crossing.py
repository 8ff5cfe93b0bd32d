"""The mass that the flow carries through the receptors."""

from collections.abc import Callable

import numpy as np

from plumewise.forecast.realizations import Realization
from plumewise.site.receptor import Watch
from plumewise.site.releases import alone
from plumewise.site.space import SiteSpace


def line_discharges(run: Realization, watch: Watch, plume: np.ndarray) -> np.ndarray:
    """Turn (time, point) into the mass that crosses each line in unit time, as (receptor, time).

    Only the direction that carries more counts, so a plume that passes through a closed line is
    counted once. A receptor that is no line gets NaN.
    """
    found = np.full((len(watch.receptors), len(plume)), np.nan)
    if all(receptor.crossings is None for receptor in watch.receptors.values()):
        return found
    discharges = run.simulator.discharges(run.k, run.releases, watch.points)
    parts = zip(found, watch.split(discharges.T), watch.split(plume))
    for row, (receptor, flow), (_, own) in parts:
        if receptor.crossings is not None:
            water = (flow.T * receptor.crossings).sum(axis=1)
            row[:] = np.maximum(own @ water.clip(0), own @ (-water).clip(0))
    return found


def arrived_masses(
    run: Realization, space: SiteSpace, watch: Watch, exposure: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Give the mass from each source, as (source, receptor), in a unit of each receptor's own.

    `exposure` gives each point's concentration under some releases, integrated over time.
    """
    flows = _water_through_points(run, watch)
    by_source = (alone(run.releases, space.owners == n) for n in range(len(space.sources)))
    return np.add.reduceat([flows * exposure(own) for own in by_source], watch.firsts, axis=1)


def _water_through_points(run: Realization, watch: Watch) -> np.ndarray:
    """Give each point's share of the water that passes its receptor."""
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
    return np.concatenate([each / each.sum() for each in flows])
