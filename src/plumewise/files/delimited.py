"""Delimited text as people save it: its separator, and its way of writing numbers."""

import csv
import io
import math
import re
from collections.abc import Iterator

from plumewise import limits
from plumewise.errors import StudyError

csv.field_size_limit(limits.FILE_BYTES)  # A wrong separator can make one cell of a whole file.

SEPARATORS = ("\t", ";", ",", "|", " ")

PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# 1,234 or 1.234: a decimal mark or a thousands mark, depending on the rest of the file.
EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. ']\d{3})+(,\d*)?"),
}
CENSORED = re.compile(r"(?:nd|n\.d\.|bdl)?\s*(?:<=?|≤)\s*|nd\s*\(", re.IGNORECASE)
OVER_RANGE = re.compile(r"(?:>=?|≥)\s*")
FIELD_NAME = re.compile(r"#[A-Za-z]+(_[A-Za-z]+)+")  # EQuIS starts its header so.
NUMBERED = re.compile(r"#\s*\d")
TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "\u202f": " ", "’": "'"})


class Stored(str):
    """A number that a workbook holds as one, so that it has no decimal mark to doubt."""


def rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that holds anything and is no comment."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.translate(TYPOGRAPHY).strip(" \t\ufeff\u200b\x1a") for cell in row]
        if any(cells) and not _is_remark(cells):
            yield reader.line_num, cells


def _is_remark(cells: list[str]) -> bool:
    named = (NUMBERED.match(cells[0]) or FIELD_NAME.fullmatch(cells[0])) and sum(
        map(bool, cells)
    ) > 2
    return cells[0].startswith("#") and not (named or any(map(PLAIN.fullmatch, cells[1:])))


def commented_out(found: list[tuple[int, list[str]]]) -> set[int]:
    """The lines of data that start with #. A cell such as #3 is a name, unless 3 could be one."""
    marked = {line: cells[0] for line, cells in found if cells[0].startswith("#")}
    names = {line for line, cell in marked.items() if NUMBERED.match(cell)}
    if names and any(cells[0][:1].isdigit() for _, cells in found):
        raise StudyError(
            f"line {min(names)}: {marked[min(names)]!r} may be a name or a row commented out: "
            "remove the # or the row"
        )
    return marked.keys() - names


def check_quotes(found: list[tuple[int, list[str]]], separator: str, least: int) -> None:
    """A quote left open takes in the rows below, each with `least` separators or more."""
    for line, cell in ((line, cell) for line, cells in found for cell in cells if "\n" in cell):
        below = cell.removesuffix("\n").split("\n")[1:]
        if any(each.count(separator) >= least for each in below):
            raise StudyError(f"line {line - len(below)}: a quote is not closed: close or remove it")


def bare(cell: str) -> str:
    """The cell without the sign of a censored result."""
    if bracketed := re.fullmatch(r"(?i)nd\s*\(<?(.*)\)", cell):
        return bracketed[1]
    return cell[sign.end() :] if (sign := CENSORED.match(cell) or OVER_RANGE.match(cell)) else cell


def number(cell: str, mark: str) -> float | None:
    """The value of a cell whose decimal mark is `mark`, or None if it is no finite number."""
    if isinstance(cell, Stored):
        return float(cell)
    if GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^\d{mark}+-]", "", cell)
    if mark == "," and "." in cell:
        return None
    cell = cell.replace(mark, ".")
    return float(cell) if PLAIN.fullmatch(cell) and math.isfinite(float(cell)) else None


def decimal_mark(cells: list[str], separator: str) -> str:
    """The one mark that the file's numbers allow. A file that leaves it open is refused."""
    cells = [cell for cell in cells if not isinstance(cell, Stored)]
    open_cells = [cell for cell in cells if EITHER.fullmatch(cell)]
    votes = {".": 0, ",": 0}
    for cell in cells:
        if ("." in cell or "," in cell) and not EITHER.fullmatch(cell):
            for mark in votes:
                votes[mark] += number(cell, mark) is not None
    if any(votes.values()):
        return max(votes, key=lambda mark: votes[mark])
    for cell in open_cells:
        if "," in cell or separator == ";":
            raise StudyError(
                f"{cell!r} could have a decimal mark or a thousands mark: remove thousands marks, "
                "or add a fourth decimal"
            )
    return "."
