"""From where a source appears to be to where it may be, when the model is known to be wrong.

Heterogeneity that the model lacks bends and delays the plume on its way to the wells. That part
of the misfit leaves no residual: it looks exactly like a source in another place, at another time.
It grows with the way travelled and with the misfit that does show, and each draw is moved to suit.
"""

import numpy as np

from plumewise.site.aquifer import Aquifer
from plumewise.site.releases import END, KEYS, START, WIDTH
from plumewise.site.samples import LabResults, Sampling
from plumewise.site.sources import Sources

# Each is an sd for a unit of `error.well`, as a share of the distance or the time to the wells.
ALONG, ACROSS, DELAY = 0.45, 0.25, 0.3
CANDIDATES = 20


def displaced(
    draws: np.ndarray,
    sources: Sources,
    aquifer: Aquifer,
    sampling: Sampling,
    results: LabResults,
    rng: np.random.Generator,
) -> np.ndarray:
    """(draw, parameter). Of several candidates for each draw, one is chosen by the priors."""
    # The root keeps one hot well from standing for the whole plume.
    weights = np.sqrt(np.where(results.non_detect, 0, results.concentration.clip(0)))
    seen_at = np.average(sampling.places[sampling.well], 0, weights)
    seen_when, misfit = np.average(sampling.time, 0, weights), sources.errors(draws)[:, 1]
    names, values, moved = list(sources.priors), sources.at(draws), draws.copy()
    for number, source in enumerate(sources.names):
        own = values[:, number * WIDTH :].T
        east, north = (seen_at - own[:2].T).T
        travel = (seen_when - (own[START] + np.minimum(own[END], seen_when)) / 2).clip(0)
        best = np.full(len(draws), -np.inf)
        for _ in range(CANDIDATES):
            along, across, delay = (
                misfit * rng.standard_normal((3, len(draws))) * np.c_[ALONG, ACROSS, DELAY].T
            )
            shifts = (
                along * east - across * north,
                along * north + across * east,
                *[delay * travel] * 2,
            )
            candidate, worth = moved.copy(), rng.gumbel(size=len(draws))
            for key, shift in zip(KEYS, shifts):
                if prior := sources.priors.get(name := f"{source}.{key}"):
                    column = names.index(name)
                    candidate[:, column] = draws[:, column] + shift
                    worth += prior.log_density(candidate[:, column])
            better = (worth > best) & sources.possible(candidate, aquifer)
            moved[better], best[better] = candidate[better], worth[better]
    return moved
