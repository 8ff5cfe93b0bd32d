"""What an inferred error says of each well's misfit at any time, given the well's samples.

At a sample this is what the filter of inferred.py knew just after it. Between samples it is
interpolated. Beyond them the drift forgets, so that after the last one it is the likelihood's own
distribution for a further sample.

The filter takes a sample that is far off as an outlier, which is right for the fit. But it may be
the first sign of a change. So the forecast goes half-way to such a sample and grows less sure, and
all the way once a second one agrees.
"""

from typing import NamedTuple

import numpy as np

from plumewise.densities import log_density
from plumewise.inference.errors.density import Errors
from plumewise.inference.errors.inferred import (
    BETWEEN,
    DRIFT,
    DRIFT_VARIANCE,
    DRIFTED,
    FLOOR,
    OFFSET,
    OFFSET_VARIANCE,
    SAMPLE,
    VOLATILITY,
    WELL,
)
from plumewise.site.samples import Sampling

FAR_OFF = 3  # scales of Student's t, which one sample in twenty-five passes by chance


class WellMisfits(NamedTuple):
    sampling: Sampling
    states: np.ndarray  # as those of `Errors`
    sizes: np.ndarray
    drift_time: float

    def at(self, wells: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the centre and the scale of Student's t. `wells` and `times` are broadcast."""
        sampled = self.sampling.time
        first = np.searchsorted(self.sampling.well, wells)
        last = np.searchsorted(self.sampling.well, wells, "right") - 1
        nearest = np.clip(times, sampled[first], sampled[last])
        # Each well gets its own stretch of one axis, so that one search serves them all.
        stretch = 2 * np.ptp(sampled) + 1
        axis = sampled + stretch * self.sampling.well
        place = np.interp(nearest + stretch * wells, axis, np.arange(len(sampled)))
        before = place.astype(int)
        after = np.minimum(before + 1, last)
        offset, drift, offset_variance, drift_variance, between, volatility = (
            state[before] + (place - before) * (state[after] - state[before])
            for state in self.states.T
        )
        memory = np.exp(-np.abs(times - nearest) / self.drift_time)
        known = offset_variance + 2 * memory * between + memory**2 * drift_variance
        drifting = (1 - memory**2) * self.sizes[DRIFT] * self.sizes[WELL] ** 2
        fresh = volatility * (drifting + self.sizes[SAMPLE] ** 2)
        return offset + memory * drift, np.sqrt(known.clip(0) + fresh)


def well_misfits(
    errors: Errors, sampling: Sampling, sizes: np.ndarray, simulated: np.ndarray
) -> WellMisfits:
    """Filter the samples against one simulation of them, which includes the background."""
    errors.sizes[:] = sizes
    log_density(errors, simulated)
    states, floor = errors.states.copy(), sizes[FLOOR]
    left = np.arcsinh(errors.observed / floor) - np.arcsinh(simulated / floor)
    left -= states[:, OFFSET] + states[:, DRIFTED]
    variance = states[:, OFFSET_VARIANCE] + states[:, DRIFT_VARIANCE] + 2 * states[:, BETWEEN]
    variance += states[:, VOLATILITY] * sizes[SAMPLE] ** 2
    jump = left * ((left**2 > FAR_OFF**2 * variance) & (errors.censoring * left >= 0))
    again = np.r_[False, (jump[1:] * jump[:-1] > 0) & (np.diff(sampling.well) == 0)]
    states[:, DRIFTED] += np.where(again, jump, jump / 2)
    states[:, DRIFT_VARIANCE] += np.where(again, jump / 6, jump / 3) ** 2
    return WellMisfits(sampling, states, sizes, errors.drift_time)


def shifted(concentration: np.ndarray, misfit: np.ndarray, floor: float) -> np.ndarray:
    """Add a misfit on the scale asinh(c / floor)."""
    return floor * np.sinh((np.arcsinh(concentration / floor) + misfit).clip(0, 100))
