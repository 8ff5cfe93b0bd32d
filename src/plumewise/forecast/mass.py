"""The mass that each source has released."""

import numpy as np
import pandas as pd

from plumewise.forecast.intervals import QUANTILES, statistics
from plumewise.inference.posterior import thinned
from plumewise.site.releases import END, START, mass_rates
from plumewise.site.sources import Sources

COLUMNS = ["source", "time", "mean", *QUANTILES]
MOST_DRAWS = 10_000


def released_mass(sources: Sources, draws: np.ndarray, time: float) -> pd.DataFrame:
    """By `time`. An absent suspect counts as 0, and the row with no source is of all together."""
    releases = sources.releases(thinned(draws, MOST_DRAWS))
    masses = mass_rates(releases) * (
        np.minimum(releases[..., END], time) - releases[..., START]
    ).clip(0)
    totals = {
        name: masses[:, sources.owners == n].sum(axis=1) for n, name in enumerate(sources.names)
    }
    if len(totals) > 1:
        totals[""] = masses.sum(axis=1)
    return pd.DataFrame(
        [(name, time, *statistics(v)) for name, v in totals.items()], columns=COLUMNS
    )
