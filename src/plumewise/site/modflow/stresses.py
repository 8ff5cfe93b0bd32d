"""The PERIOD blocks of a model's boundaries: where they lie, and whether they ever change."""

import hashlib
import math
from typing import NamedTuple

import numpy as np

from plumewise.site.modflow.arrays import Shape, read_arrays
from plumewise.site.modflow.files import ModelFiles, Package
from plumewise.site.modflow.syntax import Block, InputFile, locate, number_or_word

# How many values follow the cell in each entry of a list, before its auxiliary ones.
VALUES = {"CHD6": 1, "WEL6": 1, "DRN6": 2, "RIV6": 3, "GHB6": 2, "RCH6": 1, "EVT6": 3, "SRC6": 1}
MAPPED = ("CHD6", "WEL6", "DRN6", "RIV6", "GHB6")
NO_DATA = 3e30  # marks the cells that a grid array leaves out


class Entry(NamedTuple):
    cell: tuple[int, ...]  # counted from 0
    values: list[float | str]  # with the auxiliary ones last; a word names a time series
    name: str


def has_arrays(file: InputFile) -> bool:
    return bool({"READASARRAYS", "READARRAYGRID"} & file.options.keys())


def auxiliary_names(package: Package) -> list[str]:
    rows = (row for row in package.rows("OPTIONS") if row[0].upper() in ("AUX", "AUXILIARY"))
    return [name.upper() for row in rows for name in row[1:]]


def entries(package: Package, block: Block, shape: Shape) -> list[Entry]:
    """Read the list of one period, from text or from a binary file."""
    axes, count = len(shape), VALUES[package.kind] + len(auxiliary_names(package))
    if package.kind == "EVT6":
        count += 2 * (package.dimensions.get("NSEG", 1) - 1)
        count += "SURF_RATE_SPECIFIED" in package.options
    if block.binary:
        table = np.fromfile(block.binary, [("cell", "i4", (axes,)), ("values", "f8", (count,))])
        return [Entry(tuple(cell - 1), list(values), "") for cell, values in table]
    named = "BOUNDNAMES" in package.options
    return [
        Entry(
            tuple(int(word) - 1 for word in row[:axes]),
            [number_or_word(word) for word in row[axes : axes + count]],
            "".join(row[axes + count :][:named]).upper(),
        )
        for row in block.rows()
    ]


def period_arrays(file: InputFile, block: Block, shape: Shape) -> dict[str, np.ndarray]:
    whole_grid = "READARRAYGRID" in file.options
    return read_arrays(block, shape, math.prod(shape if whole_grid else shape[1:]))


def distinct_periods(file: InputFile) -> list[Block]:
    return list({block.text: block for block in file.named("PERIOD")}.values())


def flat_cells(cells: list[tuple[int, ...]], shape: Shape) -> np.ndarray:
    return np.ravel_multi_index(tuple(np.array(cells, int).reshape(-1, len(shape)).T), shape)


def boundary_cells(flow: ModelFiles, shape: Shape) -> dict[str, np.ndarray]:
    """Find the plan cells that each kind of boundary takes up in any period."""
    found: dict[str, np.ndarray] = {}
    for package in flow.of_kind(*MAPPED):
        with package.reading():
            for block in distinct_periods(package):
                if has_arrays(package):
                    arrays = list(period_arrays(package, block, shape).values())
                    cells = np.flatnonzero([values != NO_DATA for values in arrays[:1]])
                else:
                    cells = flat_cells([e.cell for e in entries(package, block, shape)], shape)
                kind, plan = package.kind[:-1], cells % math.prod(shape[1:])
                found[kind] = np.union1d(found.get(kind, plan), plan)
    return {kind: cells for kind, cells in found.items() if cells.size}


def has_time_series(model: ModelFiles) -> bool:
    files = [*model.packages, *(tvk for p in model.packages for tvk in p.linked("TVK6"))]
    return any({"TS6", "TAS6"} & file.options.keys() for file in files)


def stresses_change(flow: ModelFiles, period_count: int) -> bool:
    """Tell whether any period has other boundaries or another K than the first."""
    files: list[InputFile] = [package for package in flow.packages if package.kind != "STO6"]
    files += [tvk for package in flow.packages for tvk in package.linked("TVK6")]
    return has_time_series(flow) or any(_changes(file, period_count) for file in files)


def _changes(file: InputFile, period_count: int) -> bool:
    with file.reading():
        blocks = [block for block in file.named("PERIOD") if block.period <= period_count]
        first = _content(file, blocks[0]) if blocks and blocks[0].period == 1 else []
        # An empty list switches its boundaries off. In other packages, an empty block says nothing.
        is_list = isinstance(file, Package) and file.kind in (*VALUES, "HFB6", "MVR6")
        unchanged = [first] if is_list and "READASARRAYS" not in file.options else [first, []]
        return any(_content(file, block) not in unchanged for block in blocks)


def _content(file: InputFile, block: Block) -> list[str]:
    """Reduce a block to what it says, whatever its layout and the names of its files."""
    rows = block.rows()
    for row in (row for row in rows if row[0].upper() == "OPEN/CLOSE"):
        row[1] = hashlib.sha256(locate(file.folder, row[1]).read_bytes()).hexdigest()
    lines = [repr([number_or_word(word) for word in row]) for row in rows]
    return lines if has_arrays(file) else sorted(lines)


def steady_periods(flow: ModelFiles) -> list[bool]:
    """Tell, for each period that STO names, whether it is steady. Before the first, none is."""
    for package in flow.of_kind("STO6"):
        with package.reading():
            blocks = [block for block in package.named("PERIOD") if block.rows()]
            stated = [block.rows()[-1][0].upper() == "STEADY-STATE" for block in blocks]
            return stated if blocks and blocks[0].period == 1 else [False, *stated]
    return [True]
