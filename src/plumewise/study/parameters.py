"""Named numbers, some of them uncertain."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from plumewise.errors import StudyError
from plumewise.study.priors import Prior, Priors, quantiles
from plumewise.study.schema.base import PriorSection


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


def read_value(
    written: float | PriorSection, possible: tuple[float, float], key: tuple[str | int, ...]
) -> float | Prior:
    """A number or prior that keeps within `possible`. Only a normal's tails are cut to fit."""
    low, high = possible
    allowed = f"at least {low:.10g}" if np.isinf(high) else f"from {low:.10g} to {high:.10g}"
    if not isinstance(written, PriorSection):
        if not low <= written <= high:
            raise StudyError(f"this is {written:.10g}, but must be {allowed}", *key)
        return written
    prior = written.prior()
    stated = written.uniform or written.loguniform or written.bounds or (prior.centre,)
    if min(stated) < low or max(stated) > high:
        raise StudyError(f"this prior must keep to values {allowed}: narrow it", *key)
    return prior.within(low, high)
