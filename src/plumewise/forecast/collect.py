"""Joining batches of fields into one file, a batch at a time."""

from pathlib import Path

import netCDF4
import numpy as np

from plumewise.site.cells import Cells


def collect_fields(
    batches: list[Path], grid: Cells, shown: np.ndarray, attrs: dict, path: Path
) -> None:
    with netCDF4.Dataset(path, "w") as joined:
        joined.setncatts(attrs)
        joined.createDimension("realization")
        for name, size in zip(grid.dims, grid.shape):
            joined.createDimension(name, size)
        for name, (dimensions, values) in grid.coordinates().items():
            joined.createVariable(name, values.dtype, dimensions)[:] = values
        ln_k = joined.createVariable("ln_k", "f4", ("realization", *grid.dims))
        for stored in batches:
            with netCDF4.Dataset(stored) as batch:
                fields = np.where(shown, batch["ln_k"][:], np.nan).reshape(-1, *grid.shape)
            ln_k[len(ln_k) : len(ln_k) + len(fields)] = fields
        joined.createVariable("realization", "i4", "realization")[:] = np.arange(len(ln_k))
