"""Keeping to one analyte's rows, in a table that has a column of analytes or should have one."""

import re
import unicodedata
from dataclasses import replace

from plumewise.errors import StudyError
from plumewise.files import dates
from plumewise.files.headers import label_and_unit
from plumewise.files.tables import Table
from plumewise.files.unused import VISIT

MOST_LISTED = 40


def one_analyte(table: Table, wanted: str | None, value: str) -> Table:
    """`value` names the column of results."""
    written = table.columns.get("analyte", [])
    keys = {name: _plainly(name) for name in dict.fromkeys(written) if name}
    if keys:
        _check_each_is_named(table, value)
    if wanted and _plainly(wanted) not in keys.values():  # It may stand there with its unit.
        keys = {name: _plainly(label_and_unit(name)[0]) for name in keys}
    chosen = [name for name, key in keys.items() if not wanted or key == _plainly(wanted)]
    if (wanted and not chosen) or len(set(map(_plainly, chosen))) > 1:
        names = sorted(set(map(str.casefold, keys)))
        present = ", ".join(names[:MOST_LISTED]) + " and more" * (len(names) > MOST_LISTED)
        present = present or "no analyte column"
        raise StudyError(f"{table.name} holds {present}: choose one with `analyte:`")
    if not chosen:
        _check_headings(table, value)
        return table
    table = table.without((name not in chosen for name in written), "of other analytes")
    return replace(table, analyte=min(chosen))


def _check_each_is_named(table: Table, value: str) -> None:
    times = _times(table)
    for row, (analyte, result) in enumerate(zip(table.columns["analyte"], table.columns[value])):
        if result and not analyte and (times[row] or not times[0]):  # A total has no time.
            raise table.fault(row, "this result has no analyte: fill it in, also in merged cells")


def _check_headings(table: Table, value: str) -> None:
    """A heading between the rows parts analytes, if one visit stands both above and below it."""
    wells, results = table.cells("well"), table.columns[value]
    times = _times(table)
    if not any(times):
        return
    sampled = {well for well, result in zip(wells, results) if result}
    heading, first_under = -1, dict[tuple, int]()
    for row, visit in enumerate(zip(*map(table.cells, VISIT))):
        if not results[row]:
            if wells[row] not in sampled and not _is_a_time(times[row]):
                heading = row
        elif first_under.setdefault(visit, heading) != heading:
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
