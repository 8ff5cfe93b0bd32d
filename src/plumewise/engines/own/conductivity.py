"""Giving a copy of the user's model another K."""

from pathlib import Path

import numpy as np

from plumewise.site.modflow import files
from plumewise.site.modflow.arrays import Shape, grid_data, replace_grid_data
from plumewise.site.modflow.syntax import number, write


def scale_conductivity(folder: Path, shape: Shape, factors: np.ndarray) -> None:
    """Multiply K in every direction, cell by cell, and also wherever TVK changes it later."""
    package = files.read_models(folder)[0].only("NPF6")
    scaled = [name for name in ("K", "K22", "K33") if f"{name}OVERK" not in package.options]
    arrays = grid_data(package, shape)
    replace_grid_data(package, arrays | {n: arrays[n] * factors for n in scaled if n in arrays})

    def scaled_change(row: list[str]) -> str:
        *cell, name, value = row[: len(shape) + 2]
        factor = factors.reshape(shape)[tuple(int(word) - 1 for word in cell)]
        new = number(value) * (factor if name.upper() in scaled else 1)
        return f"{' '.join(cell)} {name} {new:.17g}"

    for changes in package.linked("TVK6"):
        periods = changes.named("PERIOD")
        write(changes.path, *[(b.heading, list(map(scaled_change, b.rows()))) for b in periods])
