"""Named numbers, some of them uncertain."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from plumewise.parameters.priors import Prior, Priors, quantiles


@dataclass(frozen=True)
class Parameters:
    values: dict[str, float | Prior]

    @property
    def priors(self) -> Priors:
        return {name: value for name, value in self.values.items() if isinstance(value, Prior)}

    def replacing(self, others: Mapping[str, float | Prior]) -> Self:
        return replace(self, values={n: others.get(n, value) for n, value in self.values.items()})

    def from_priors(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return quantiles(self.priors, rng.random((count, len(self.priors))))

    def template(self) -> tuple[np.ndarray, np.ndarray]:
        """All values, with NaN for the uncertain ones, and where those stand."""
        known = np.array([np.nan if isinstance(v, Prior) else v for v in self.values.values()])
        return known, np.flatnonzero(np.isnan(known))

    def at(self, uncertain: np.ndarray) -> np.ndarray:
        """All values, given the uncertain ones, (..., parameter), in the order of `priors`."""
        known, places = self.template()
        values = np.tile(known, (*np.shape(uncertain)[:-1], 1))
        values[..., places] = uncertain
        return values
