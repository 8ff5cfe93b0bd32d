"""The density of the samples, given simulated ones. Censored ones count as beyond their limits.

A stated error is Gaussian and independent. An unknown one is on the scale asinh(c / floor), which
is logarithmic well above the floor. It is Student's t with four degrees of freedom, about a misfit
that a well's samples share and that drifts over the span of the sampling. A Kalman filter carries
that misfit from sample to sample.
"""

import math
from typing import NamedTuple

import numpy as np

from plumewise.compiled import compiled, method
from plumewise.site.samples import LabResults, Sampling

SAMPLE, WELL, FLOOR = range(3)
FREEDOM = 4
# What the model leaves out bends the plume at all wells alike, and that part of the misfit passes
# for another source. So wells count as if their misfits had this correlation.
WELL_CORRELATION = 0.3
# A real misfit is smoother than the filter's, so samples past this many a well tell less.
USEFUL_SAMPLES = 5


class SampleErrors(NamedTuple):
    observed: np.ndarray
    censoring: np.ndarray  # -1 for a sample below its limit, 1 for one above, and otherwise 0
    variances: np.ndarray  # (sample, 2): the known part is [0] * simulated^2 + [1]
    memory: np.ndarray  # the misfit's correlation with that of the well's sample before
    unknown: np.ndarray  # SAMPLE, WELL and FLOOR, or nothing where the error is stated
    window: np.ndarray  # the first sample to count, and the one after the last

    @method
    def log_density(self, simulated: np.ndarray) -> float:
        return self.unknown_error(simulated) if len(self.unknown) else self.stated_error(simulated)

    @method
    def stated_error(self, simulated: np.ndarray) -> float:
        total, variances = 0.0, 1.0
        for i in range(self.window[0], self.window[1]):
            variance = self.variances[i, 0] * simulated[i] ** 2 + self.variances[i, 1]
            miss = self.observed[i] - simulated[i]
            if self.censoring[i]:
                total += _log_normal_cdf(-self.censoring[i] * miss / np.sqrt(variance))
            else:
                total, variances = total - 0.5 * miss**2 / variance, variances * variance
            if not 1e-150 < variances < 1e150:  # One logarithm serves many.
                total, variances = total - 0.5 * np.log(variances), 1.0
        return total - 0.5 * np.log(variances)

    @method
    def unknown_error(self, simulated: np.ndarray) -> float:
        own, shared, floor = self.unknown[SAMPLE] ** 2, self.unknown[WELL] ** 2, self.unknown[FLOOR]
        total, product, misfit, doubt = 0.0, 1.0, 0.0, 0.0
        for i in range(self.window[0], self.window[1]):
            memory, seen, made = self.memory[i], self.observed[i], simulated[i]
            misfit, doubt = memory * misfit, shared + memory**2 * (doubt - shared)
            size, made_size = np.sqrt(seen**2 + floor**2), np.sqrt(made**2 + floor**2)
            noise = own + (self.variances[i, 0] * made**2 + self.variances[i, 1]) / made_size**2
            scale = np.sqrt(noise + doubt)
            z = (np.log((seen + size) / (made + made_size)) - misfit) / scale
            tail = 1 + z * z / FREEDOM
            if self.censoring[i]:
                side = -self.censoring[i]  # Above a limit is the mirror image of below it.
                below, z = _student_below(side * z, tail)
                z *= side
                product, tail = product / below**2, 1 + z * z / FREEDOM
            else:
                product, below = product * (scale * size) ** 2 * tail ** (FREEDOM + 1), 0.0
            if not 1e-100 < product < 1e100:
                total, product = total - 0.5 * np.log(product), 1.0
            # An outlier moves the misfit less, and a non-detect that was expected hardly at all.
            gain = doubt / (doubt + noise * max(1.0, tail * FREEDOM / (FREEDOM + 1)))
            misfit, doubt = misfit + gain * z * scale, doubt * (1 - gain * (1 - below**2))
        return total - 0.5 * np.log(product)


def sample_errors(
    sampling: Sampling, results: LabResults, more: np.ndarray | float = 0
) -> SampleErrors:
    """Samples are in the order of their wells and times. `more` adds to the known variances."""
    gaps = np.diff(sampling.time, prepend=0).clip(0) / (np.ptp(sampling.time) or 1)
    return SampleErrors(
        results.concentration,
        results.censoring,
        results.variances() + more,
        np.exp(-gaps) * (np.diff(sampling.well, prepend=-1) == 0),
        np.ones(3 * results.error_inferred),
        np.array([0, len(gaps)]),
    )


def power_for_shared_misfit(sampling: Sampling, results: LabResults) -> float:
    """The effective number of wells, over their number."""
    if not results.error_inferred:
        return 1.0
    reached = np.unique(sampling.well[~results.non_detect])
    repeats = max(1, len(sampling.well) / len(sampling.wells) / USEFUL_SAMPLES)
    return 1 / (1 + WELL_CORRELATION * (len(reached) - 1)) / np.cbrt(repeats)


def spreads(errors: SampleErrors, simulated: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """About each sample's sd. `unknown` is (..., 3), or (..., 0) for a stated error."""
    variance = errors.variances[:, 0] * simulated**2 + errors.variances[:, 1]
    if unknown.shape[-1]:
        own, shared, floor = np.moveaxis(unknown, -1, 0)[..., None]
        variance = variance + (own**2 + shared**2) * (simulated**2 + floor**2)
    return np.sqrt(variance)


@compiled
def slopes(errors: SampleErrors, simulated: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The log-density's derivative by each simulated sample, from differences within its well."""
    count, found, first = len(simulated), np.empty(len(simulated)), 0
    for end in range(1, count + 1):
        if end == count or errors.memory[end] == 0 or not len(errors.unknown):
            errors.window[0], errors.window[1] = first, end
            here = errors.log_density(simulated)
            for i in range(first, end):
                value, simulated[i] = simulated[i], simulated[i] + steps[i]
                found[i], simulated[i] = (errors.log_density(simulated) - here) / steps[i], value
            first = end
    errors.window[0] = 0
    return found


@compiled
def _student_below(z: float, tail: float) -> tuple[float, float]:
    """The chance that t with four degrees of freedom lies below z, and its mean there."""
    root = np.sqrt(tail)
    rise = 1 + z / (2 * root) if z > 0 else 1 / (tail - z * root / 2)
    below = rise**2 * (3 - rise) / 4
    return below, -0.5 / (tail * root * below)


@compiled
def _log_normal_cdf(z: float) -> float:
    if z < -30:
        return -0.5 * z * z - np.log(-z * np.sqrt(2 * np.pi))
    return np.log(0.5 * math.erfc(-z / np.sqrt(2.0)))
