"""The ways in which a file may be read as rows: with each separator, by sheet or by group."""

import datetime
import itertools
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from plumewise import limits
from plumewise.errors import StudyError
from plumewise.files import delimited
from plumewise.files.dates import SPREADSHEET_ZERO
from plumewise.files.text import check_size, read_text

WORKBOOKS = (".xlsx", ".xlsm")
AGS_START = re.compile(r'(?i)\s*"?GROUP"?,.*\s+"?HEADING"?,')
MOST_COLUMNS, MOST_LINES = 500, 1_048_576
SHOWN_AS_NON_DETECT = re.compile(r'(?<!\[)<|"\s*(U|ND)\s*"|\\U')
SHOWN_AS_OVER_RANGE = re.compile(r"(?<![\[<])>")

Rows = Iterator[tuple[int, list[str]]]


class Sheet(NamedTuple):
    name: str  # empty for text
    separator: str  # empty for a workbook
    rows: Callable[[], Rows]
    serial_zero: datetime.date = SPREADSHEET_ZERO

    def between(self, start: int, end: int | None) -> Sheet:
        """The sheet with these columns alone."""

        def rows() -> Rows:
            parts = ((line, cells[start:end]) for line, cells in self.rows())
            return (row for row in parts if any(row[1]))

        return self._replace(rows=rows) if start or end else self


def sheets(path: Path) -> list[Sheet]:
    if path.suffix.lower() in WORKBOOKS:
        book = _workbook(path)
        return [Sheet(s.title, "", partial(_rows, s), book.epoch.date()) for s in book.worksheets]
    text = read_text(path, limits.FILE_BYTES)
    if AGS_START.match(text):
        return _ags_groups(text)
    return [Sheet("", s, partial(delimited.rows, text, s)) for s in delimited.SEPARATORS]


def _ags_groups(text: str) -> list[Sheet]:
    """Each group of an AGS4 file as a sheet, with its units in its headers."""
    groups: dict[str, list[tuple[int, list[str]]]] = {}
    for line, (kind, *cells) in delimited.rows(text, ","):
        kind = kind.upper()
        if kind == "GROUP":
            rows = groups.setdefault("".join(cells), [])
        elif kind in ("HEADING", "DATA"):
            rows.append((line, cells))
        elif kind == "UNIT" and rows:
            header = rows[-1][1]
            for place, unit in enumerate(cells[: len(header)]):
                header[place] += f" ({unit})" if unit else ""
    return [Sheet(name, "", rows.__iter__) for name, rows in groups.items()]


def _workbook(path: Path) -> Any:
    import openpyxl  # Text files are spared the import.

    check_size(path, limits.FILE_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
                raise StudyError(
                    f"{path} unpacks to more than the limit of {limits.UNPACKED_BYTES // 10**6} "
                    "MB: keep what is needed"
                )
        with warnings.catch_warnings(action="ignore"):  # of styles and other things not read
            return openpyxl.load_workbook(path, read_only=True, data_only=True)
    except zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError:
        raise StudyError(
            f"{path} cannot be read as a workbook: save it again as xlsx, with no password"
        ) from None


def _rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # Some programs write the wrong ones.
    for line, row in enumerate(itertools.islice(sheet.rows, MOST_LINES), 1):
        if any(cells := [_text(cell) for cell in row[:MOST_COLUMNS]]):
            yield line, cells


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        if SHOWN_AS_NON_DETECT.search(cell.number_format):
            return f"<{value:e}"
        if SHOWN_AS_OVER_RANGE.search(cell.number_format):
            return f">{value:e}"
        return delimited.Stored(repr(value))
    return "" if value is None else " ".join(str(value).translate(delimited.TYPOGRAPHY).split())
