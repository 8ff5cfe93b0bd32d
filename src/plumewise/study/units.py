"""The study's units and its calendar."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

GRAMS = {"ng": 1e-9, "µg": 1e-6, "mg": 1e-3, "g": 1, "kg": 1e3}


@dataclass(frozen=True)
class Units:
    length: str = "m"
    time: str = "d"
    concentration: str = "mg/L"
    mass: str = "g"
    time_zero: str | None = None  # the date of time 0, where the study has dates
    days: float = 1.0  # in a unit of time
    grams: float = 1.0  # in a unit of mass
    symbol: str = "K"  # T where the field is of transmissivity

    @property
    def conductivity(self) -> str:
        return f"{self.length}{'²' * (self.symbol == 'T')}/{self.time}"

    def dates(self, time: ArrayLike) -> np.ndarray:
        seconds = np.round(np.multiply(time, self.days * 86_400))
        return np.datetime64(str(self.time_zero), "s") + seconds.astype("timedelta64[s]")

    def when(self, time: float) -> str:
        """As in `2021-03-04` or `150 d`."""
        return str(self.dates(time))[:10] if self.time_zero else f"{time:.10g} {self.time}"

    def mass_for(self, amount: float) -> tuple[str, float]:
        """A unit that suits this mass, and its size in the study's."""
        fitting = [name for name, size in GRAMS.items() if size <= amount * self.grams]
        unit = max(fitting, key=GRAMS.__getitem__, default="µg")
        return unit, GRAMS[unit] / self.grams

    def is_date(self, parameter: str) -> bool:
        return bool(self.time_zero) and parameter.rpartition(".")[2] in ("start", "end")

    def of(self, parameter: str) -> str:
        """The unit of a parameter such as `tank.x`; empty where it has none."""
        if parameter.startswith("conductivity.zone_"):
            return self.conductivity
        return {
            "k": self.conductivity,
            "longitudinal": self.length,
            "transverse": self.length,
            "vertical": self.length,
            "decay": f"per {self.time}",
            "background": self.concentration,
            "floor": self.concentration,
            "direction": "degrees",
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
