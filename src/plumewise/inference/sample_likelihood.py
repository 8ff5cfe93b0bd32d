"""The likelihood of sources, given samples with Gaussian errors, some of them non-detects."""

import math
from typing import NamedTuple

import numpy as np

from plumewise.compiled import compiled, method
from plumewise.emulators.emulator import Emulator
from plumewise.study.aquifer import Aquifer
from plumewise.study.releases import END, START, WIDTH, X, Y, expand
from plumewise.study.samples import Results
from plumewise.study.sources import Sources

_expand = compiled(expand)


class SampleLikelihood(NamedTuple):
    emulator: Emulator
    observed: np.ndarray
    non_detect: np.ndarray
    error: np.ndarray  # (sample, 2): the variance is [0] * simulated^2 + [1]
    active: np.ndarray  # (row, column)
    frame: np.ndarray  # west, south, dx, dy
    layout: np.ndarray
    ranked: np.ndarray
    releases: np.ndarray

    @method
    def log_density(self, values: np.ndarray) -> float:
        frame, (ny, nx) = self.frame, self.active.shape
        for at in range(0, WIDTH * len(self.layout), WIDTH):
            column = min(int((values[at + X] - frame[0]) / frame[2]), nx - 1)
            row = min(int((values[at + Y] - frame[1]) / frame[3]), ny - 1)
            if not self.active[row, column] or values[at + START] >= values[at + END]:
                return -np.inf
        for pair in range(len(self.ranked)):
            if values[self.ranked[pair, 0]] < values[self.ranked[pair, 1]]:
                return -np.inf
        _expand(self.layout, values, self.releases)
        self.emulator.predict(self.releases)
        total, variances = 0.0, 1.0
        for sample in range(len(self.observed)):
            term, variance = _term(
                self.emulator.predicted[sample],
                self.observed[sample],
                self.non_detect[sample],
                self.error[sample, 0],
                self.error[sample, 1],
            )
            total, variances = total + term, variances * variance  # One logarithm serves many.
            if not 1e-150 < variances < 1e150:
                total, variances = total - 0.5 * np.log(variances), 1.0
        return total - 0.5 * np.log(variances)


def sample_likelihood(
    sources: Sources, emulator: Emulator, results: Results, aquifer: Aquifer
) -> SampleLikelihood:
    grid, error = aquifer.grid, results.variances() + emulator.error
    frame = np.array([grid.west, grid.south, grid.dx, grid.dy], float)
    active = aquifer.active.reshape(grid.shape)
    return SampleLikelihood(
        emulator,
        results.concentration,
        results.non_detect,
        error,
        active,
        frame,
        sources.layout,
        sources.ranked,
        np.empty(WIDTH * len(sources.owners)),
    )


@compiled
def sample_log_densities(
    simulated: np.ndarray, observed: np.ndarray, non_detect: np.ndarray, error: np.ndarray
) -> np.ndarray:
    """(row, sample) for rows of simulated samples."""
    densities = np.empty(simulated.shape)
    for row, i in np.ndindex(len(simulated), len(observed)):
        term, variance = _term(
            float(simulated[row, i]), observed[i], non_detect[i], error[i, 0], error[i, 1]
        )
        densities[row, i] = term - 0.5 * np.log(variance)
    return densities


@compiled
def _term(
    simulated: float, observed: float, non_detect: bool, relative: float, absolute: float
) -> tuple[float, float]:
    """A sample's log-density is the first less half the logarithm of the second."""
    variance = relative * simulated**2 + absolute
    if non_detect:
        return _log_normal_cdf((observed - simulated) / np.sqrt(variance)), 1.0
    return -0.5 * (observed - simulated) ** 2 / variance, variance


@compiled
def _log_normal_cdf(z: float) -> float:
    if z < -30:
        return -0.5 * z * z - np.log(-z * np.sqrt(2 * np.pi))
    return np.log(0.5 * math.erfc(-z / np.sqrt(2.0)))
