"""Numbers in sentences, with no more digits than are known."""

import math
from typing import Any

from plumewise.site.units import Units

NO_RANGE = 0.01  # of the value: a narrower range of grid error is not worth telling


def rounded(value: float, scale: float | None = None) -> str:
    """Round to two digits of `scale`, or to three of the value itself."""
    size = abs(value) / 10 if scale is None else scale
    if not math.isfinite(value) or not size > 0:
        return f"{value:.10g}"
    decimals = 1 - math.floor(math.log10(size))
    if decimals > 7:
        return f"{value:.2e}"
    text = f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}"
    return text.rstrip("0").rstrip(".") if scale is None and "." in text else text


def estimate(middle: float, low: float, high: float, unit: str = "") -> str:
    """Write as in `128 m (122 to 134)`. A range over powers of ten keeps its low end's digits."""
    low_end = rounded(float(f"{low:.2g}")) if 0 < 10 * low < high else rounded(low, high - low)
    low_end = "0" if 0 < low < 1e-5 * high else low_end
    ends = f"({low_end} to {rounded(high, high - low)})"
    return " ".join(
        filter(None, [rounded(middle, min(high - low, abs(middle)) or None), unit, ends])
    )


def percent(share: float) -> str:
    """Draws cannot show certainty."""
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def told(row: Any, unit: str, least_range: float = 0) -> str:
    """A row's median, with its range if it has one."""
    if row.q95 - row.q05 > least_range * abs(row.q50):
        return estimate(row.q50, row.q05, row.q95, unit)
    return f"{rounded(row.q50)} {unit}".strip()


def told_date(row: Any, units: Units) -> str:
    """Write a date and its range, to the month where that is years wide."""
    length = 7 if (row.q95 - row.q05) * units.days > 730 else 10
    middle, low, high = (units.when(time)[:length] for time in (row.q50, row.q05, row.q95))
    return f"{'in' if length == 7 else 'on'} {middle} ({low} to {high})"


def arrival(time: float, units: Units) -> str:
    if math.isinf(time):
        return "not by the end"
    return units.when(time) if units.time_zero else f"{rounded(time)} {units.time}"


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
