"""What a sampler sees: a log-density over a box. Points are on each prior's sampling scale."""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import method
from plumewise.densities import Likelihood
from plumewise.parameters.priors import Priors
from plumewise.parameters.space import Parameters

STRETCHES = 25  # A sampler is tuned this often in a round, and keeps its steps in as many parts.


class Target(NamedTuple):
    box: np.ndarray  # (parameter, 4): lowest, highest, the prior's centre and its precision
    log_scale: np.ndarray
    places: np.ndarray  # of the uncertain parameters among `values`
    values: np.ndarray
    likelihood: Likelihood

    @method
    def log_prior(self, point: np.ndarray) -> float:
        total = 0.0
        for i in range(len(point)):
            if not self.box[i, 0] <= point[i] <= self.box[i, 1]:
                return -np.inf
            total -= 0.5 * self.box[i, 3] * (point[i] - self.box[i, 2]) ** 2
        return total

    @method
    def log_likelihood(self, point: np.ndarray) -> float:
        for i in range(len(point)):
            self.values[self.places[i]] = np.exp(point[i]) if self.log_scale[i] else point[i]
        return self.likelihood.log_density(self.values)

    @method
    def log_density(self, point: np.ndarray) -> float:
        prior = self.log_prior(point)
        return prior + self.log_likelihood(point) if prior > -np.inf else prior


def make_target(parameters: Parameters, likelihood: Likelihood) -> Target:
    priors = parameters.priors.values()
    box = np.array([[*p.to_scale([p.low, p.high]), p.centre, p.sd**-2] for p in priors])
    values, places = parameters.template()
    return Target(box, np.array([prior.log for prior in priors]), places, values, likelihood)


def to_points(priors: Priors, values: np.ndarray) -> np.ndarray:
    return np.stack([p.to_scale(values[..., i]) for i, p in enumerate(priors.values())], axis=-1)


def to_values(priors: Priors, points: np.ndarray) -> np.ndarray:
    return np.stack([p.from_scale(points[..., i]) for i, p in enumerate(priors.values())], axis=-1)
