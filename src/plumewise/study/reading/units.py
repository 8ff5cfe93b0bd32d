"""The `units` section."""

from plumewise.errors import StudyError
from plumewise.files.amounts import amount_per_volume
from plumewise.files.conversion import factor
from plumewise.site.units import Units, multiples
from plumewise.study.schema.study import UnitsSection


def read_units(section: UnitsSection) -> Units:
    for key, default in (("length", "m"), ("time", "d")):
        try:
            factor(getattr(section, key), default)
        except StudyError as error:
            raise StudyError(str(error), "units", key) from None
    if not (amount := amount_per_volume(section.concentration)):
        raise StudyError(
            f"{section.concentration!r} is not an amount in a volume: write one such as ug/L, "
            "pCi/L, mmol/L or mg/L as N",
            *("units", "concentration"),
        )
    size = amount.size * factor(section.length, "m") ** 3
    named = multiples(amount.symbol, amount.basis).items()
    mass = next((name for name, each in named if abs(size / each - 1) < 1e-9), None)
    return Units(
        length=section.length,
        time=section.time,
        concentration=section.concentration,
        mass=mass or f"({section.concentration})·{section.length}³",
        time_zero=section.time_zero.isoformat() if section.time_zero else None,
        days=factor(section.time, "d"),
        amount=amount.symbol,
        mass_size=size,
        basis=amount.basis,
    )
