"""The ways in which a file may be read as rows: with each separator, or sheet by sheet."""

import datetime
import itertools
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from plumewise.errors import StudyError
from plumewise.study import limits
from plumewise.study.reading import delimited
from plumewise.study.reading.text import check_size, read_text

WORKBOOKS = (".xlsx", ".xlsm")
MOST_COLUMNS, MOST_LINES = 500, 1_048_576
SHOWN_AS_NON_DETECT = re.compile(r'(?<!\[)<|"\s*(U|ND)\s*"|\\U')

Rows = Iterator[tuple[int, list[str]]]


class Sheet(NamedTuple):
    name: str  # empty for text
    separator: str  # empty for a workbook
    rows: Callable[[], Rows]


def sheets(path: Path, wanted: str | None) -> list[Sheet]:
    if path.suffix.lower() not in WORKBOOKS:
        text = read_text(path, limits.FILE_BYTES)
        return [Sheet("", s, partial(delimited.rows, text, s)) for s in delimited.SEPARATORS]
    found = [Sheet(each.title, "", partial(_rows, each)) for each in _workbook(path).worksheets]
    chosen = [sheet for sheet in found if (wanted or sheet.name).lower() == sheet.name.lower()]
    if not chosen:
        names = ", ".join(sheet.name for sheet in found)
        raise StudyError(f"{path} has no sheet {wanted!r}: it has {names}")
    return chosen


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
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError):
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
        return delimited.Stored(repr(value))
    return "" if value is None else " ".join(str(value).translate(delimited.TYPOGRAPHY).split())
