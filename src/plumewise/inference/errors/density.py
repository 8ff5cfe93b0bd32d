"""One kind of observation with its error, in the form that every route's likelihood takes."""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import compiled, method
from plumewise.inference.errors import inferred, stated
from plumewise.responses.misses import CarriedError
from plumewise.site.samples import Heads, LabResults, Sampling


class Errors(NamedTuple):
    observed: np.ndarray
    censoring: np.ndarray  # -1 for one below its limit, 1 for one above, and otherwise 0
    relative: float  # the stated sd, as a share of the simulated value
    variance: np.ndarray  # the rest of the known variance
    patterns: np.ndarray  # (pattern, observation), or for an inferred error (pattern, well)
    sizes: np.ndarray  # of an inferred error: as `ERROR_SIZES`. A stated one has none.
    firsts: np.ndarray  # each well's first sample, and the number of samples
    memory: np.ndarray  # the drift's correlation with that of the sample before
    drift_time: float
    states: np.ndarray  # (sample, 6): what the filter last knew after each
    scores: np.ndarray  # of the patterns, as `log_density` last found them
    covariance: np.ndarray  # room for theirs
    work: np.ndarray

    @method
    def log_density(self, simulated: np.ndarray) -> float:
        if len(self.sizes):
            return inferred.log_density(self, simulated)
        return stated.log_density(self, simulated)


def sample_errors(
    sampling: Sampling, results: LabResults, carried: CarriedError, drift_time: float
) -> Errors:
    """Samples are in the order of their wells and times. `drift_time` is an inferred error's."""
    observed = results.concentration
    if not results.error_inferred:
        sd = np.hypot(results.relative_error * observed, results.absolute_error)
        patterns, variance = carried.condensed(sd)
        variance = variance + results.absolute_error**2
        return _errors(observed, results.censoring, results.relative_error, variance, patterns)
    # The inferred misfit takes in the response's own error, which is as smooth in time as it is.
    patterns = inferred.smooth_patterns(sampling.places)
    gaps = np.diff(sampling.time, prepend=0).clip(0) / drift_time
    return _errors(observed, results.censoring, 0.0, 0 * observed, patterns)._replace(
        sizes=np.ones(4),
        states=np.zeros((len(observed), 6)),
        firsts=np.searchsorted(sampling.well, np.arange(len(sampling.wells) + 1)),
        memory=np.exp(-gaps),
        drift_time=float(drift_time),
    )


def head_errors(heads: Heads, carried: CarriedError) -> Errors:
    patterns, variance = carried.condensed(np.full(len(heads.head), heads.error))
    return _errors(
        heads.head, np.zeros(len(heads.head), int), 0.0, variance + heads.error**2, patterns
    )


def spreads(errors: Errors, simulated: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Give about each observation's sd. `sizes` is (..., 4), or (..., 0) for a stated error."""
    if not sizes.shape[-1]:
        shared = (errors.patterns**2).sum(axis=0)
        return np.sqrt((errors.relative * simulated) ** 2 + errors.variance + shared)
    relative = np.linalg.norm(sizes[..., [inferred.SAMPLE, inferred.WELL]], axis=-1, keepdims=True)
    return relative * np.hypot(simulated, sizes[..., [inferred.FLOOR]])


def standard_misses(
    errors: Errors, one: np.ndarray, other: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Give how far two simulations lie apart, in the sd that each observation has at `one`."""
    if not sizes.shape[-1]:
        return (one - other) / spreads(errors, one, sizes)
    floor = sizes[..., [inferred.FLOOR]]
    relative = spreads(errors, 0 * one, sizes) / floor
    return (np.arcsinh(one / floor) - np.arcsinh(other / floor)) / relative


@compiled
def slopes(errors: Errors, simulated: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Give the log-density's derivative by each simulated value, from differences."""
    found = np.empty(len(simulated))
    if len(errors.sizes):
        inferred.fill_slopes(errors, simulated, steps, found)
    else:
        stated.fill_slopes(errors, simulated, steps, found)
    return found


def _errors(
    observed: np.ndarray,
    censoring: np.ndarray,
    relative: float,
    variance: np.ndarray,
    patterns: np.ndarray,
) -> Errors:
    count = len(patterns)
    return Errors(
        observed=np.array(observed, float),
        censoring=censoring,
        relative=float(relative),
        variance=variance,
        patterns=np.ascontiguousarray(patterns),
        sizes=np.empty(0),
        firsts=np.zeros(1, int),
        memory=np.empty(0),
        drift_time=np.inf,
        states=np.empty((0, 6)),
        scores=np.zeros(count),
        covariance=np.zeros((count, count)),
        work=np.zeros((3, max(len(observed), count))),
    )
