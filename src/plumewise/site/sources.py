"""The parameters of one source: its place, its times, its rate, and any history or presence."""

import numpy as np

from plumewise.parameters.priors import STANDARD_NORMAL, Prior, span
from plumewise.parameters.space import ANY_NUMBER, NOT_NEGATIVE, Block, Effect, Parameter
from plumewise.site.grid import Grid
from plumewise.site.releases import KEYS
from plumewise.site.units import MOMENT

SMOOTHNESS, PRESENT = "smoothness", "present"
UNITS = {
    "x": "{length}",
    "y": "{length}",
    "start": MOMENT,
    "end": MOMENT,
    "mass_rate": "{mass}/{time}",
    "water_rate": "{length}³/{time}",
    "concentration": "{concentration}",
    SMOOTHNESS: "{time}",
}


def parameter_name(source: str, key: str) -> str:
    return f"{source}.{key}"


def shape_key(step: int) -> str:
    """Name the normal score behind a history's step. Steps count from 0."""
    return f"shape_{step + 1}"


def possible_range(key: str, grid: Grid) -> tuple[float, float]:
    east, north = map(tuple, grid.bounds())
    return {"x": east, "y": north, "start": ANY_NUMBER, "end": ANY_NUMBER}.get(key, NOT_NEGATIVE)


def source_parameters(
    source: str,
    given: dict[str, float | Prior],
    grid: Grid,
    held: bool,
    history_steps: int = 0,
    probability: float | None = None,
) -> dict[str, Parameter]:
    """Declare a source's parameters. `given` holds a value for each of a release's `KEYS`."""
    values = {key: given[key] for key in KEYS}
    if history_steps:
        window = span(given["end"])[1] - span(given["start"])[0]
        values[SMOOTHNESS] = Prior(window / history_steps / 2, 10 * window, log=True)
        values |= dict.fromkeys(map(shape_key, range(history_steps)), STANDARD_NORMAL)
    if probability:  # The suspect is present where this lies above 0.
        values[PRESENT] = Prior(probability - 1, probability)
    effects = dict.fromkeys(("x", "y", "start", "end", "placement"), Effect.RELEASE)
    if np.any(span(given["water_rate"])):
        effects |= dict.fromkeys(("x", "y", "water_rate"), Effect.FLOW)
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
