"""The most that the sources could put into the water, which no misfit may pass."""

import numpy as np

from plumewise.forecast.realizations import Realization
from plumewise.site.receptor import Watch
from plumewise.site.releases import CONCENTRATION, END, HALF_LIFE, MASS_RATE, START, mass_rates
from plumewise.site.space import SiteSpace


def fullest_time(releases: np.ndarray, last: float) -> float:
    """Give about the time at which the strongest release has raised its cells the most."""
    strengths = (mass_rates(releases) + releases[:, CONCENTRATION]) * (releases[:, START] < last)
    strongest = releases[strengths.argmax()]
    return min(strongest[END], strongest[START] + strongest[HALF_LIFE] / 2, last)


def stated_ceiling(run: Realization) -> float:
    """Give the highest concentration of any source, if all of them state one."""
    aquifer = run.simulator.aquifer
    if run.releases[:, MASS_RATE].any() or aquifer.model:
        return np.inf
    return run.releases[:, CONCENTRATION].max() + aquifer.background


def true_discharge(
    run: Realization, space: SiteSpace, conditioned: np.ndarray, modelled: np.ndarray
) -> np.ndarray:
    """Scale a discharge to the true rates. No misfit takes it past the highest of those."""
    most = np.inf if run.simulator.aquifer.holds_a_source else _highest_rates(run, space)
    return run.true_share * np.minimum(conditioned, np.maximum(modelled, most))


def _highest_rates(run: Realization, space: SiteSpace) -> float:
    """Steady flow carries no more than each source's highest rate, whenever that came."""
    rates = mass_rates(run.releases)
    return sum(rates[space.owners == n].max() for n in range(len(space.sources)))


def ceiling(run: Realization, misfit: float, highest_cell: float, highest_sample: float) -> float:
    """Give the highest concentration at any source, with the background.

    A mass rate states none, so its cells stand for it, in water that is as uncertain as any other.
    """
    found = max(run.releases[:, CONCENTRATION].max(), highest_cell)
    if run.releases[:, MASS_RATE].any():
        by_mass = highest_cell * np.exp(misfit)
        found = max(found, by_mass, highest_sample)
    return found + run.simulator.aquifer.background


def receptor_ceilings(run: Realization, space: SiteSpace, watch: Watch, most: float) -> np.ndarray:
    """Lower the ceiling `most` for each pumping well, whose water dilutes all that reaches it."""
    aquifer, found = run.simulator.aquifer, np.full(len(watch.receptors), most, float)
    if aquifer.model or aquifer.holds_a_source or not aquifer.flow.steady:
        return found
    highest = _highest_rates(run, space)
    for number, receptor in enumerate(watch.receptors.values()):
        same = (aquifer.hydraulics.pump_places == receptor.places[0]).all(axis=1)
        pumped = aquifer.hydraulics.periods[0].pumping[same].sum() * (receptor.shares is not None)
        if pumped > 0:
            found[number] = min(most, aquifer.background + highest / pumped)
    return found
