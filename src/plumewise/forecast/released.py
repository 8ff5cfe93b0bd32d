"""What each source has released: its mass, and the rate in each step of its history."""

import numpy as np
import pandas as pd

from plumewise.forecast.intervals import QUANTILES, statistics
from plumewise.inference.posterior import thinned
from plumewise.site.releases import END, MASS_RATE, START, STEP_COUNT, released_by
from plumewise.site.space import SiteSpace

MOST_DRAWS = 10_000


def released_mass(space: SiteSpace, draws: np.ndarray, time: float) -> pd.DataFrame:
    """Give the mass by `time`. An absent suspect counts as 0, and no source means all together."""
    releases = space.releases(thinned(draws, MOST_DRAWS))
    masses = released_by(releases, time)
    totals = {
        name: masses[:, space.owners == n].sum(axis=1) for n, name in enumerate(space.sources)
    }
    if len(totals) > 1:
        totals[""] = masses.sum(axis=1)
    rows = [(name, time, *statistics(values)) for name, values in totals.items()]
    return pd.DataFrame(rows, columns=["source", "time", "mean", *QUANTILES])


def rate_histories(space: SiteSpace, draws: np.ndarray) -> pd.DataFrame:
    """Give the rate as each step begins. Times that are uncertain are given by their medians."""
    releases = space.releases(thinned(draws, MOST_DRAWS)).swapaxes(0, 1)
    rows = [
        (
            space.sources[owner],
            *np.median(step[:, [START, END]], axis=0),
            *statistics(step[:, MASS_RATE]),
        )
        for owner, step in zip(space.owners, releases)
        if space.layout[owner, STEP_COUNT] > 1
    ]
    return pd.DataFrame(rows, columns=["source", "start", "end", "mean", *QUANTILES])
