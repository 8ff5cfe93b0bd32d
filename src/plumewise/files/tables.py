"""A user's table as columns of text, and reading those in the study's units."""

import itertools
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import SupportsIndex

import numpy as np

from plumewise.errors import StudyError
from plumewise.files import amounts, delimited
from plumewise.files.conversion import factor, factor_if_any
from plumewise.files.headers import (
    columns_named,
    is_part_of_a_name,
    name_and_unit,
    words_of,
)
from plumewise.files.layouts import Layout
from plumewise.files.sections import TableSection

A_UNIT = re.compile(
    rf"{amounts.IN_TEXT.pattern}|(?<!\w)(c?m|ft)[2²]?/(s|sec|d|day|yr?)(?!\w)", re.IGNORECASE
)
A_LENGTH = re.compile(r"(c?m|ft|feet|met(er|re)s?)\b ?\w*", re.IGNORECASE)
# 1E31 is ProUCL's mark for a missing value.
NO_VALUE = re.compile(
    r"|-+|n/?[asm]|n\.[asm]\.|#n/a|nan|null|dry|not (sampled|analy[sz]ed|measured)"
    r"|-?1(\.0+)?e\+?0?31",
    re.IGNORECASE,
)
MOST_LISTED = 20


@dataclass(frozen=True)
class Table:
    name: str  # the file, and its sheet
    section: TableSection
    layout: Layout
    lines: list[int]
    columns: dict[str, list[str]]  # by role; a role's second column is "flag 2", and so on
    headers: dict[str, str]
    unused: dict[str, list[str]]  # by header
    harmless: frozenset[str]  # the unused columns that are known to change nothing
    mark: str
    serial_zero: date  # the day from which its spreadsheet counts
    remarks: str  # what stands above the header, and in rows with one cell
    analyte: str  # empty where the table names none
    notes: list[str]  # what was converted or left out

    def description(self) -> str:
        used = ", ".join(
            key if key == header else f"{key.split()[0]} from {header!r}"
            for key, header in self.headers.items()
        )
        layout = f", in the layout of {self.layout.name}" * bool(self.layout.name)
        parts = [f"{len(self.lines):,} rows of {Path(self.name).name}{layout}: {used}"]
        parts += dict.fromkeys(self.notes)
        if unused := [header for header, cells in self.unused.items() if any(cells)]:
            more = f" and {len(unused) - MOST_LISTED} more" * (len(unused) > MOST_LISTED)
            parts.append(f"columns not used: {', '.join(unused[:MOST_LISTED])}{more}")
        return "; ".join(parts)

    def doubtful(self) -> dict[str, list[str]]:
        """The unused columns that neither the study nor the layout has dismissed."""
        return {
            header: cells
            for header, cells in self.unused.items()
            if header not in self.harmless and any(cells)
        }

    def unclaimed(self, header: str, holds: str, use: str) -> StudyError:
        """The fault of a column that would change the answer if it means what it seems to."""
        return StudyError(
            f"{self.name}: the column {header!r} seems to hold {holds}. Beside the table's name, "
            f"either use it, as in `{use}`, or dismiss it with `ignore: [{quoted(header)}]`"
        )

    def fault(self, row: SupportsIndex, message: str) -> StudyError:
        return StudyError(f"{self.name}, line {self.lines[row]}: {message}")

    def how_to_leave_out(self, rows: np.ndarray) -> str:
        wells = [
            well for well in dict.fromkeys(itertools.compress(self.cells("well"), rows)) if well
        ]
        listed = [*map(quoted, wells[:MOST_LISTED]), *["..."] * (len(wells) > MOST_LISTED)]
        return f"add `leave_out: [{', '.join(listed)}]`" if wells else "drop such rows"

    def cells(self, name: str) -> list[str]:
        """Empty ones for a column that the table lacks."""
        return self.columns.get(name, [""] * len(self.lines))

    def is_called(self, header: str, name: str) -> bool:
        """Whether a study means this column by `name`, which may lack its unit or its place."""
        return bool(columns_named([header, re.sub(r" \d+$", "", header)], name))

    def is_in_where(self, header: str) -> bool:
        return any(self.is_called(header, self.headers.get(key, key)) for key in self.section.where)

    def without(self, unwanted: Iterable[object], why: str) -> Table:
        wanted = [not each for each in unwanted]
        if all(wanted):
            return self
        if not any(wanted):
            raise StudyError(f"{self.name} has no rows but those {why}")
        columns, unused = (
            {name: list(itertools.compress(cells, wanted)) for name, cells in group.items()}
            for group in (self.columns, self.unused)
        )
        lines, count = list(itertools.compress(self.lines, wanted)), wanted.count(False)
        notes = [*self.notes, f"left out {count:,} row{'s' * (count > 1)} {why}"]
        return replace(self, lines=lines, columns=columns, unused=unused, notes=notes)

    def as_asked(self) -> Table:
        """Keep the rows that the study's `where` asks for."""
        by_header = self.unused | {self.headers[key]: cells for key, cells in self.columns.items()}
        headers, failing = list(by_header), np.zeros(len(self.lines), bool)
        for name, written in self.section.where.items():
            places = columns_named(headers, name)
            if len(places) != 1 and name not in self.columns:
                raise StudyError(f"{self.name} has no column {name!r}: correct `where`")
            cells = by_header[headers[places[0]]] if len(places) == 1 else self.columns[name]
            values = [written] if isinstance(written, str) else written
            wanted = {value.casefold() for value in values}
            failing |= [cell.casefold() not in wanted for cell in cells]
        return self.without(failing, "that `where` does not ask for")

    def with_values(self, name: str) -> Table:
        return self.without(map(NO_VALUE.fullmatch, self.columns[name]), "with no value")

    def header_unit(self, name: str) -> str:
        unit = name_and_unit(self.headers[name])[1]
        return "" if name == "concentration" and is_part_of_a_name(unit) else unit

    def values(self, name: str, cells: list[str] | None = None) -> np.ndarray:
        """Read a column's numbers as they are written, with no unit converted."""
        values = [delimited.number(cell, self.mark) for cell in cells or self.columns[name]]
        if None in values:
            row = values.index(None)
            raise self.fault(row, f"{name} is {self.columns[name][row]!r}, not a number: write one")
        return np.array(values)

    def numbers(self, name: str, unit: str) -> np.ndarray:
        return self.values(name) * self.factors(name, [self.header_unit(name)], unit)

    def measure(self, name: str, unit: str) -> np.ndarray:
        """What turns each row of the column that the table is about into `unit`."""
        stated, in_header = self.section.unit, self.header_unit(name)
        in_file = [cell or in_header for cell in self.cells("unit")]
        if not (any(in_file) or stated):
            self.notes.append(f"{name} names no unit, and is taken to be in {unit}")
        elif not (all(in_file) or stated):
            raise self.fault(in_file.index(""), "this row has no unit, and others do: fill it in")
        factors = self.factors(name, [found or stated or "" for found in in_file], unit)
        for said, where in ((stated, "study"), (in_header, "header")):
            expected = said and factor_if_any(said, unit)
            if expected and np.ptp(factors) == 0 and not np.isclose(factors[0] / expected, 1):
                message = f"the file says {in_file[0]} and the {where} {said}: correct one"
                raise self.fault(0, message)
        if "unit" not in self.section.columns:
            self._check_unused_units(unit, factors, bool(any(in_file) or stated))
        if not (any(in_file) or stated):
            self._check_remarks(name, unit)
        return factors

    def factors(self, name: str, units: list[str], target: str) -> np.ndarray:
        found = {}
        for unit in dict.fromkeys(units):
            try:
                found[unit] = factor(unit or target, target)
            except StudyError as error:
                raise self.fault(units.index(unit), str(error)) from None
            if not np.isclose(found[unit], 1):
                self.notes.append(f"{name} converted from {unit} to {target}")
        return np.array([found[unit] for unit in units])

    def _check_unused_units(self, unit: str, factors: np.ndarray, is_named: bool) -> None:
        """No unused column may give a row another unit than the one that it is read in."""
        for header, cells in self.doubtful().items():
            # A length may be that of any depth or elevation in the table.
            any_unit = not is_named and re.search(r"\b(units?|uom)\b", words_of(header))
            units = {
                cell
                for cell in set(cells)
                if A_UNIT.fullmatch(cell)
                or (any_unit and ("/" in cell or A_LENGTH.fullmatch(cell)))
            }
            for cell, used in set(zip(cells, factors)) if units else ():
                if cell in units and _differs(cell, unit, used):
                    raise self.unclaimed(header, "units", f"columns: {{unit: {quoted(header)}}}")

    def _check_remarks(self, name: str, unit: str) -> None:
        """No title, note or limit may name another unit than the one that is taken for granted."""
        texts = [self.remarks, self.headers.get("limit", ""), *set(self.cells("limit_unit"))]
        texts += dict.fromkeys(itertools.chain(*self.doubtful().values()))
        for match in A_UNIT.finditer(" ; ".join(texts)):
            if _differs(match[0], unit, 1):
                raise StudyError(
                    f"{self.name} mentions {match[0]} in a title or a note, and its {name} has no "
                    "unit: say which with `unit:` beside the table's name, or in a column `unit`"
                )


def quoted(text: str) -> str:
    """The text as it must be written between braces in a study file."""
    is_plain = re.fullmatch(r"\w[\w ()/.+-]*", text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _differs(unit: str, target: str, used: float) -> bool:
    """Whether a unit is of the same quantity as `target`, and does not convert by `used`."""
    found = factor_if_any(unit, target)
    if found is None:
        return bool(amounts.amount_per_volume(unit) and amounts.amount_per_volume(target))
    return not np.isclose(found / used, 1)
