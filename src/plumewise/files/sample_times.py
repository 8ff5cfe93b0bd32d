"""When each sample was taken."""

from datetime import date

import numpy as np

from plumewise.errors import StudyError
from plumewise.files import dates, delimited
from plumewise.files.tables import NO_VALUE, Table
from plumewise.site.units import Units

MOST_UNDATED = 0.01  # of the rows


def without_undated(table: Table) -> Table:
    """Leave out the odd row with no date. Many mean merged cells, and are refused later."""
    undated = [bool(NO_VALUE.fullmatch(cell)) for cell in table.columns.get("date", [])]
    if "time" in table.columns or sum(undated) > MOST_UNDATED * len(undated):
        return table
    return table.without(undated, "with no date")


def times(table: Table, units: Units) -> np.ndarray:
    """A study with dates prefers a date column, as a lab's `time` is often the time of day."""
    names = [name for name in ("time", "date") if name in table.columns]
    if not names:
        raise StudyError(
            f"{table.name} has no column for 'time' or 'date': name it with "
            "`columns: {date: HEADER}`"
        )
    name = names[-1 if units.time_zero else 0]
    cells = table.columns[name]
    if units.time_zero is None:
        for row, cell in enumerate(cells):
            numeric = delimited.number(cell, table.mark) is not None
            if name == "date" or (not numeric and dates.parse_date(cell)):
                raise table.fault(
                    row,
                    f"{cell} is a date, but the study's times are numbers: write the sources' "
                    "start and the forecast's times as dates, or give `units.time_zero`",
                )
        return table.numbers(name, units.time)
    zero = date.fromisoformat(units.time_zero)
    numeric = all(delimited.number(cell, table.mark) is not None for cell in cells)
    if name == "time" and numeric and zero != dates.SPREADSHEET_ZERO:
        return table.numbers(name, units.time)
    return _days(table, name, zero) / units.days


def _days(table: Table, name: str, zero: date) -> np.ndarray:
    cells, pattern = table.columns[name], table.header_unit(name).lower()
    in_header = {"dd": "day-first", "mm": "month-first"}.get(pattern[:2])
    try:
        day_first = dates.day_first(cells, table.section.date_order or in_header)
    except StudyError as error:
        raise StudyError(f"{table.name}: {error}") from None
    found = {}
    for cell in dict.fromkeys(cells):
        serial = delimited.number(cell, table.mark)
        moment = (
            dates.parse_date(cell, day_first)
            if serial is None
            else dates.from_serial(serial, table.serial_zero)
        )
        if moment is None:
            raise table.fault(
                cells.index(cell),
                f"{cell!r} is not a date: write one such as 2021-03-25, or, for a count of days, "
                "give `units.time_zero` and call the column `time`",
            )
        if serial is None and moment.year > date.today().year and str(moment.year) not in cell:
            raise table.fault(
                cells.index(cell), f"{cell} would be in {moment.year}: write the year in full"
            )
        found[cell] = dates.days_since(zero, moment)
        if found[cell] > (date.today() - zero).days + 2:  # Two days allow for any time zone.
            raise table.fault(cells.index(cell), f"{cell} lies in the future: correct it")
        if serial is not None and serial <= dates.SERIALS[1]:
            table.notes.append("dates read from spreadsheet serial numbers")
        elif dates.YEAR_LAST.match(cell):
            table.notes.append(f"dates read {'day' if day_first else 'month'} first")
    if not (table.section.date_order or in_header) and (
        odd := dates.swapped(cells, table.mark, table.serial_zero)
    ):
        raise table.fault(
            cells.index(odd),
            "a spreadsheet may have swapped this date's day and month, as it left every date with "
            "a day past 12 as text. Correct such dates or, if they are right, add `date_order:`",
        )
    return np.array([found[cell] for cell in cells])
