"""Numbers and priors, kept to what each parameter can be."""

from dataclasses import replace

import numpy as np

from plumewise.errors import StudyError
from plumewise.parameters.priors import Prior
from plumewise.parameters.space import POSITIVE, Parameter
from plumewise.study.schema.base import PriorSection


def middle(value: float | Prior) -> float:
    return float(value.quantile(0.5)) if isinstance(value, Prior) else value


def read_value(
    written: float | PriorSection, possible: tuple[float, float], key: tuple[str | int, ...]
) -> float | Prior:
    """A number or prior that keeps within `possible`. Only a normal's tails are cut to fit."""
    low, high = possible
    allowed = f"at least {low:.10g}" if np.isinf(high) else f"from {low:.10g} to {high:.10g}"
    allowed = "above 0" if low == POSITIVE[0] else allowed
    if not isinstance(written, PriorSection):
        if not low <= written <= high:
            raise StudyError(f"this is {written:.10g}, but must be {allowed}", *key)
        return written
    prior = written.prior()
    stated = written.uniform or written.loguniform or written.bounds or (prior.centre,)
    if min(stated) < low or max(stated) > high:
        raise StudyError(f"this prior must keep to values {allowed}: narrow it", *key)
    # A normal's tail at 0 would give an aquifer that nothing crosses.
    return prior.within(max(stated) * 1e-3 if low == POSITIVE[0] and prior.low <= 0 else low, high)


def read_parameter(
    kind: Parameter, written: float | PriorSection, key: tuple[str | int, ...]
) -> Parameter:
    """Give a kind of parameter the value that is written at this place in the study file."""
    return replace(kind, value=read_value(written, kind.possible, key))


def middles(parameters: dict[str, Parameter]) -> dict[str, float]:
    return {name: middle(parameter.value) for name, parameter in parameters.items()}
