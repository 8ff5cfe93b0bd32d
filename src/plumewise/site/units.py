"""The study's units and its calendar."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

MOMENT = "{moment}"  # the unit of a time that a study with dates shows as a date
PREFIXES = {"p": 1e-12, "n": 1e-9, "µ": 1e-6, "m": 1e-3, "": 1, "k": 1e3, "M": 1e6}
PREFIXES |= {"G": 1e9, "T": 1e12}
# The smallest and the largest multiple in which each amount is usually given.
USUAL = {"g": "nk", "mol": "nk", "eq": "nk", "Ci": "pk", "Bq": "mT"}


def multiples(amount: str, basis: str) -> dict[str, float]:
    """The usual units of an amount such as g or Ci, smallest first, each with its size."""
    least, most = (PREFIXES[prefix] for prefix in USUAL.get(amount, ["", ""]))
    return {
        f"{prefix}{amount} {basis}".strip(): size
        for prefix, size in PREFIXES.items()
        if least <= size <= most
    }


@dataclass(frozen=True)
class Units:
    length: str = "m"
    time: str = "d"
    concentration: str = "mg/L"
    mass: str = "g"  # a concentration times a volume, which may be an activity such as nCi
    time_zero: str | None = None  # the date of time 0, where the study has dates
    days: float = 1.0  # in a unit of time
    amount: str = "g"  # what a concentration counts, such as g, Ci or mol
    mass_size: float = 1.0  # of `amount` in a unit of mass
    basis: str = ""  # the N of "mg/L as N"
    symbol: str = "K"  # T where the field is of transmissivity

    @property
    def conductivity(self) -> str:
        return f"{self.length}{'²' * (self.symbol == 'T')}/{self.time}"

    def dates(self, time: ArrayLike) -> np.ndarray:
        seconds = np.round(np.multiply(time, self.days * 86_400))
        return np.datetime64(str(self.time_zero), "s") + seconds.astype("timedelta64[s]")

    def when(self, time: float) -> str:
        """Write a time as in `2021-03-04` or `150 d`."""
        return str(self.dates(time))[:10] if self.time_zero else f"{time:.10g} {self.time}"

    def mass_for(self, amount: float) -> tuple[str, float]:
        """A unit that suits this mass, and its size in the study's."""
        sizes = multiples(self.amount, self.basis)
        fitting = [name for name, size in sizes.items() if size <= amount * self.mass_size]
        unit = fitting[-1] if fitting else next(iter(sizes))
        return unit, sizes[unit] / self.mass_size

    def is_date(self, unit: str) -> bool:
        return bool(self.time_zero) and unit == MOMENT

    def spelt(self, unit: str) -> str:
        """Put the study's own units into one such as `{mass}/{time}`."""
        return unit.format(**vars(self), moment=self.time, conductivity=self.conductivity)
