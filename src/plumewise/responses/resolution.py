"""Choosing the cells on which samples are simulated, and measuring the grid error that is left."""

import functools
from typing import NamedTuple

import numpy as np

from plumewise.engines.simulator import RICHARDSON, Simulator
from plumewise.responses.error import error_model, knees
from plumewise.site.samples import Sampling

PROBES = 8
GOOD_ENOUGH = 0.03  # as a relative sd, after widening for its correlation

Run = tuple[np.ndarray, np.ndarray, dict[str, float]]  # K, releases and the values behind them


class Resolution(NamedTuple):
    refine: int
    undershoot: float
    reference_samples: np.ndarray  # from a forward run of the reference sources
    grid_error: np.ndarray  # (sample, 2), as `LabResults.variances`; 0 where it was not measured


def resolve(
    simulator: Simulator,
    reference: tuple[np.ndarray, np.ndarray],
    probes: list[Run],
    sampling: Sampling,
    most_cells: int,
) -> Resolution:
    """`probes` are prior draws. Cells are halved while their number stays within `most_cells`."""
    maps = simulator.maps(*reference, np.unique(np.quantile(sampling.time, [0, 0.5, 1])))
    factor, error = maps.refine, np.zeros((len(sampling.time), 2))

    @functools.cache
    def samples(factor: int) -> np.ndarray:
        varied = ((*simulator.at(k, values), releases) for k, releases, values in probes)
        return np.array([each.samples(k, r, sampling, factor) for each, k, r in varied])

    if not simulator.aquifer.refine and simulator.can_halve(factor):
        coarse, fine = samples(factor), samples(2 * factor)
        knee = knees(fine)
        error = error_model(coarse, coarse + RICHARDSON * (fine - coarse), knee)
        while typical(error) > GOOD_ENOUGH and 4 * factor**2 * len(reference[0]) <= most_cells:
            factor *= 2
            # In theory a third of the last change is left. Points shift within their cells as
            # these are halved, so the whole of it is carried.
            error = error_model(samples(factor), samples(factor // 2), knee)
    true = simulator.samples(*reference, sampling, factor) + simulator.aquifer.background
    return Resolution(factor, maps.undershoot, true, error)


def typical(error: np.ndarray) -> float:
    """The relative sd, as a root mean square over the samples."""
    return float(np.sqrt(error[:, 0].mean()))
