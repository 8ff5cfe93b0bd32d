"""From a file to a table: finding its header, its columns and its rows."""

import itertools
import re
from pathlib import Path

from plumewise.errors import StudyError
from plumewise.study import limits
from plumewise.study.reading import delimited
from plumewise.study.reading.headers import columns_for
from plumewise.study.reading.sheets import Sheet, sheets
from plumewise.study.reading.tables import A_UNIT, Table
from plumewise.study.schema.base import TableSection

HEADER_WITHIN_ROWS = 50
IN_A_UNITS_ROW = re.compile(
    rf"[(\[]?(|-|k?m|ft|d|[dmy/.-]{{6,10}}|{A_UNIT.pattern})[)\]]?", re.IGNORECASE
)
# Where one of these is needed and is in doubt, its absence is refused then.
ASKED_FOR_LATER = ("well", "date", "z", "layer", "screen_top", "screen_bottom")
NUMERIC_COLUMNS = (
    "x",
    "y",
    "z",
    "time",
    "k",
    "head",
    "concentration",
    "limit",
    "screen_top",
    "screen_bottom",
)


class MissingColumnError(StudyError):
    pass


def read_table(
    folder: Path, section: TableSection, required: list[str], optional: list[str]
) -> Table:
    path = folder / section.table
    for name in section.columns.keys() - {*required, *optional}:
        raise StudyError(f"`columns` names {name!r}: it takes {', '.join(required + optional)}")
    sheet, line, written = _find_header(path, section, required, optional)
    name = f"{path}, sheet {sheet.name}" if sheet.name else str(path)
    body = (row for row in sheet.rows() if row[0] > line and row[1] != written)
    rows = list(itertools.islice(body, limits.TABLE_ROWS + 1))
    if not 0 < len(rows) <= limits.TABLE_ROWS:
        raise StudyError(f"{name} must have 1 to {limits.TABLE_ROWS:,} rows below its header")
    header = _with_all_named(written, [] if sheet.separator else rows)
    places = _find_columns(f"{name}, line {line}", header, section.columns, required, optional)
    above = itertools.takewhile(lambda row: row[0] < line, sheet.rows())
    remarks = [cells for _, cells in (*above, *(r for r in rows if sum(map(bool, r[1])) == 1))]
    try:
        delimited.check_quotes(
            rows if sheet.separator else [], sheet.separator, max(2, *places.values())
        )
        comments = delimited.commented_out(rows if sheet.separator else [])
    except StudyError as error:
        raise StudyError(f"{name}, {error}") from None
    if not (rows := [row for row in rows if row[0] not in comments]):
        raise StudyError(f"{name} has no rows but those that start with #")
    if len(rows) > 1 and all(IN_A_UNITS_ROW.fullmatch(cell) for cell in rows[0][1]):
        units = [cell.strip("()[]-") for cell in rows.pop(0)[1]]
        header = [
            f"{h} ({u})" if u else h for h, u in itertools.zip_longest(header, units[: len(header)])
        ]
    width = max(place for place, cell in enumerate(written) if cell) + 1
    for line, cells in rows if sheet.separator else ():
        if any(cells[len(header) :]) or (sheet.separator == " " and len(cells) < width):
            raise StudyError(
                f"{name}, line {line}: {len(cells)} values under {width} headers: "
                f"quote any value that holds {sheet.separator!r}"
            )
    by_place = [
        [cells[place] if place < len(cells) else "" for _, cells in rows]
        for place in range(len(header))
    ]
    columns = {key: by_place[place] for key, place in places.items()}
    unused = {
        h if header.count(h) == 1 else f"{h} {place + 1}": by_place[place]
        for place, h in enumerate(header)
        if place not in places.values() and (h in written or any(by_place[place]))
    }
    numeric = (cell for key in columns if key in NUMERIC_COLUMNS for cell in columns[key])
    try:
        mark = delimited.decimal_mark(list(map(delimited.bare, numeric)), sheet.separator)
    except StudyError as error:
        raise StudyError(f"{name}: {error}") from None
    headers = {key: header[place] for key, place in places.items()}
    return Table(
        name,
        section,
        [line for line, _ in rows],
        columns,
        headers,
        unused,
        mark,
        " ".join(itertools.chain(*remarks)),
        [f"rows that start with # left out: {len(comments):,}"] * bool(comments),
    )


def _with_all_named(header: list[str], rows: list[tuple[int, list[str]]]) -> list[str]:
    """A column under an empty or merged header may still hold units or flags."""
    filled = (place + 1 for _, cells in rows for place, cell in enumerate(cells) if cell)
    padded = header + [""] * (max(filled, default=0) - len(header))
    return [cell or f"unnamed {number}" for number, cell in enumerate(padded, 1)]


def _find_header(
    path: Path, section: TableSection, required: list[str], optional: list[str]
) -> tuple[Sheet, int, list[str]]:
    """The row that names most of the required columns, and then most of the others."""

    def score(header: list[str]) -> tuple[int, ...]:
        return tuple(
            sum(bool(columns_for(header, name, section.columns.get(name))) for name in names)
            for names in (required, optional)
        )

    candidates = [
        (score(cells), sheet, line, cells)
        for sheet in sheets(path, section.sheet)
        for line, cells in itertools.islice(sheet.rows(), HEADER_WITHIN_ROWS)
    ]
    if not candidates:
        raise StudyError(f"{path} is empty: it needs the columns {', '.join(required)}")
    _, sheet, line, header = max(candidates, key=lambda candidate: candidate[0])
    alike = dict.fromkeys(each.name for fit, each, _, _ in candidates if fit[0] == len(required))
    if len(alike) > 1:
        raise StudyError(f"{path} has the columns in {', '.join(alike)}: choose one with `sheet:`")
    return sheet, line, header


def _find_columns(
    place: str, header: list[str], renamed: dict[str, str], required: list[str], optional: list[str]
) -> dict[str, int]:
    places: dict[str, int] = {}
    for name in sorted(required + optional, key=lambda name: name not in renamed):
        found = columns_for(header, name, renamed.get(name))
        found = [each for each in found if each not in places.values()]
        if len(found) == 1:
            places[name] = found[0]
        elif (found and name not in ASKED_FOR_LATER) or name in required or name in renamed:
            raise (StudyError if found else MissingColumnError)(
                f"{place}: {'more than one' if found else 'no'} column for "
                f"{renamed.get(name, name)!r} among {', '.join(header)[:200]}: rename one, "
                f"or name it in the study with `columns: {{{name}: HEADER}}`"
            )
    return dict(sorted(places.items(), key=lambda item: item[1]))
