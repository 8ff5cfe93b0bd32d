"""Units as labs write them, and conversion between them."""

import functools
import re
from typing import Any

from plumewise.errors import StudyError
from plumewise.files.amounts import amount_per_volume

ALIASES = {"gpd/ft": "gallon/day/ft", "gpd/ft2": "gallon/day/ft**2"}
ALIASES |= {"metres": "m", "meters": "m", "feet": "ft"}
DATUM = re.compile(r"(?<=m|t)[ _]?(a\.?o\.?d|a?msl|a\.?s\.?l|ahd|nap|nhn|n[ag]vd ?\d*)\.?$")
SURVEY_FOOT = re.compile(
    r"(?i)(u\.?s\.?[ _-]?(survey[ _]?)?|survey[ _]?)f(oo|ee)?t|f(oo|ee)?t[ _]?us"
)
INTERNATIONAL_FOOT = re.compile(r"(?i)(international|intl?\.?|i)[ _]?f(oo|ee)?t")


def factor(unit: str, target: str) -> float:
    """What to multiply by, to go from `unit` to `target`."""
    if (found := factor_if_any(unit, target)) is None:
        both = amount_per_volume(unit) and amount_per_volume(target)
        mend = "correct it, or make it the study's `units.concentration`" if both else "correct it"
        raise StudyError(f"{unit!r} is not a unit that converts to {target}: {mend}")
    return found


@functools.cache
def factor_if_any(unit: str, target: str) -> float | None:
    if unit == target:
        return 1.0
    own, wanted = amount_per_volume(unit), amount_per_volume(target)
    if own or wanted:
        return own.over(wanted) if own and wanted else None
    try:
        return float(_registry().Quantity(1, _spelt(unit)).to(_spelt(target)).magnitude)
    except Exception:  # pint raises many kinds of error for text that is no unit
        return None


def _spelt(unit: str) -> str:
    unit = DATUM.sub("", unit.strip().lower())
    if SURVEY_FOOT.fullmatch(unit):
        return "survey_foot"
    if INTERNATIONAL_FOOT.fullmatch(unit):
        return "ft"
    unit = re.sub(r"\by(rs)?\b", "year", ALIASES.get(unit, unit))
    return re.sub(r"(?<=[a-z])(-?\d)", r"**\1", unit)


@functools.cache
def _registry() -> Any:
    import pint  # Most studies convert nothing and are spared the import.

    return pint.UnitRegistry()
