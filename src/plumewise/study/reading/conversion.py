"""Units as labs write them, and conversion between them."""

import functools
import re
from typing import Any

from plumewise.errors import StudyError
from plumewise.study.schema.study import UnitsSection
from plumewise.study.units import GRAMS, Units

# Labs mean mass per litre of water by ppm and ppb.
ALIASES = {"ppm": "mg/L", "ppb": "ug/L", "mcg/l": "ug/L", "gpd/ft": "gallon/day/ft"}
ALIASES |= {"gpd/ft2": "gallon/day/ft**2", "metres": "m", "meters": "m", "feet": "ft"}
DATUM = re.compile(r"(?<=m|t)[ _]?(a\.?o\.?d|a?msl|a\.?s\.?l|ahd|nap|nhn|n[ag]vd ?\d*)\.?$")


def read_units(section: UnitsSection) -> Units:
    for key, default in UnitsSection().model_dump(exclude_none=True).items():
        try:
            factor(getattr(section, key), default)
        except StudyError as error:
            raise StudyError(str(error), "units", key) from None
    grams = factor(section.concentration, "mg/L") * factor(section.length, "m") ** 3
    mass = next((name for name, size in GRAMS.items() if abs(grams / size - 1) < 1e-9), None)
    mass = mass or f"({section.concentration})·{section.length}³"
    zero = section.time_zero.isoformat() if section.time_zero else None
    days = factor(section.time, "d")
    return Units(section.length, section.time, section.concentration, mass, zero, days, grams)


@functools.cache
def factor(unit: str, target: str) -> float:
    """What to multiply by, to go from `unit` to `target`."""
    if unit == target:
        return 1.0
    try:
        return float(_registry().Quantity(1, _spelt(unit)).to(_spelt(target)).magnitude)
    except Exception:  # pint raises many kinds of error for text that is no unit
        raise StudyError(f"{unit!r} is not a unit that converts to {target}: correct it") from None


def _spelt(unit: str) -> str:
    # Capitals are dropped: to a lab, MG/L is not megagrams.
    unit = DATUM.sub("", unit.strip().lower())
    return re.sub(r"(?<=[a-z])(-?\d)", r"**\1", ALIASES.get(unit, unit))


@functools.cache
def _registry() -> Any:
    import pint  # Most studies convert nothing and are spared the import.

    return pint.UnitRegistry()
