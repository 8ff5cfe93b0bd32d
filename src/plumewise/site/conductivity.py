"""Conductivity as a random field, with its measurements."""

from dataclasses import dataclass

import numpy as np

from plumewise.parameters.priors import STANDARD_NORMAL, Prior
from plumewise.parameters.space import ANY_NUMBER, Block, Effect, Parameter, ParameterSpace

FIELD_KEYS = ("mean", "variance", "length", "nugget")
LARGEST_MEAN_LN_K = 30
# The scores of the patterns by which a field moves the observations, where it is not sampled whole.
PATTERN_SCORES = tuple(f"conductivity.shape_{number}" for number in range(1, 13))


@dataclass(frozen=True)
class Measurements:
    places: np.ndarray  # (measurement, 2), or in a layered model as `Cells.in_space`
    ln_k: np.ndarray
    error: float = 0.0  # the sd of each


@dataclass(frozen=True)
class Covariance:
    name: str = "exponential"
    smoothness: float = 1.5
    ratio: float = 1.0
    angle: float = 0.0
    vertical: float | None = None


@dataclass(frozen=True)
class RandomField:
    covariance: Covariance
    space: ParameterSpace  # the FIELD_KEYS, in their order


def field_parameter(key: str, value: float | Prior) -> Parameter:
    return Parameter(
        value,
        Block.FIELD,
        Effect.FLOW,
        "{length}" if key == "length" else "",
        (-LARGEST_MEAN_LN_K, LARGEST_MEAN_LN_K) if key == "mean" else (0, np.inf),
        f"a {'correlation length' if key == 'length' else key}",
    )


def pattern_parameters() -> dict[str, Parameter]:
    score = Parameter(STANDARD_NORMAL, Block.FIELD, possible=ANY_NUMBER, is_score=True)
    return dict.fromkeys(PATTERN_SCORES, score)
