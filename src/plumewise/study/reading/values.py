"""Numbers and priors, kept to what each parameter can be."""

import numpy as np

from plumewise.errors import StudyError
from plumewise.parameters.priors import Prior
from plumewise.site.grid import Grid
from plumewise.study.schema.base import PriorSection

LARGEST_MEAN_LN_K = 30
ABOVE_ZERO = 1e-300
RANGES = {
    "start": (-np.inf, np.inf),
    "end": (-np.inf, np.inf),
    "direction": (-np.inf, np.inf),
    "mean": (-LARGEST_MEAN_LN_K, LARGEST_MEAN_LN_K),
    "porosity": (1e-4, 1),
    "retardation": (1, np.inf),
    "k": (ABOVE_ZERO, np.inf),
}


def possible_range(parameter: str, grid: Grid) -> tuple[float, float]:
    key = parameter.rpartition(".")[2]
    places = dict(zip("xy", map(tuple, grid.bounds())))
    return (RANGES | places).get("k" if key.startswith("zone_") else key, (0, np.inf))


def middle(value: float | Prior) -> float:
    return float(value.quantile(0.5)) if isinstance(value, Prior) else value


def read_value(
    written: float | PriorSection, possible: tuple[float, float], key: tuple[str | int, ...]
) -> float | Prior:
    """A number or prior that keeps within `possible`. Only a normal's tails are cut to fit."""
    low, high = possible
    allowed = f"at least {low:.10g}" if np.isinf(high) else f"from {low:.10g} to {high:.10g}"
    allowed = "above 0" if low == ABOVE_ZERO else allowed
    if not isinstance(written, PriorSection):
        if not low <= written <= high:
            raise StudyError(f"this is {written:.10g}, but must be {allowed}", *key)
        return written
    prior = written.prior()
    stated = written.uniform or written.loguniform or written.bounds or (prior.centre,)
    if min(stated) < low or max(stated) > high:
        raise StudyError(f"this prior must keep to values {allowed}: narrow it", *key)
    # A normal's tail at 0 would give an aquifer that nothing crosses.
    return prior.within(max(stated) * 1e-3 if low == ABOVE_ZERO and prior.low <= 0 else low, high)
