"""Samples and heads with their errors. Every route's posterior has this one density of them."""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import compiled, method
from plumewise.inference.errors.density import Errors, head_errors, sample_errors
from plumewise.inference.errors.inferred import drift_time
from plumewise.responses.misses import CarriedError
from plumewise.site.medium import BACKGROUND
from plumewise.site.misfit import ERROR_SIZES
from plumewise.site.samples import Heads, LabResults, Sampling
from plumewise.site.space import SiteSpace

NO_HEADS = Heads(np.empty((0, 2)), np.empty(0), 1.0)
NO_SAMPLING = Sampling((), np.empty((0, 2)), np.empty(0, int), np.empty(0))
NO_RESULTS = LabResults(np.empty(0), np.empty(0, bool), 0.0, 1.0)


class Observations(NamedTuple):
    samples: Errors
    heads: Errors
    size_places: np.ndarray  # of an inferred error's sizes among the values
    background_place: int  # or -1 where it is known
    background: np.ndarray  # one number
    simulated: np.ndarray  # the samples of the last call, with the background

    @method
    def set_values(self, values: np.ndarray) -> None:
        if self.background_place >= 0:
            self.background[0] = values[self.background_place]
        for n in range(len(self.size_places)):
            self.samples.sizes[n] = values[self.size_places[n]]

    @method
    def log_density(self, predicted: np.ndarray) -> float:
        """`predicted` holds the samples above the background, and then the heads."""
        count = len(self.simulated)
        for sample in range(count):
            self.simulated[sample] = max(predicted[sample], 0.0) + self.background[0]
        density = self.samples.log_density(self.simulated)
        if len(self.heads.observed):
            density += self.heads.log_density(predicted[count:])
        return density

    def with_background(self, values: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Give the samples among each row of `predicted`, with the background of that row."""
        known = self.background_place < 0
        background = self.background if known else values[..., [self.background_place]]
        return predicted[..., : len(self.simulated)].clip(0) + background


def observations_of(
    space: SiteSpace,
    background: float,
    sampling: Sampling,
    results: LabResults,
    heads: Heads,
    carried: CarriedError,
) -> Observations:
    count = len(sampling.time)
    lasting = drift_time(sampling.time, space.first_release) if results.error_inferred else np.inf
    return Observations(
        sample_errors(sampling, results, carried.of(slice(count)), lasting),
        head_errors(heads, carried.of(slice(count, None))),
        space.places(*ERROR_SIZES),
        space.place(BACKGROUND),
        np.array([background], float),
        np.empty(count),
    )


@compiled
def observed_density(
    observations: Observations, values: np.ndarray, predicted: np.ndarray
) -> float:
    observations.set_values(values)
    return observations.log_density(predicted)
