"""Keeping to one analyte, however a table tells its analytes apart."""

import re
import unicodedata

from plumewise.errors import StudyError
from plumewise.study.reading import dates
from plumewise.study.reading.tables import Table, failing_where

VISIT = ("well", "x", "y", "time", "date")


def one_analyte(table: Table, wanted: str | None, value: str) -> Table:
    """`value` names the column of results."""
    written = table.columns.get("analyte", [])
    analytes = list(map(_plainly, written))
    if any(written):
        _check_each_is_named(table, value)
    if wanted and (key := _plainly(wanted)) in analytes:
        return table.without((each != key for each in analytes), "of other analytes")
    if wanted or len({*analytes} - {""}) > 1:
        present = ", ".join(sorted({*map(str.casefold, written)} - {""})) or "no analyte column"
        raise StudyError(f"{table.name} holds {present}: choose one with `analyte:`")
    if not any(analytes):
        _check_unused_columns(table)
        _check_headings(table, value)
    return table


def _check_each_is_named(table: Table, value: str) -> None:
    times = _times(table)
    for row, (analyte, result) in enumerate(zip(table.columns["analyte"], table.columns[value])):
        if result and not analyte and (times[row] or not times[0]):  # A total has no time.
            raise table.fault(row, "this result has no analyte: fill it in, also in merged cells")


def _check_unused_columns(table: Table) -> None:
    """A column whose few values recur at most visits of a well tells apart different things."""
    visits = list(zip(*map(table.cells, VISIT)))
    for header, cells in table.unused.items():
        kinds, split = set(cells), len(set(zip(visits, cells))) / len(set(visits))
        if (
            split > 1.5
            and len(kinds) <= 2 * split
            and all(re.search(r"[A-Za-z]{2}", k) for k in kinds)
        ):
            raise table.unclaimed(header, "analyte", "several analytes")


def _check_headings(table: Table, value: str) -> None:
    """So does a heading between the rows, if one visit stands both above and below it."""
    wells, results = table.cells("well"), table.columns[value]
    times = _times(table)
    if not any(times):
        return
    sampled = {well for well, result in zip(wells, results) if result}
    heading, first_under, unwanted = -1, dict[tuple, int](), failing_where(table)
    for row, visit in enumerate(zip(*map(table.cells, VISIT))):
        if not results[row]:
            if wells[row] not in sampled and not _is_a_time(times[row]):
                heading = row
        elif not unwanted[row] and first_under.setdefault(visit, heading) != heading:
            raise table.fault(
                heading,
                f"this seems to head the results of another analyte, as the well and time of line "
                f"{table.lines[row]} also stand above it. If it does, name each row's in a "
                "column `analyte`; if not, remove this row",
            )


def _is_a_time(cell: str) -> bool:
    return not re.search(r"^$|[A-Za-z]", cell) or dates.parse_date(cell) is not None


def _times(table: Table) -> list[str]:
    return table.columns.get("date") or table.cells("time")


def _plainly(analyte: str) -> str:
    """`1,1-DCE`, `1,1 dce` and `1,1-DCE*` are one."""
    return re.sub(r"[\s,.*_-]+", "", unicodedata.normalize("NFKC", analyte).casefold())
