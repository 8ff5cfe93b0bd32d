"""Whether the samples agree that a source has stopped.

The fitted samples are scaled, with and without a steady leak that goes on from the source's end,
and any inferred error's sizes are fitted anew each time. The leak has one more parameter, so a gain
in log-likelihood of 5 would come by chance about once in a thousand studies.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from plumewise.inference.inversion import Inversion
from plumewise.inference.observations import observed_density
from plumewise.responses.misses import CarriedError
from plumewise.site.record import stopped_sources
from plumewise.site.releases import END

COLUMNS = ["source", "gain", "fraction"]
CLEAR_GAIN = 5
FRACTIONS = np.geomspace(1e-6, 1, 13)  # of the last rate: where the search starts


def leak_table(
    inversion: Inversion, simulator: Any, k: np.ndarray, draw: np.ndarray, fitted: np.ndarray
) -> pd.DataFrame:
    """Try a leak from each stopped source, at one draw. `fitted` holds the posterior's samples."""
    space, sampling, rows = inversion.space, inversion.sampling, []
    simulator, k = simulator.at(k, space.named(draw))
    releases = space.releases(draw)
    stopped = simulator.samples(k, releases, sampling)
    plume = (fitted - simulator.aquifer.background).clip(0)
    for source in stopped_sources(space, sampling.time.max()):
        leaking = releases.copy()
        leaking[np.flatnonzero(space.owners == source)[-1], END] = np.inf
        leak = (simulator.samples(k, leaking, sampling) - stopped).clip(0)
        rows.append((space.sources[source], *_best_leak(inversion, draw, plume, leak)))
    return pd.DataFrame(rows, columns=COLUMNS)


def _best_leak(
    inversion: Inversion, draw: np.ndarray, plume: np.ndarray, leak: np.ndarray
) -> tuple[float, float]:
    """Give the gain in log-likelihood, and the leak's share of the source's last rate."""
    # A stated error does not hold the grid's, so a tenth of the plume is allowed for it.
    allowed = np.r_[(0.1 * plume) ** 2, 0 * inversion.heads.head]
    observations = inversion.observations(CarriedError(np.empty((0, len(allowed))), allowed))
    values, places = inversion.space.at(draw[None])[0], observations.size_places

    def cost(logs: np.ndarray, leaks: bool) -> float:
        scale, fraction, *sizes = np.exp(logs)
        values[places] = sizes
        predicted = np.r_[scale * (plume + leaks * fraction * leak), inversion.heads.head]
        return -observed_density(observations, values, predicted)

    bounds = np.log(np.vstack([(0.1, 10), FRACTIONS[[0, -1]], inversion.space.limits()[places]]))
    start = np.log([1, 1, *values[places]])
    without = minimize(cost, start, (False,), "L-BFGS-B", bounds=bounds)
    starts = [np.r_[without.x[0], np.log(fraction), without.x[2:]] for fraction in FRACTIONS]
    start = min(starts, key=lambda logs: cost(logs, True))
    best = minimize(cost, start, (True,), "L-BFGS-B", bounds=bounds)
    return max(float(without.fun - best.fun), 0), float(np.exp(best.x[1]))
