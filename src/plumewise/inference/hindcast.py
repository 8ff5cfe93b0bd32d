"""Testing a study's forecast on the last part of its own record, beside two simple rivals."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import theilslopes

from plumewise.inference.errors.density import spreads
from plumewise.inference.errors.inferred import FLOOR, FREEDOM
from plumewise.inference.errors.prediction import shifted, well_misfits
from plumewise.inference.inversion import Inversion
from plumewise.inference.observations import Observations
from plumewise.site.record import cut_time, scored_samples
from plumewise.site.samples import LabResults, Sampling

REPEATED, MOST_IN_TREND = 4, 12  # the last samples of a well that each rival takes
NEVER_REACHED = 1e30  # times the highest sample
PREDICTIONS = 2000
MODEL, REPEATING, TREND = "model", "repeating", "trend"
COLUMNS = ["method", "time", "samples", "error", "held", "width"]


def holding_back(inversion: Inversion) -> Inversion:
    """Hide the later samples, as non-detects under a limit that nothing reaches.

    Such samples say nothing, and every response still simulates them.
    """
    results, later = inversion.results, inversion.sampling.time > cut_time(inversion.sampling)
    limit = NEVER_REACHED * results.concentration.max()
    hidden = replace(
        results,
        concentration=np.where(later, limit, results.concentration),
        non_detect=results.non_detect | later,
        over_range=results.over_range & ~later,
    )
    return replace(inversion, results=hidden)


def bands(
    observations: Observations,
    sampling: Sampling,
    values: np.ndarray,
    predicted: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Give the 5, 50 and 95% quantiles of each scored sample, from draws that never saw it."""
    scored, errors = scored_samples(sampling, cut_time(sampling)), observations.samples
    shape, drawn = (-(-PREDICTIONS // len(values)), scored.sum()), []
    simulated = observations.with_background(values, predicted)
    for own, sizes in zip(simulated, values[:, observations.size_places]):
        if sizes.size:
            misfits = well_misfits(errors, sampling, sizes, own)
            centre, scale = misfits.at(sampling.well[scored], sampling.time[scored])
            misfit = centre + scale * rng.standard_t(FREEDOM, shape)
            drawn.append(shifted(own[scored], misfit, sizes[FLOOR]))
        else:
            drawn.append(rng.normal(own[scored], spreads(errors, own, sizes)[scored], shape))
    return np.quantile(np.vstack(drawn), [0.05, 0.5, 0.95], axis=0)


def scores(
    sampling: Sampling, results: LabResults, cut: float, scored: np.ndarray, band: np.ndarray
) -> pd.DataFrame:
    """Score the model's `band` for the `scored` samples, and the rivals, in decades.

    Values below half the lowest earlier result count as that. A forecast that keeps to a censored
    sample's side of its limit does not miss it.
    """
    values = results.concentration
    least = values[(sampling.time <= cut) & (values > 0)].min() / 2
    seen, side = np.log10(values[scored].clip(least)), results.censoring[scored]

    def misses(forecast: np.ndarray) -> np.ndarray:
        missed = seen - forecast
        return np.where(side * missed < 0, 0, missed)

    low, middle, high = np.log10(band.clip(least))
    held = ((low <= seen) | (side > 0)) & ((seen <= high) | (side < 0))
    rivals = _rivals(sampling, np.log10((values / (1 + results.non_detect)).clip(least)), cut)
    rows = [(MODEL, np.abs(misses(middle)).mean(), held.mean(), np.median(high - low))]
    for name, forecast in zip((REPEATING, TREND), rivals[:, scored].clip(np.log10(least))):
        rows.append((name, np.abs(misses(forecast)).mean(), np.nan, np.nan))
    table = pd.DataFrame(rows, columns=["method", "error", "held", "width"])
    return table.assign(time=cut, samples=scored.sum())[COLUMNS]


def _rivals(sampling: Sampling, logs: np.ndarray, cut: float) -> np.ndarray:
    """Give the median of each well's last samples and Sen's line through them, as (2, sample)."""
    found = np.zeros((2, len(logs)))
    for well in np.unique(sampling.well[sampling.time <= cut]):
        own = sampling.well == well
        earlier = np.flatnonzero(own & (sampling.time <= cut))[-MOST_IN_TREND:]
        times, values = sampling.time[earlier], logs[earlier]
        slope = theilslopes(values, times).slope if np.ptp(times) else 0.0
        found[0, own] = np.median(values[-REPEATED:])
        found[1, own] = np.median(values - slope * times) + slope * sampling.time[own]
    return found
