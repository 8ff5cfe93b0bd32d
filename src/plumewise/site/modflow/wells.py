"""The pumping wells that a user's model names: by the boundnames of WEL and MAW."""

from typing import NamedTuple

import numpy as np

from plumewise.errors import StudyError
from plumewise.site.modflow import stresses
from plumewise.site.modflow.arrays import Shape
from plumewise.site.modflow.files import ModelFiles, Package
from plumewise.site.modflow.model import OwnModel
from plumewise.site.modflow.syntax import Block


class Opening(NamedTuple):
    """One cell that a named well is open to."""

    name: str
    number: int  # by which the package's budget knows it, from 1
    cell: int


def openings(package: Package, block: Block | None, shape: Shape) -> list[Opening]:
    """List a package's named wells. Those of WEL depend on the period, whose block is given."""
    if "BOUNDNAMES" not in package.options:
        return []
    if package.kind == "WEL6":
        entries = stresses.entries(package, block, shape) if block else []
        names = [(entry.name, number) for number, entry in enumerate(entries, 1)]
        cells = [entry.cell for entry in entries]
    else:
        column = 6 + len(stresses.auxiliary_names(package))
        wells = {int(row[0]): "".join(row[column:][:1]) for row in package.rows("PACKAGEDATA")}
        rows = package.rows("CONNECTIONDATA")
        names = [(wells[int(row[0])].upper(), int(row[0])) for row in rows]
        cells = [tuple(int(word) - 1 for word in row[2 : 2 + len(shape)]) for row in rows]
    flat = stresses.flat_cells(cells, shape).tolist()
    return [Opening(name, number, cell) for (name, number), cell in zip(names, flat) if name]


def named_wells(flow: ModelFiles, shape: Shape) -> dict[str, np.ndarray]:
    """Find the cells that each named well is open to in any period."""
    found: dict[str, set[int]] = {}
    for package in flow.of_kind("WEL6", "MAW6"):
        with package.reading():
            for block in stresses.distinct_periods(package) if package.kind == "WEL6" else [None]:
                for opening in openings(package, block, shape):
                    found.setdefault(opening.name, set()).add(opening.cell)
    return {name: np.array(sorted(cells)) for name, cells in found.items()}


def well_points(model: OwnModel, name: str) -> np.ndarray:
    """Give a named well's cells as rows of x, y, layer, NaN and NaN. Case does not matter."""
    if name.upper() not in model.wells:
        known = ", ".join(sorted(model.wells))
        mend = f"its wells are {known}" if known else "name its wells with BOUNDNAMES"
        raise StudyError(f"the model has no well {name!r} in WEL or MAW: {mend}")
    layer, column = np.divmod(model.wells[name.upper()], model.cells.plan.size)
    return np.c_[model.cells.plan.centres()[column], layer + 1, np.full((len(layer), 2), np.nan)]
