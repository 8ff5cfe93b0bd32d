"""Dates as people write them. An order of day and month is taken from evidence, or asked for."""

import re
from datetime import date, datetime, timedelta

from dateutil import parser

from plumewise.errors import StudyError
from plumewise.files.delimited import number

SPREADSHEET_ZERO = date(1899, 12, 30)
SERIALS = (7306, 109_575)  # 1920 to 2199
YEAR_LAST = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)(?!\d)")
DATE_CELL = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+")  # as a workbook gives it
COMPACT = re.compile(r"(19|20)\d{6}")
# A part that is missing shows as a difference between two parses.
DEFAULTS = (datetime(2001, 1, 1), datetime(2002, 2, 2))


def day_first(cells: list[str], stated: str | None) -> bool:
    """The one order that the dates allow."""
    matches = [match for match in map(YEAR_LAST.match, cells) if match]
    first = next((match.string for match in matches if int(match[1]) > 12), None)
    second = next((match.string for match in matches if int(match[2]) > 12), None)
    if first and second:
        raise StudyError(f"{first} has its day first and {second} its month: use one order")
    if against := {"day-first": second, "month-first": first}.get(str(stated)):
        raise StudyError(f"{against} is not {stated}: correct it, or the study's date_order")
    for match in matches if not (stated or first or second) else ():
        if int(match[1]) != int(match[2]):
            raise StudyError(
                f"does {match.string} have its day or its month first? No other date shows it: "
                "add `date_order: day-first` or `date_order: month-first` beside the table's name"
            )
    return bool(first) or stated == "day-first"


def swapped(cells: list[str], mark: str, serial_zero: date) -> str | None:
    """A date that a spreadsheet of the other order may have converted, among those it could not."""
    typed = [match for match in map(YEAR_LAST.match, set(cells)) if match]
    if not typed or any(max(int(match[1]), int(match[2])) <= 12 for match in typed):
        return None
    converted = {}
    for cell in dict.fromkeys(cells):
        if (serial := number(cell, mark)) is not None and not COMPACT.fullmatch(cell):
            converted[cell] = from_serial(serial, serial_zero)
        elif DATE_CELL.fullmatch(cell):
            converted[cell] = parse_date(cell)
    if any(moment and moment.day > 12 for moment in converted.values()):
        return None
    return next(
        (c for c, moment in converted.items() if moment and moment.day != moment.month), None
    )


def parse_date(cell: str, day_first: bool = False) -> datetime | None:
    """Read a date, or give None unless the cell has a year, a month and a day."""
    options = {"dayfirst": day_first and bool(YEAR_LAST.match(cell)), "ignoretz": True}
    try:
        one, other = (parser.parse(cell, default=default, **options) for default in DEFAULTS)  # type: ignore[call-overload]
    except ValueError, OverflowError:
        return None
    return one if one == other and one.year > 1000 else None


def from_serial(days: float, zero: date) -> datetime | None:
    if COMPACT.fullmatch(f"{days:.0f}"):
        return parse_date(f"{days:.0f}")
    return midnight(zero) + timedelta(days) if SERIALS[0] <= days <= SERIALS[1] else None


def days_since(zero: date, moment: datetime) -> float:
    return (moment - midnight(zero)) / timedelta(1)


def midnight(day: date) -> datetime:
    return datetime(day.year, day.month, day.day)
