"""A user's table as columns of text, and reading those in the study's units."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import SupportsIndex

import numpy as np

from plumewise.errors import StudyError
from plumewise.study.reading import delimited
from plumewise.study.reading.conversion import factor
from plumewise.study.reading.headers import name_and_unit
from plumewise.study.schema.base import TableSection

A_UNIT = re.compile(r"[nuµμmk]?g/(l|m3)|pp[mb]|(c?m|ft)[2²]?/(s|d|day)", re.IGNORECASE)
NO_VALUE = re.compile(
    r"|-+|n/?[asm]|n\.[asm]\.|#n/a|nan|null|dry|not (sampled|analy[sz]ed|measured)", re.IGNORECASE
)


@dataclass(frozen=True)
class Table:
    name: str  # the file, and its sheet
    section: TableSection
    lines: list[int]
    columns: dict[str, list[str]]
    headers: dict[str, str]
    unused: dict[str, list[str]]  # by header
    mark: str
    remarks: str  # what stands above the header, and in rows with one cell
    notes: list[str] = field(default_factory=list)  # what was converted or left out

    def description(self) -> str:
        used = ", ".join(n if n == h else f"{n} from {h!r}" for n, h in self.headers.items())
        unused = [f"columns not used: {', '.join(self.unused)}"] * bool(self.unused)
        read = f"{len(self.lines):,} rows of {Path(self.name).name}: {used}"
        return "; ".join([read, *dict.fromkeys(self.notes), *unused])

    def unclaimed(self, header: str, name: str, holds: str) -> StudyError:
        """For a column that would change the answer if it means what it seems to."""
        return StudyError(
            f"{self.name}: the column {header!r} seems to hold {holds}. If it does, add "
            f"`columns: {{{name}: {header}}}` to the study; if not, remove it from the table"
        )

    def fault(self, row: SupportsIndex, message: str) -> StudyError:
        return StudyError(f"{self.name}, line {self.lines[row]}: {message}")

    def cells(self, name: str) -> list[str]:
        """Empty ones for a column that the table lacks."""
        return self.columns.get(name, [""] * len(self.lines))

    def without(self, unwanted: Iterable[object], why: str) -> "Table":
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

    def with_values(self, name: str) -> "Table":
        return self.without(map(NO_VALUE.fullmatch, self.columns[name]), "with no value")

    def header_unit(self, name: str) -> str:
        return name_and_unit(self.headers[name])[1]

    def values(self, name: str, cells: list[str] | None = None) -> np.ndarray:
        """As written, in no unit."""
        values = [delimited.number(cell, self.mark) for cell in cells or self.columns[name]]
        if None in values:
            row = values.index(None)
            cell = self.columns[name][row]
            mend = "write the diluted result" if cell.startswith(">") else "write one"
            raise self.fault(row, f"{name} is {cell!r}, not a number: {mend}")
        return np.array(values)

    def numbers(self, name: str, unit: str, otherwise: str = "") -> np.ndarray:
        return self.values(name) * self.factors(name, [self.header_unit(name) or otherwise], unit)

    def measure(self, name: str, unit: str) -> np.ndarray:
        """What turns each row of the column that the table is about into `unit`."""
        stated = self.section.unit
        for header, others in self.unused.items():
            said = stated or self.header_unit(name) or "unit" in self.columns
            if not said and any(map(A_UNIT.fullmatch, others)):
                raise self.unclaimed(header, "unit", "units")
        in_file = [cell or self.header_unit(name) for cell in self.cells("unit")]
        if not (any(in_file) or stated):
            self._check_remarks(name, unit)
        if any(in_file) and not all(in_file) and not stated:
            raise self.fault(in_file.index(""), "this row has no unit, and others do: fill it in")
        factors = self.factors(name, [found or stated or "" for found in in_file], unit)
        if (
            stated
            and len(set(factors)) == 1
            and not np.isclose(factors[0] / factor(stated, unit), 1)
        ):
            raise self.fault(0, f"the file says {in_file[0]} and the study {stated}: correct one")
        return factors

    def _check_remarks(self, name: str, unit: str) -> None:
        self.notes.append(f"{name} names no unit, and is taken to be in {unit}")
        notes = " ".join([self.remarks, *dict.fromkeys(itertools.chain(*self.unused.values()))])
        for match in re.finditer(rf"(?<!\w)({A_UNIT.pattern})(?!\w)", notes, re.IGNORECASE):
            try:
                other = not np.isclose(factor(match[0], unit), 1)
            except StudyError:
                continue  # It is of something else.
            if other:
                raise StudyError(
                    f"{self.name} mentions {match[0]} in a title or a note, and its {name} has no "
                    "unit: say which with `unit:` beside the table's name, or in a column `unit`"
                )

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


def failing_where(table: Table) -> np.ndarray:
    """The rows that the study's `where` does not ask for."""
    by_header = table.unused | {header: table.columns[key] for key, header in table.headers.items()}
    by_header = {header.casefold(): cells for header, cells in by_header.items()}
    failing = np.zeros(len(table.lines), bool)
    for header, wanted in table.section.where.items():
        if header.casefold() not in by_header:
            raise StudyError(f"{table.name} has no column {header!r}: correct `where`")
        failing |= [cell.casefold() != wanted.casefold() for cell in by_header[header.casefold()]]
    return failing
