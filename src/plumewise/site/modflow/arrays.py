"""The arrays in a block of MODFLOW 6 input: constant, inline, external or binary."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from plumewise.site.modflow.syntax import (
    Block,
    InputFile,
    is_binary,
    locate,
    number,
    read,
    statements,
    words,
)

Shape = tuple[int, ...]  # layers, then rows and columns, or plan cells

INTEGER_ARRAYS = ("IDOMAIN", "ICELLTYPE", "ICONVERT", "IRCH", "IEVT")
BINARY_HEADER = np.dtype("V52")
REPEATED = re.compile(r"(\d+)\*([^\s,]+)")


def grid_data(file: InputFile, shape: Shape) -> dict[str, np.ndarray]:
    """Read the arrays of the GRIDDATA block, flat and by name."""
    with file.reading():
        blocks = file.named("GRIDDATA")
        return read_arrays(blocks[0], shape, math.prod(shape)) if blocks else {}


def read_arrays(block: Block, shape: Shape, size: int) -> dict[str, np.ndarray]:
    """Read arrays of `size` values. One that follows a time-array series holds a single NaN."""
    lines, arrays = iter(block.lines()), {}
    # MODFLOW starts a new line for each row that it reads, and drops the rest of the last.
    one_layer = (1, *shape[1:])[-2:]
    layouts = {"DELR": (1, shape[-1]), "DELC": (1, shape[1]), "TOP": one_layer}
    for line in lines:
        name, *manner = words(line.upper())
        if manner[:1] == ["TIMEARRAYSERIES"]:
            arrays[name] = np.array([np.nan])
            continue
        layered = manner[:1] == ["LAYERED"] and size == math.prod(shape) and name not in layouts
        parts = [one_layer] * shape[0] if layered else [layouts.get(name, (1, size))]
        kind = "i4" if name in INTEGER_ARRAYS else "f8"
        arrays[name] = np.concatenate([_array(lines, part, kind, block.folder) for part in parts])
    return arrays


def replace_grid_data(file: InputFile, arrays: dict[str, np.ndarray]) -> None:
    """Write these arrays in place of a copied file's, with a line for each value."""
    lines = []
    for name, values in arrays.items():
        lines += [name, "INTERNAL", *(f"{value:.17g}" for value in values.tolist())]
    file.rewrite("GRIDDATA", lines)


def _array(lines: Iterator[str], layout: Shape, kind: str, folder: Path) -> np.ndarray:
    (rows, columns), control = layout, words(next(lines))
    settings = [word.upper() for word in control]
    if settings[0] == "CONSTANT":
        return np.full(rows * columns, number(control[1]))
    if settings[0] not in ("INTERNAL", "OPEN/CLOSE"):
        raise ValueError(f"an array starts with {control[0]}")
    factor = number(control[settings.index("FACTOR") + 1]) if "FACTOR" in settings else 0
    if settings[0] == "OPEN/CLOSE" and is_binary(control):
        values = _binary(locate(folder, control[1]), rows * columns, np.dtype(kind))
    else:
        if settings[0] == "OPEN/CLOSE":
            lines = iter(statements(read(locate(folder, control[1]))))
        values = np.concatenate([_row(lines, columns) for _ in range(rows)])
    return values * (factor or 1.0)  # To MODFLOW, a factor of 0 is no factor.


def _row(lines: Iterator[str], count: int) -> np.ndarray:
    found: list[str] = []
    while len(found) < count:
        line = next(lines)
        if "*" in line:
            line = REPEATED.sub(lambda match: f"{match[2]} " * min(int(match[1]), count), line)
        found += words(line)
    return np.array([number(word) for word in found[:count]])


def _binary(path: Path, count: int, kind: np.dtype) -> np.ndarray:
    """Read one header and all values, or else a header before each layer's."""
    content = path.read_bytes()
    headers = max((len(content) - count * kind.itemsize) // BINARY_HEADER.itemsize, 1)
    record = np.dtype([("header", BINARY_HEADER), ("values", kind, count // headers)])
    return np.frombuffer(content, record, headers)["values"].reshape(count)
