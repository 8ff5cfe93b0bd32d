"""Named parameters in blocks. Each part of a site declares its own, with their units and ranges."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np

from plumewise.parameters.priors import Prior, Priors, quantiles, span

ANY_NUMBER, NOT_NEGATIVE, POSITIVE = (-np.inf, np.inf), (0.0, np.inf), (1e-300, np.inf)


class Block(StrEnum):
    SOURCES = "sources"
    MEDIUM = "medium"
    FIELD = "field"
    ERROR = "error"


class Effect(StrEnum):
    """What a parameter changes in a run. This decides which responses can follow it."""

    NONE = "none"  # It acts after the run, as a background or an error does.
    AMPLITUDE = "amplitude"  # Concentrations are linear in the rates that it sets.
    RELEASE = "release"  # It sets where or when a source acts.
    RESCALING = "rescaling"  # It only rescales time or weights each lag.
    DISPERSION = "dispersion"
    FLOW = "flow"


@dataclass(frozen=True)
class Parameter:
    value: float | Prior
    block: Block
    effect: Effect = Effect.NONE
    unit: str = ""  # as `Units.spelt` takes it
    possible: tuple[float, float] = NOT_NEGATIVE
    label: str = ""  # what a sentence calls it
    source: str | None = None  # the source that it belongs to
    key: str = ""  # what it is of that source, or of the aquifer
    is_score: bool = False  # A score means something only through what is made of it.


@dataclass(frozen=True)
class ParameterSpace:
    """A draw holds the uncertain parameters, in the order of `priors`. Values hold them all."""

    parameters: dict[str, Parameter]

    @cached_property
    def values(self) -> dict[str, float | Prior]:
        return {name: parameter.value for name, parameter in self.parameters.items()}

    @cached_property
    def priors(self) -> Priors:
        return {name: value for name, value in self.values.items() if isinstance(value, Prior)}

    def priors_in(self, *blocks: Block) -> Priors:
        return {n: prior for n, prior in self.priors.items() if self.parameters[n].block in blocks}

    def priors_with(self, *effects: Effect) -> Priors:
        return {n: p for n, p in self.priors.items() if self.parameters[n].effect in effects}

    @property
    def reported(self) -> Priors:
        """The priors of the parameters that mean something by themselves."""
        return {name: p for name, p in self.priors.items() if not self.parameters[name].is_score}

    def place(self, name: str) -> int:
        """Find a parameter among the values. One that the space lacks is at -1."""
        return self._places.get(name, -1)

    def places(self, *names: str) -> np.ndarray:
        """Find those of these parameters that the space has."""
        return np.array([self._places[name] for name in names if name in self._places], int)

    def replacing(self, others: Mapping[str, float | Prior]) -> Self:
        """Give the space with other values or priors. Names that it lacks are passed over."""
        parameters = {
            name: replace(parameter, value=others[name]) if name in others else parameter
            for name, parameter in self.parameters.items()
        }
        return replace(self, parameters=parameters)

    def from_priors(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return quantiles(self.priors, rng.random((count, len(self.priors))))

    def limits(self) -> np.ndarray:
        """Give each value's lowest and highest, as rows."""
        return np.array([span(value) for value in self.values.values()], float).reshape(-1, 2)

    def template(self) -> tuple[np.ndarray, np.ndarray]:
        """Give all values, with NaN for the uncertain ones, and the places of those."""
        known = np.array([np.nan if isinstance(v, Prior) else v for v in self.values.values()])
        return known, np.flatnonzero(np.isnan(known))

    def at(self, draws: np.ndarray) -> np.ndarray:
        """Give the values of a draw, or of an array of draws."""
        known, places = self.template()
        values = np.tile(known, (*np.shape(draws)[:-1], 1))
        values[..., places] = draws
        return values

    def named(self, draw: np.ndarray) -> dict[str, float]:
        return dict(zip(self.priors, map(float, draw)))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.parameters)}
