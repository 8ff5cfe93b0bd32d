"""Screens and layers in a table, where the aquifer has one layer."""

import re

import numpy as np

from plumewise.errors import StudyError
from plumewise.files import delimited
from plumewise.files.conversion import factor_if_any
from plumewise.files.headers import words_of
from plumewise.files.tables import Table, quoted

A_DEPTH = re.compile(r"\b((m|ft) ?)?(bgl|bgs|b?toc|bmp|dtw|depth|below)\b")


def check_in_one_layer(table: Table, top: float, bottom: float, length: str) -> None:
    """A well that is screened outside the aquifer tells nothing of it."""
    if len(layers := set(table.cells("layer")) - {""}) > 1:
        header = quoted(table.headers["layer"])
        if all(map(delimited.PLAIN.fullmatch, layers)) and not table.is_in_where(header):
            raise StudyError(
                f"{table.name} has rows in {len(layers)} layers, and this aquifer has one: choose "
                f"with `where: {{{header}: {min(layers)}}}`, or add `ignore: [{header}]`"
            )
    if not {"screen_top", "screen_bottom"} <= table.columns.keys():
        return
    upper, lower = (_ends(table, role, length) for role in ("screen_top", "screen_bottom"))
    if not (known := np.isfinite(upper + lower)).any():
        return
    by_header = A_DEPTH.search(words_of(table.headers["screen_top"]))
    if by_header or ((upper[known] >= 0).all() and (upper[known] < lower[known]).all()):
        # Depths show only whether the screens lie too far apart for one aquifer to hold them all.
        outside = np.abs(upper) - np.abs(lower[known]).min() > top - bottom
        fault = f"deeper than the shallowest by more than the aquifer's {top - bottom:g} {length}"
    else:
        outside = (np.minimum(upper, lower) > top) | (np.maximum(upper, lower) < bottom)
        fault = f"outside the aquifer, which spans {bottom:g} to {top:g} {length}"
    if not outside.any():
        return
    row, headers = outside.argmax(), [table.headers["screen_top"], table.headers["screen_bottom"]]
    raise table.fault(
        row,
        f"the screen from {upper[row]:g} to {lower[row]:g} lies {fault}. Correct the aquifer's top "
        f"and bottom, or {table.how_to_leave_out(outside)}. If the screens are on another "
        f"datum, add `ignore: [{', '.join(map(quoted, headers))}]` beside the table's name",
    )


def _ends(table: Table, role: str, length: str) -> np.ndarray:
    """Read one end of each screen. A row with no number, as in an open hole, gives NaN."""
    ends = np.array([delimited.number(cell, table.mark) for cell in table.columns[role]], float)
    unit = A_DEPTH.sub(r"\1", table.header_unit(role).lower()).strip()
    return ends * (factor_if_any(unit or length, length) or 1)
