"""What a sampler sees: a log-density over a box. Points are on each prior's sampling scale."""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import allocation_free, method
from plumewise.densities import Likelihood
from plumewise.parameters.priors import Priors
from plumewise.parameters.space import ParameterSpace

FIRST, LAST = range(2)
STRETCHES = 25  # A sampler is tuned this often in a round, and keeps its steps in as many parts.


class Target(NamedTuple):
    box: np.ndarray  # (parameter, 4): lowest, highest, the prior's centre and its precision
    log_scale: np.ndarray
    places: np.ndarray  # of the uncertain parameters among `values`
    values: np.ndarray
    likelihood: Likelihood
    switched: np.ndarray  # (block, FIRST or LAST coordinate) of the blocks that can be off

    @method
    def log_likelihood(self, point: np.ndarray) -> float:
        for i in range(len(point)):
            self.values[self.places[i]] = np.exp(point[i]) if self.log_scale[i] else point[i]
        return self.likelihood.log_density(self.values)

    @method
    def log_density(self, point: np.ndarray) -> float:
        prior = log_prior(self.box, point)
        return prior + self.log_likelihood(point) if prior > -np.inf else prior


@allocation_free
def log_prior(box: np.ndarray, point: np.ndarray) -> float:
    total = 0.0
    for i in range(len(point)):
        if not box[i, 0] <= point[i] <= box[i, 1]:
            return -np.inf
        total -= 0.5 * box[i, 3] * (point[i] - box[i, 2]) ** 2
    return total


def make_target(
    space: ParameterSpace, likelihood: Likelihood, switched: np.ndarray | None = None
) -> Target:
    priors = space.priors.values()
    box = np.array([[*p.to_scale([p.low, p.high]), p.centre, p.sd**-2] for p in priors])
    values, places = space.template()
    blocks = np.empty((0, 2), int) if switched is None else switched
    return Target(box, np.array([p.log for p in priors]), places, values, likelihood, blocks)


def to_points(priors: Priors, values: np.ndarray) -> np.ndarray:
    return np.stack([p.to_scale(values[..., i]) for i, p in enumerate(priors.values())], axis=-1)


def to_values(priors: Priors, points: np.ndarray) -> np.ndarray:
    return np.stack([p.from_scale(points[..., i]) for i, p in enumerate(priors.values())], axis=-1)
