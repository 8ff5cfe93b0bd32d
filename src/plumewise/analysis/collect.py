"""Joining batches of fields into one file, a batch at a time."""

from pathlib import Path

import netCDF4
import numpy as np

from plumewise.study.grid import Grid


def collect_fields(
    batches: list[Path], grid: Grid, shown: np.ndarray, attrs: dict, path: Path
) -> None:
    with netCDF4.Dataset(path, "w") as joined:
        joined.setncatts(attrs)
        joined.createDimension("realization")
        for axis, centres in (("y", grid.y), ("x", grid.x)):
            joined.createDimension(axis, len(centres))
            joined.createVariable(axis, "f8", axis)[:] = centres
        ln_k = joined.createVariable("ln_k", "f4", ("realization", "y", "x"))
        for name in batches:
            with netCDF4.Dataset(name) as batch:
                fields = np.where(shown, batch["ln_k"][:], np.nan).reshape(-1, *grid.shape)
            ln_k[len(ln_k) : len(ln_k) + len(fields)] = fields
        joined.createVariable("realization", "i4", "realization")[:] = np.arange(len(ln_k))
