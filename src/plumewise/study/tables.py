"""A user's table: finding its header and its columns, and reading them in the study's units."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import SupportsIndex

import numpy as np

from plumewise.errors import StudyError
from plumewise.study import delimited, limits
from plumewise.study.schema.base import TableSection
from plumewise.study.text import read_text
from plumewise.study.units import factor

SPELLINGS = {
    "well": ("wellname", "wellid", "location", "station"),
    "x": ("xcoord", "easting", "east"),
    "y": ("ycoord", "northing", "north"),
    "time": ("t",),
    "concentration": ("conc", "result", "value"),
    "k": ("conductivity", "hydraulicconductivity"),
    "unit": ("units", "resultunit", "resultunits"),
    "analyte": ("constituent", "parameter", "compound", "chemical"),
    "flag": ("flags", "qualifier", "qual"),
}
HEADER_WITHIN_ROWS = 50
UNIT_IN_HEADER = re.compile(r"(.*?)\s*[(\[](.+)[)\]]")
CENSORED = re.compile(r"(?:nd|n\.d\.)?\s*(?:<=?|≤)\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    path: Path
    lines: list[int]
    columns: dict[str, list[str]]
    header_units: dict[str, str]
    mark: str

    def fault(self, row: SupportsIndex, message: str) -> StudyError:
        return StudyError(f"{self.path}, line {self.lines[row]}: {message}")

    def keep(self, wanted: list[bool]) -> "Table":
        columns = {name: list(itertools.compress(c, wanted)) for name, c in self.columns.items()}
        lines = list(itertools.compress(self.lines, wanted))
        return Table(self.path, lines, columns, self.header_units, self.mark)

    def numbers(self, name: str, unit: str) -> np.ndarray:
        return self._values(name, self.columns[name]) * self._factors([self._unit(name)], unit)

    def measured(self, name: str, unit: str, stated: str | None) -> tuple[np.ndarray, np.ndarray]:
        """The values of the column that the table is about, and which are written as `<limit`."""
        cells = self.columns[name]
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
        return self.header_units.get(name, "")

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
    columns = {
        name: [cells[place] if place < len(cells) else "" for _, cells in rows]
        for name, place in places.items()
    }
    numeric = [CENSORED.sub("", cell) for n in required if n != "well" for cell in columns[n]]
    try:
        mark = delimited.decimal_mark(numeric, separator)
    except StudyError as error:
        raise StudyError(f"{path}: {error}") from None
    units = {name: _name_and_unit(header[place])[1] for name, place in places.items()}
    return Table(path, [line for line, _ in rows], columns, units, mark)


def _name_and_unit(header: str) -> tuple[str, str]:
    match = UNIT_IN_HEADER.fullmatch(header)
    name, unit = match.groups() if match else (header, "")
    return re.sub(r"[\W_]", "", name.casefold()), unit


def _matches(header: list[str], name: str, renamed: str | None) -> list[int]:
    names = [_name_and_unit(cell)[0] for cell in header]
    if renamed:
        exact = [place for place, cell in enumerate(header) if cell == renamed]
        return exact or [i for i, found in enumerate(names) if found == _name_and_unit(renamed)[0]]
    exact = [place for place, found in enumerate(names) if found == name]
    return exact or [place for place, found in enumerate(names) if found in SPELLINGS[name]]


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
        candidates, key=lambda row: sum(bool(_matches(row[2], n, renamed.get(n))) for n in required)
    )
    places = {}
    for name in required + optional:
        found = _matches(header, name, renamed.get(name))
        if len(found) == 1:
            places[name] = found[0]
        elif found or name in required or name in renamed:
            raise StudyError(
                f"{path}, line {line}: {'more than one' if found else 'no'} column for "
                f"{renamed.get(name, name)!r} among {', '.join(header)[:200]}: rename one, "
                f"or name it in the study with `columns: {{{name}: HEADER}}`"
            )
    return separator, line, header, places
