"""A raster: a GIS file, or plain text with one value a cell and its first row to the north."""

import itertools
from pathlib import Path

import numpy as np

from plumewise import limits
from plumewise.errors import StudyError
from plumewise.files import delimited, gis
from plumewise.files.text import read_text
from plumewise.site.grid import Grid


def read_raster(path: Path, grid: Grid, average_logs: bool = False) -> np.ndarray:
    """One value a cell; NaN where a GIS file has none."""
    is_image = path.suffix.lower().startswith(".tif")
    text = "" if is_image else read_text(path, limits.FILE_BYTES)
    if is_image or text.lstrip()[:5].lower() == "ncols":
        return gis.sample_raster(path, grid, average_logs)
    separator = max(delimited.SEPARATORS, key=lambda option: _full_rows(text, option, grid))
    rows = [(line, _trimmed(cells)) for line, cells in delimited.rows(text, separator)]
    rows = list(itertools.dropwhile(lambda row: not any(map(_is_numeric, row[1])), rows))
    for line, cells in rows:
        if len(cells) != grid.nx:
            raise StudyError(
                f"{path}, line {line}: {len(cells)} values, but the grid has nx = {grid.nx}: "
                "write one value a cell and nothing else"
            )
    if len(rows) != grid.ny:
        raise StudyError(f"{path} has {len(rows)} rows, but the grid has ny = {grid.ny}")
    try:
        mark = delimited.decimal_mark([cell for _, row in rows[:200] for cell in row], separator)
    except StudyError as error:
        raise StudyError(f"{path}: {error}") from None
    values = np.array([[delimited.number(cell, mark) for cell in row] for _, row in rows], float)
    for row, column in np.argwhere(np.isnan(values)):
        line, cells = rows[row]
        raise StudyError(f"{path}, line {line}, value {column + 1}: {cells[column]!r} is no number")
    return values[::-1].ravel()


def place_in_raster(grid: Grid, cell: np.integer) -> str:
    return f"row {grid.ny - cell // grid.nx}, column {cell % grid.nx + 1}"


def _is_numeric(cell: str) -> bool:
    return any(delimited.number(cell, mark) is not None for mark in ".,")


def _trimmed(cells: list[str]) -> list[str]:
    filled = [place for place, cell in enumerate(cells) if cell]
    return cells[filled[0] : filled[-1] + 1]


def _full_rows(text: str, separator: str, grid: Grid) -> int:
    first = itertools.islice(delimited.rows(text, separator), 10)
    return sum(min(sum(map(_is_numeric, cells)), grid.nx) for _, cells in first)
