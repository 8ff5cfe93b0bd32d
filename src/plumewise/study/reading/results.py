"""A lab's results: their flags, their non-detects, and when each sample was taken."""

import re
from dataclasses import replace
from datetime import date

import numpy as np

from plumewise.errors import StudyError
from plumewise.study.reading import dates, delimited
from plumewise.study.reading.headers import name_and_unit
from plumewise.study.reading.tables import NO_VALUE, Table, failing_where
from plumewise.study.units import Units

NON_DETECT_FLAGS = {"<", "u", "uj", "nd", "bdl"}
DETECT_FLAGS = {"", "=", "j", "j+", "j-", "d", "e", "b"}
REJECTED_FLAGS = {"r", "omit"}
NOT_DETECTED = re.compile(r"nd|n\.d\.|bdl|bql|u|not detected|<\s*(m?dl|rl|lo[dqr]|pql)", re.I)
NO, YES = {"n", "no", "false", "0"}, {"y", "yes", "true", "1"}
FLAG_HEADER = re.compile(r"qual(ifier)?s?|flags?", re.IGNORECASE)
TRAILING_FLAG = re.compile(r"(.*\d)\s*\(?([A-Za-z]{1,3}[+-]?)\)?")
QUALITY_CONTROL = re.compile(
    r"[eflmrt]b|msd?|sd|lcsd?|bsd?|.*(blank|spike|rinsate).*", re.IGNORECASE
)
MISSING_CODES = (-99, -999, -9999, -99999)


def usable(table: Table) -> Table:
    """Without rejected results, quality controls, and rows that have no result."""
    table = _with_all_flags(table)
    rejected = [
        REJECTED_FLAGS & set(re.findall(r"\w+", flags.casefold()))
        for flags in table.columns["flag"]
    ]
    table = table.without(rejected, "rejected")
    table = table.without(
        (cell.casefold() in NO for cell in table.cells("reportable")), "not reportable"
    )
    table = table.without(
        map(QUALITY_CONTROL.fullmatch, table.cells("sample_type")), "of quality controls"
    )
    unwanted = failing_where(table)
    kinds = {
        cell.casefold(): cell
        for cell, out in zip(table.cells("matrix"), unwanted)
        if cell and not out
    }
    if len(kinds) > 1:
        raise StudyError(
            f"{table.name} has samples of {', '.join(kinds.values())}: choose groundwater with "
            f"`where: {{{table.headers['matrix']}: ...}}`"
        )
    results, limits = table.columns["concentration"], table.cells("limit")
    unexplained = [bool(NO_VALUE.fullmatch(cell)) for cell in results] & ~_flagged(table)
    for row in np.flatnonzero(unexplained & ~unwanted):
        if not results[row] and re.search(r"\d", limits[row]):
            raise table.fault(
                row, "this row has a limit and no result: write ND for a non-detect, or NS for none"
            )
    return table.without(unexplained, "with no value")


def _with_all_flags(table: Table) -> Table:
    """From every column of qualifiers, and from after the number, as in `120 J`."""
    unused = _without_flags_of_others(table)
    further = [h for h in unused if "flag" in table.columns and FLAG_HEADER.search(h)]
    further = [h for h in further if not {c.casefold() for c in table.unused[h]} <= {"", *NO, *YES}]
    split = [TRAILING_FLAG.fullmatch(cell) for cell in table.columns["concentration"]]
    values = [m[1] if m else cell for m, cell in zip(split, table.columns["concentration"])]
    columns = [
        table.cells("flag"),
        [m[2] if m else "" for m in split],
        *map(table.unused.__getitem__, further),
    ]
    flags = [" ".join(filter(None, row)) for row in zip(*columns)]
    table.notes.extend(f"flags also from {header!r}" for header in further)
    unused = {header: cells for header, cells in unused.items() if header not in further}
    return replace(
        table, columns=table.columns | {"flag": flags, "concentration": values}, unused=unused
    )


def _without_flags_of_others(table: Table) -> dict[str, list[str]]:
    """The unused columns, less those such as `TCE qual` beside a column of results `TCE`."""
    others = {
        name_and_unit(header)[0]
        for header, cells in table.unused.items()
        if not FLAG_HEADER.search(header)
        and any(delimited.number(delimited.bare(cell), table.mark) is not None for cell in cells)
    }
    return {
        header: cells
        for header, cells in table.unused.items()
        if not (
            FLAG_HEADER.search(header) and FLAG_HEADER.sub("", name_and_unit(header)[0]) in others
        )
    }


def concentrations(table: Table, units: Units) -> tuple[np.ndarray, np.ndarray]:
    """Each result, and whether it is a non-detect, whose result is its limit."""
    cells = table.columns["concentration"]
    worded = np.array([bool(NOT_DETECTED.fullmatch(c) or NO_VALUE.fullmatch(c)) for c in cells])
    below = _flagged(table) | worded | [bool(delimited.CENSORED.match(cell)) for cell in cells]
    numbers = ["0" if word else delimited.bare(cell) for cell, word in zip(cells, worded)]
    factors = table.measure("concentration", units.concentration)
    values = table.values("concentration", numbers) * factors
    if "limit" in table.columns:
        wanted = zip(table.columns["limit"], below)
        limits = [
            delimited.bare(c) if on and not NO_VALUE.fullmatch(c) else "0" for c, on in wanted
        ]
        own = [cell or table.header_unit("limit") for cell in table.cells("limit_unit")]
        factors = np.where(
            np.array(own) != "", table.factors("limit", own, units.concentration), factors
        )
        # Some labs write 0, or half the limit, as a non-detect's result.
        stated = [not delimited.CENSORED.match(cell) for cell in cells] | worded
        limit = table.values("limit", limits) * factors * stated
        values = np.where(below, np.maximum(values, limit), values)
    for row in np.flatnonzero(below & (values <= 0)):
        raise table.fault(
            row,
            f"the non-detect {cells[row]!r} has no limit: write it as in <5, or add a column "
            "`limit`",
        )
    coded = np.isin(table.values("concentration", numbers), MISSING_CODES) | (
        -values > values.max()
    )
    for row in np.flatnonzero(coded & (values < 0)):
        raise table.fault(row, f"{cells[row]} looks like a code for a missing value: drop the row")
    return values, below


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
        moment = dates.parse_date(cell, day_first) if serial is None else dates.from_serial(serial)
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
        if serial is not None and serial <= dates.SERIALS[1]:
            table.notes.append("dates read from spreadsheet serial numbers")
        elif dates.YEAR_LAST.match(cell):
            table.notes.append(f"dates read {'day' if day_first else 'month'} first")
    if not (table.section.date_order or in_header) and (odd := dates.swapped(cells, table.mark)):
        raise table.fault(
            cells.index(odd),
            "a spreadsheet may have swapped this date's day and month, as it left every date with "
            "a day past 12 as text. Correct such dates or, if they are right, add `date_order:`",
        )
    return np.array([found[cell] for cell in cells])


def _flagged(table: Table) -> np.ndarray:
    for header, cells in table.unused.items():
        words = {cell.casefold() for cell in cells}
        if words & NON_DETECT_FLAGS and not any(table.columns["flag"]):
            raise table.unclaimed(header, "flag", "non-detect flags")
        if "detect" in header.casefold() and words & {"n", "no", "y", "yes", "true", "false"}:
            raise table.unclaimed(header, "detected", "N for a non-detect")
    below, censoring = np.zeros(len(table.lines), bool), table.cells("censored")
    for row, (flag, detected) in enumerate(zip(table.cells("flag"), table.cells("detected"))):
        # Labs join flags, as in "U, B" or "JD". "BD" may also mean below detection, so is refused.
        flags = set(re.findall(r"\bbdl?\b|nd|j[+-]|[^\s,;/*]", flag.casefold()))
        if flags - NON_DETECT_FLAGS - DETECT_FLAGS:
            raise table.fault(
                row, f"the flag {flag!r} is not known: write U for a non-detect, or clear it"
            )
        if detected.casefold() not in {"", *NO, *YES}:
            raise table.fault(row, f"{table.headers['detected']} is {detected!r}: write Y or N")
        if (censored := censoring[row].casefold()) not in {"", *NO, *YES, *NON_DETECT_FLAGS}:
            raise table.fault(row, f"{table.headers['censored']} is {censored!r}: write Y or N")
        below[row] = (
            bool(flags & NON_DETECT_FLAGS) or detected.casefold() in NO or censored not in {"", *NO}
        )
    return below
