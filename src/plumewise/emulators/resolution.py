"""Choosing the cells on which samples are simulated, once for all scenarios."""

from typing import NamedTuple

import numpy as np

from plumewise.engines.simulator import Simulator
from plumewise.study.samples import Sampling


class Resolution(NamedTuple):
    refine: int
    undershoot: float
    reference_samples: np.ndarray  # from a forward run of the reference sources


def resolve(
    simulator: Simulator, k: np.ndarray, releases: np.ndarray, sampling: Sampling
) -> Resolution:
    maps = simulator.maps(k, releases, np.unique(np.quantile(sampling.time, [0, 0.5, 1])))
    simulator.least_refine = maps.refine
    return Resolution(maps.refine, maps.undershoot, simulator.samples(k, releases, sampling))
