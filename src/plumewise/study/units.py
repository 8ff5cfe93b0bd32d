"""The study's units, and conversion into them."""

import functools
import re
from dataclasses import dataclass
from typing import Any

from plumewise.errors import StudyError
from plumewise.study.schema.study import UnitsSection

# Labs mean mass per litre of water by these.
WATER_SHARES = {"ppm": "mg/L", "ppb": "ug/L"}


@dataclass(frozen=True)
class Units:
    length: str = "m"
    time: str = "d"
    concentration: str = "mg/L"
    mass: str = "g"

    @property
    def conductivity(self) -> str:
        return f"{self.length}/{self.time}"

    def of(self, parameter: str) -> str:
        """The unit of a parameter such as `tank.x`; empty where it has none."""
        return {
            "x": self.length,
            "y": self.length,
            "length": self.length,
            "start": self.time,
            "end": self.time,
            "smoothness": self.time,
            "mass_rate": f"{self.mass}/{self.time}",
            "water_rate": f"{self.length}³/{self.time}",
            "concentration": self.concentration,
        }.get(parameter.rpartition(".")[2], "")


def read_units(section: UnitsSection) -> Units:
    for key, default in UnitsSection():
        try:
            factor(getattr(section, key), default)
        except StudyError as error:
            raise StudyError(str(error), "units", key) from None
    grams = factor(section.concentration, "mg/L") * factor(section.length, "m") ** 3
    named = {"ng": 1e-9, "µg": 1e-6, "mg": 1e-3, "g": 1, "kg": 1e3}
    mass = next((name for name, size in named.items() if abs(grams / size - 1) < 1e-9), None)
    mass = mass or f"({section.concentration})·{section.length}³"
    return Units(section.length, section.time, section.concentration, mass)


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
    unit = unit.strip().lower()
    return re.sub(r"(?<=[a-z])(-?\d)", r"**\1", WATER_SHARES.get(unit, unit))


@functools.cache
def _registry() -> Any:
    import pint  # Most studies convert nothing and are spared the import.

    return pint.UnitRegistry()
