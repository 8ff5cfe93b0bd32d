"""Finding a table in a file: its sheet, its header, and the rows below."""

import itertools
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from plumewise import limits
from plumewise.errors import StudyError
from plumewise.files import delimited
from plumewise.files.headers import columns_named, columns_spelt, name_and_unit
from plumewise.files.layouts import layout_of, places_of
from plumewise.files.sections import TableSection
from plumewise.files.sheets import Sheet, sheets
from plumewise.files.tables import A_UNIT

HEADER_WITHIN_ROWS = 50
IN_A_UNITS_ROW = re.compile(
    rf"[(\[]?(|-|k?m|ft|d|[dmy/.-]{{6,10}}|{A_UNIT.pattern})[)\]]?", re.IGNORECASE
)

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Found:
    """A table as it was written, before its columns have roles."""

    name: str  # the file, and its sheet
    sheet: Sheet
    header_line: int
    header: list[str]
    lines: list[int]
    cells: list[list[str]]  # by column
    remarks: str  # what stands above the header, and in rows with one cell
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Candidate:
    sheet: Sheet
    line: int
    header: list[str]


def find_table(
    folder: Path, section: TableSection, required: list[str], optional: list[str], analyte: str = ""
) -> Found:
    """Read the table whose header names most of the required roles, and then most of the others.

    The last required role is what the table is about. A column headed `analyte` can fill it.
    """
    path = folder / section.table
    for role in section.columns.keys() - {*required, *optional}:
        raise StudyError(f"`columns` names {role!r}: it takes {', '.join(required + optional)}")

    def fit(candidate: Candidate) -> tuple[int, bool, bool, int]:
        present = roles_in(candidate.header, section.columns, required + optional)
        if analyte and columns_named(candidate.header, analyte):
            present.add(required[-1])
        not_by_spaces = candidate.sheet.separator != " "
        return len(present & {*required}), required[-1] in present, not_by_spaces, len(present)

    every_sheet = sheets(path)
    fits = [(fit(each), each) for each in _candidates(_chosen(every_sheet, section, path))]
    if not fits:
        raise StudyError(f"{path} is empty: it needs the columns {', '.join(required)}")
    best = max(fits, key=lambda pair: pair[0])[1]
    complete = [each for score, each in fits if score[0] == len(required)]
    if len(alike := dict.fromkeys(each.sheet.name for each in complete)) > 1:
        raise StudyError(f"{path} has the columns in {', '.join(alike)}: choose one with `sheet:`")
    starts = [(each.line, each.sheet.separator) for each in complete]
    if starts.count((best.line, best.sheet.separator)) > 1:
        raise StudyError(f"{path} has such tables side by side: put one below the other")
    found = _read(path, best)
    return _with_samples(found, path, every_sheet) if "date" in optional else found


def _chosen(every_sheet: list[Sheet], section: TableSection, path: Path) -> list[Sheet]:
    if not (section.sheet and any(sheet.name for sheet in every_sheet)):
        return every_sheet
    chosen = [sheet for sheet in every_sheet if sheet.name.lower() == section.sheet.lower()]
    if not chosen:
        names = ", ".join(sheet.name for sheet in every_sheet)
        raise StudyError(f"{path} has no sheet {section.sheet!r}: it has {names}")
    return chosen


def roles_in(header: list[str], renamed: dict[str, str], roles: list[str]) -> set[str]:
    layout, names = layout_of(header), [name_and_unit(cell)[0] for cell in header]
    return {
        role
        for role in roles
        if (
            columns_named(header, renamed[role])
            if role in renamed
            else layout.places(header, role) or columns_spelt(names, role)
        )
    }


def _candidates(among: list[Sheet]) -> list[Candidate]:
    return [
        Candidate(sheet.between(start, end), line, cells[start:end])
        for sheet in among
        for line, cells in itertools.islice(sheet.rows(), HEADER_WITHIN_ROWS)
        for start, end in _side_by_side(cells)
    ]


def _side_by_side(header: list[str]) -> list[tuple[int, int | None]]:
    """The columns of each table. A new one starts where, after a gap, the wells' header recurs."""
    wells = (
        columns_spelt([name_and_unit(cell)[0] for cell in header], "well") if "" in header else []
    )
    starts = [0]
    for before, place in itertools.pairwise(wells[0] if wells else []):
        starts += [gap + 1 for gap in range(before, place) if not header[gap]][-1:]
    return list(zip(starts, [*starts[1:], None]))


def _read(path: Path, candidate: Candidate) -> Found:
    sheet, line, written = candidate.sheet, candidate.line, candidate.header
    name = f"{path}, sheet {sheet.name}" if sheet.name else str(path)
    body = (row for row in sheet.rows() if row[0] > line and row[1] != written)
    rows = list(itertools.islice(body, limits.TABLE_ROWS + 1))
    if not 0 < len(rows) <= limits.TABLE_ROWS:
        raise StudyError(f"{name} must have 1 to {limits.TABLE_ROWS:,} rows below its header")
    above = itertools.takewhile(lambda row: row[0] < line, sheet.rows())
    remarks = [cells for _, cells in (*above, *(r for r in rows if sum(map(bool, r[1])) == 1))]
    header, count = _with_all_named(written, [] if sheet.separator else rows), len(rows)
    if sheet.separator:
        rows = _checked_text(name, written, rows, sheet.separator)
    notes = [f"rows that start with # left out: {count - len(rows):,}"] * (len(rows) < count)
    if len(rows) > 1 and all(IN_A_UNITS_ROW.fullmatch(cell) for cell in rows[0][1]):
        units = [cell.strip("()[]-") for cell in rows.pop(0)[1]]
        header = [
            f"{cell} ({unit})" if unit and unit != name_and_unit(cell)[1] else cell
            for cell, unit in itertools.zip_longest(header, units[: len(header)])
        ]
    by_place = [
        [cells[place] if place < len(cells) else "" for _, cells in rows]
        for place in range(len(header))
    ]
    lines = [line for line, _ in rows]
    return Found(
        name, sheet, line, header, lines, by_place, " ".join(itertools.chain(*remarks)), notes
    )


def _checked_text(name: str, header: list[str], rows: list[Row], separator: str) -> list[Row]:
    """The rows that are not commented out, once each is known to fit the header."""
    width = max(place for place, cell in enumerate(header) if cell) + 1
    try:
        delimited.check_quotes(rows, separator, max(2, width // 2))
        comments = delimited.commented_out(rows)
    except StudyError as error:
        raise StudyError(f"{name}, {error}") from None
    if not (rows := [row for row in rows if row[0] not in comments]):
        raise StudyError(f"{name} has no rows but those that start with #")
    for line, cells in rows:
        short = separator == " " and len(cells) < width
        if any(cells[len(header) :]) or (short and not all(map(IN_A_UNITS_ROW.fullmatch, cells))):
            raise StudyError(
                f"{name}, line {line}: {len(cells)} values under {width} headers: "
                f"quote any value that holds {separator!r}"
            )
    return rows


def _with_all_named(header: list[str], rows: list[Row]) -> list[str]:
    """A column under an empty or merged header may still hold units or flags."""
    filled = (place + 1 for _, cells in rows for place, cell in enumerate(cells) if cell)
    padded = header + [""] * (max(filled, default=0) - len(header))
    return [cell or f"unnamed {number}" for number, cell in enumerate(padded, 1)]


def _with_samples(results: Found, path: Path, every_sheet: list[Sheet]) -> Found:
    """Add the columns of the table of samples, in a layout that keeps wells and dates there."""
    layout = layout_of(results.header)
    keys = layout.samples.get("key", "").split()
    keys = [key for key in keys if places_of(results.header, [key])]
    if not keys or roles_in(results.header, {}, ["date", "time"]):
        return results
    sources = [(path, every_sheet)]
    for part, other in layout.samples.get("files", {}).items():
        sibling = path.with_name(re.sub(part, other, path.name, flags=re.IGNORECASE))
        sources += [(sibling, sheets(sibling))] if sibling != path and sibling.exists() else []
    for source, among in sources:
        for each in _candidates(among):
            if layout.places(each.header, "date") and len(places_of(each.header, keys)) == len(
                keys
            ):
                return _joined(results, _read(source, each), keys)
    raise StudyError(
        f"{results.name} holds {layout.name} results with no dates: put their table of samples "
        "in the same file, or beside it under the name that the lab gave it"
    )


def _joined(results: Found, samples: Found, keys: list[str]) -> Found:
    own, theirs = (
        list(zip(*(table.cells[place] for place in places_of(table.header, keys))))
        for table in (results, samples)
    )
    rows: dict[tuple, int] = {}
    for row, key in enumerate(theirs):
        if rows.setdefault(key, row) != row:
            line = samples.lines[row]
            raise StudyError(f"{samples.name}, line {line}: this sample is listed twice: keep one")
    for line, key in zip(results.lines, own):
        if key not in rows:
            raise StudyError(f"{results.name}, line {line}: add this sample to {samples.name}")
    added = [at for at, cell in enumerate(samples.header) if not places_of(results.header, [cell])]
    return replace(
        results,
        header=results.header + [samples.header[place] for place in added],
        cells=results.cells + [[samples.cells[at][rows[key]] for key in own] for at in added],
        notes=[*results.notes, f"samples from {Path(samples.name).name}"],
    )
