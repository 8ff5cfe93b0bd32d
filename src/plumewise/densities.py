"""Calling a compiled log-density from Python, which would run its method uncompiled."""

from typing import Protocol

import numpy as np

from plumewise.compiled import compiled


class Likelihood(Protocol):
    def log_density(self, values: np.ndarray) -> float: ...


@compiled
def log_densities(likelihood: Likelihood, points: np.ndarray) -> np.ndarray:
    densities = np.empty(len(points))
    for i in range(len(points)):
        densities[i] = likelihood.log_density(points[i])
    return densities


@compiled
def log_density(likelihood: Likelihood, values: np.ndarray) -> float:
    return likelihood.log_density(values)
