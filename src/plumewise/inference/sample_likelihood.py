"""The likelihood of sources, given samples with Gaussian errors, some of them non-detects."""

import math
from typing import NamedTuple

import numpy as np

from plumewise.compiled import compiled, method
from plumewise.emulators.emulator import Emulator
from plumewise.study import sources
from plumewise.study.aquifer import Aquifer
from plumewise.study.samples import Results


class SampleLikelihood(NamedTuple):
    emulator: Emulator
    observed: np.ndarray
    non_detect: np.ndarray
    error: np.ndarray  # (sample, 2): the variance is [0] * simulated^2 + [1]
    active: np.ndarray  # (row, column)
    frame: np.ndarray  # west, south, dx, dy

    @method
    def log_density(self, values: np.ndarray) -> float:
        frame, (ny, nx) = self.frame, self.active.shape
        for at in range(0, len(values), sources.WIDTH):
            column = min(int((values[at + sources.X] - frame[0]) / frame[2]), nx - 1)
            row = min(int((values[at + sources.Y] - frame[1]) / frame[3]), ny - 1)
            if (
                not self.active[row, column]
                or values[at + sources.START] >= values[at + sources.END]
            ):
                return -np.inf
        self.emulator.predict(values)
        total, variances = 0.0, 1.0
        for sample in range(len(self.observed)):
            simulated = self.emulator.predicted[sample]
            variance = self.error[sample, 0] * simulated**2 + self.error[sample, 1]
            residual = self.observed[sample] - simulated
            if self.non_detect[sample]:
                total += _log_normal_cdf(residual / np.sqrt(variance))
                continue
            total -= 0.5 * residual**2 / variance
            variances *= variance  # One logarithm serves many samples.
            if not 1e-150 < variances < 1e150:
                total, variances = total - 0.5 * np.log(variances), 1.0
        return total - 0.5 * np.log(variances)


def sample_likelihood(emulator: Emulator, results: Results, aquifer: Aquifer) -> SampleLikelihood:
    grid = aquifer.grid
    error = np.tile(
        [results.relative_error**2, results.absolute_error**2], (len(results.non_detect), 1)
    )
    error = error + emulator.error
    frame = np.array([grid.west, grid.south, grid.dx, grid.dy], float)
    active = aquifer.active.reshape(grid.shape)
    return SampleLikelihood(
        emulator, results.concentration, results.non_detect, error, active, frame
    )


@compiled
def _log_normal_cdf(z: float) -> float:
    if z < -30:
        return -0.5 * z * z - np.log(-z * np.sqrt(2 * np.pi))
    return np.log(0.5 * math.erfc(-z / np.sqrt(2.0)))
