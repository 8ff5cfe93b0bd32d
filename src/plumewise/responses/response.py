"""The protocol of all responses, and what they observe."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from plumewise.compiled import allocation_free, compiled
from plumewise.site.releases import expand
from plumewise.site.samples import Sampling

MANY_SAMPLES = 1000  # Past this many, each use of a response is costly.

expand_releases = allocation_free(expand)


@dataclass(frozen=True)
class Network:
    """Where and when a run is observed. Observations are the samples, and then any heads."""

    sampling: Sampling
    head_places: np.ndarray  # (well, 2)

    @property
    def samples(self) -> int:
        return len(self.sampling.time)

    @property
    def size(self) -> int:
        return self.samples + len(self.head_places)


class Response(Protocol):
    """A named tuple whose method compiled code can call."""

    @property
    def predicted(self) -> np.ndarray: ...

    def predict(self, values: np.ndarray) -> None:
        """Fill `predicted`, by observation, from the values of a site's parameters."""
        ...


@compiled
def predict_all(response: Response, values: np.ndarray) -> np.ndarray:
    """Give the observations for each row of values, as (draw, observation)."""
    predicted = np.empty((len(values), len(response.predicted)))
    for draw in range(len(values)):
        response.predict(values[draw])
        for observation in range(predicted.shape[1]):
            predicted[draw, observation] = response.predicted[observation]
    return predicted


@allocation_free
def remember(kept: np.ndarray, place: int, value: float) -> bool:
    """Keep a value, and tell whether it is new. A response redoes only the work that changed."""
    changed = kept[place] != value
    kept[place] = value
    return changed
