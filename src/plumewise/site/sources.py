"""The parameters of one source: its place, its times, and how its rate runs through them."""

from typing import NamedTuple

import numpy as np

from plumewise.parameters.priors import STANDARD_NORMAL, Prior, span
from plumewise.parameters.space import ANY_NUMBER, NOT_NEGATIVE, POSITIVE, Block, Effect, Parameter
from plumewise.site.grid import Grid
from plumewise.site.releases import KEYS, LATER_STEPS
from plumewise.site.units import MOMENT

SMOOTHNESS, PRESENT, OPEN_FROM, MASS, DURATION = "smoothness", "present", "open", "mass", "duration"
FRACTION, RESIDUAL_HALF_LIFE = "residual.fraction", "residual.half_life"
UNITS = {
    "x": "{length}",
    "y": "{length}",
    "start": MOMENT,
    "end": MOMENT,
    "mass_rate": "{mass}/{time}",
    "water_rate": "{length}³/{time}",
    "concentration": "{concentration}",
    "half_life": "{time}",
    MASS: "{mass}",
    FRACTION: "",
    RESIDUAL_HALF_LIFE: "{time}",
    SMOOTHNESS: "{time}",
}


class History(NamedTuple):
    steps: int
    open_from: float | None  # Where the source has no end, its equal steps end here.


def parameter_name(source: str, key: str) -> str:
    return f"{source}.{key}"


def shape_key(step: int) -> str:
    """Name the normal score behind a history's step. Steps count from 0."""
    return f"shape_{step + 1}"


def possible_range(key: str, grid: Grid) -> tuple[float, float]:
    east, north = map(tuple, grid.bounds())
    ranges = {"x": east, "y": north, "start": ANY_NUMBER, "end": ANY_NUMBER, FRACTION: (0.0, 1.0)}
    return POSITIVE if key.endswith("half_life") else ranges.get(key, NOT_NEGATIVE)


def source_parameters(
    source: str,
    given: dict[str, float | Prior],
    grid: Grid,
    held: bool,
    history: History | None = None,
    probability: float | None = None,
) -> dict[str, Parameter]:
    """Declare a source's parameters, in the order that `expand` takes.

    `given` holds a value for each of a release's `KEYS`, and those of any spill or residual.
    """
    keys = *KEYS, MASS, DURATION, FRACTION, RESIDUAL_HALF_LIFE
    values = {key: given[key] for key in keys if key in given}
    if history:
        until = span(given["end"])[1] if history.open_from is None else history.open_from
        window = until - span(given["start"])[0]
        values[SMOOTHNESS] = Prior(window / history.steps / 2, 10 * window, log=True)
        values |= dict.fromkeys(map(shape_key, range(history.steps)), STANDARD_NORMAL)
        if history.open_from is not None:
            values[OPEN_FROM] = history.open_from
            values |= {f"later_{step + 1}": STANDARD_NORMAL for step in range(LATER_STEPS)}
    if probability:  # The suspect is present where this lies above 0.
        values[PRESENT] = Prior(probability - 1, probability)
    timing = "x", "y", "start", "end", "half_life", RESIDUAL_HALF_LIFE, "placement"
    effects = dict.fromkeys(timing, Effect.RELEASE)
    if np.any(span(given["water_rate"])):
        effects |= dict.fromkeys(("x", "y", "water_rate"), Effect.FLOW)
    if np.any(span(given["concentration"])):  # A surrogate learns such a source whole.
        effects[FRACTION] = Effect.RELEASE
    if held:  # Only what lies above the background is released.
        effects["concentration"] = Effect.RELEASE
    return {
        parameter_name(source, key): Parameter(
            value,
            Block.SOURCES,
            effects.get(key, Effect.AMPLITUDE),
            UNITS.get(key, ""),
            possible_range(key, grid),
            source=source,
            key=key,
            is_score=key not in UNITS,
        )
        for key, value in values.items()
    }
