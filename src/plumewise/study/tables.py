"""A user's table: finding its header and its columns, and reading them in the study's units."""

import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import SupportsIndex

import numpy as np

from plumewise.errors import StudyError
from plumewise.study import delimited, limits
from plumewise.study.headers import columns_for, name_and_unit
from plumewise.study.schema.base import TableSection
from plumewise.study.text import read_text
from plumewise.study.units import factor

HEADER_WITHIN_ROWS = 50
A_UNIT = re.compile(r"[nuµμmk]?g/(l|m3)|pp[mb]|(c?m|ft)/(s|d|day)", re.IGNORECASE)
CENSORED = re.compile(r"(?:nd|n\.d\.)?\s*(?:<=?|≤)\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    path: Path
    lines: list[int]
    columns: dict[str, list[str]]
    headers: dict[str, str]
    unused: dict[str, list[str]]  # by header
    mark: str

    def description(self) -> str:
        used = ", ".join(n if n == h else f"{n} from {h!r}" for n, h in self.headers.items())
        unused = f"; left out: {', '.join(self.unused)}" if self.unused else ""
        return f"{len(self.lines):,} rows of {self.path.name}: {used}{unused}"

    def unclaimed(self, header: str, name: str, holds: str) -> StudyError:
        """For a column that would change the answer if it means what it seems to."""
        return StudyError(
            f"{self.path}: the column {header!r} seems to hold {holds}. If it does, add "
            f"`columns: {{{name}: {header}}}` to the study; if not, remove it from the table"
        )

    def fault(self, row: SupportsIndex, message: str) -> StudyError:
        return StudyError(f"{self.path}, line {self.lines[row]}: {message}")

    def keep(self, wanted: list[bool]) -> "Table":
        columns, unused = (
            {name: list(itertools.compress(cells, wanted)) for name, cells in group.items()}
            for group in (self.columns, self.unused)
        )
        lines = list(itertools.compress(self.lines, wanted))
        return replace(self, lines=lines, columns=columns, unused=unused)

    def numbers(self, name: str, unit: str) -> np.ndarray:
        return self._values(name, self.columns[name]) * self._factors([self._unit(name)], unit)

    def measured(self, name: str, unit: str, stated: str | None) -> tuple[np.ndarray, np.ndarray]:
        """The values of the column that the table is about, and which are written as `<limit`."""
        cells = self.columns[name]
        for header, others in self.unused.items():
            said = stated or self._unit(name) or "unit" in self.columns
            if not said and any(map(A_UNIT.fullmatch, others)):
                raise self.unclaimed(header, "unit", "units")
        below = np.array([bool(CENSORED.match(cell)) for cell in cells])
        values = self._values(name, [CENSORED.sub("", cell, count=1) for cell in cells])
        in_file = [cell or self._unit(name) for cell in self.columns.get("unit", [""] * len(cells))]
        if any(in_file) and not all(in_file) and not stated:
            raise self.fault(in_file.index(""), "this row has no unit, and others do: fill it in")
        factors = self._factors([found or stated or "" for found in in_file], unit)
        if (
            stated
            and len(set(factors)) == 1
            and not np.isclose(factors[0] / factor(stated, unit), 1)
        ):
            raise self.fault(0, f"the file says {in_file[0]} and the study {stated}: correct one")
        return values * factors, below

    def _unit(self, name: str) -> str:
        return name_and_unit(self.headers[name])[1]

    def _factors(self, units: list[str], target: str) -> np.ndarray:
        factors = np.empty(len(units))
        for row, unit in enumerate(units):
            try:
                factors[row] = factor(unit or target, target)
            except StudyError as error:
                raise self.fault(row, str(error)) from None
        return factors

    def _values(self, name: str, cells: list[str]) -> np.ndarray:
        values = [delimited.number(cell, self.mark) for cell in cells]
        if None in values:
            row = values.index(None)
            mend = {
                "time": "write times as numbers, on the same clock as the sources' start",
                "concentration": "write a number, or a non-detect with its limit, such as <5",
            }.get(name, "write one")
            raise self.fault(
                row, f"{name} is {cells[row]!r}, not a number: {mend}, or drop the row"
            )
        return np.array(values)


def read_table(
    folder: Path, section: TableSection, required: list[str], optional: list[str]
) -> Table:
    path = folder / section.table
    text = read_text(path, limits.FILE_BYTES)
    for name in section.columns.keys() - {*required, *optional}:
        raise StudyError(f"`columns` names {name!r}: it takes {', '.join(required + optional)}")
    separator, line, header, places = _find_header(path, text, section.columns, required, optional)
    body = (row for row in delimited.rows(text, separator) if row[0] > line and row[1] != header)
    rows = list(itertools.islice(body, limits.TABLE_ROWS + 1))
    if not 0 < len(rows) <= limits.TABLE_ROWS:
        raise StudyError(f"{path} must have 1 to {limits.TABLE_ROWS:,} rows below its header")
    width = max(place for place, cell in enumerate(header) if cell) + 1
    for line, cells in rows:
        if any(cells[len(header) :]) or (separator == " " and len(cells) < width):
            raise StudyError(
                f"{path}, line {line}: {len(cells)} values under {width} headers: "
                f"quote any value that holds {separator!r}"
            )
    by_place = [
        [cells[place] if place < len(cells) else "" for _, cells in rows] for place in range(width)
    ]
    columns = {name: by_place[place] for name, place in places.items()}
    unused = {h: by_place[i] for i, h in enumerate(header) if h and i not in places.values()}
    numeric = [CENSORED.sub("", cell) for n in required if n != "well" for cell in columns[n]]
    try:
        mark = delimited.decimal_mark(numeric, separator)
    except StudyError as error:
        raise StudyError(f"{path}: {error}") from None
    headers = {name: header[place] for name, place in places.items()}
    return Table(path, [line for line, _ in rows], columns, headers, unused, mark)


def _find_header(
    path: Path, text: str, renamed: dict[str, str], required: list[str], optional: list[str]
) -> tuple[str, int, list[str], dict[str, int]]:
    """The separator and the row that name most of the required columns."""
    candidates = [
        (separator, line, cells)
        for separator in delimited.SEPARATORS
        for line, cells in itertools.islice(delimited.rows(text, separator), HEADER_WITHIN_ROWS)
    ]
    if not candidates:
        raise StudyError(f"{path} is empty: it needs the columns {', '.join(required)}")
    separator, line, header = max(
        candidates,
        key=lambda row: sum(bool(columns_for(row[2], n, renamed.get(n))) for n in required),
    )
    places = {}
    for name in required + optional:
        found = columns_for(header, name, renamed.get(name))
        if len(found) == 1:
            places[name] = found[0]
        elif found or name in required or name in renamed:
            raise StudyError(
                f"{path}, line {line}: {'more than one' if found else 'no'} column for "
                f"{renamed.get(name, name)!r} among {', '.join(header)[:200]}: rename one, "
                f"or name it in the study with `columns: {{{name}: HEADER}}`"
            )
    return separator, line, header, places
