"""The checks that a record of samples is long enough for."""

import numpy as np

from plumewise.site.releases import END, RESIDUAL_AT, START
from plumewise.site.samples import LabResults, Sampling
from plumewise.site.sources import DURATION, parameter_name
from plumewise.site.space import SiteSpace

HELD_BACK_SHARE = 0.25  # of the time that the record spans
LEAST_EARLIER, LEAST_SCORED = 4, 12  # samples: of a well before the cut, and of all wells after it


def cut_time(sampling: Sampling) -> float:
    return float(sampling.time.max() - HELD_BACK_SHARE * np.ptp(sampling.time))


def scored_samples(sampling: Sampling, cut: float) -> np.ndarray:
    """Tell the samples after the cut whose wells have enough before it for the rivals."""
    earlier = np.bincount(sampling.well, sampling.time <= cut)
    return (sampling.time > cut) & (earlier[sampling.well] >= LEAST_EARLIER)


def can_be_tested(sampling: Sampling, results: LabResults) -> bool:
    cut = cut_time(sampling)
    detected = (results.concentration > 0) & ~results.non_detect & (sampling.time <= cut)
    return bool(scored_samples(sampling, cut).sum() >= LEAST_SCORED and detected.any())


def stopped_sources(space: SiteSpace, last_sample: float) -> list[int]:
    """List the sources that the study takes to have stopped wholly before the last sample."""
    latest = space.spans()[..., 1]
    spills = [space.values[parameter_name(source, DURATION)] for source in space.sources]
    ended = np.minimum(latest[:, END], latest[:, START] + spills) < last_sample
    return np.flatnonzero(ended & (space.layout[:, RESIDUAL_AT] < 0)).tolist()
