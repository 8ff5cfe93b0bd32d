"""Joining batches of fields into one file, a batch at a time."""

from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from plumewise.study.grid import Grid
from plumewise.study.modflow.cells import ModelCells

FIELD_VALUES_AT_ONCE = 2_000_000


def collect_fields(
    batches: list[Path], grid: Grid | ModelCells, shown: np.ndarray, attrs: dict, path: Path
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


def field_moments(fields: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the sd of ln K, read a few fields at a time."""
    total, squares, count = np.zeros(fields.ln_k.shape[1:]), 0.0, len(fields.ln_k)
    step = max(1, FIELD_VALUES_AT_ONCE // total.size)
    for first in range(0, count, step):
        part = fields.ln_k[first : first + step].values.astype(float)
        total, squares = total + part.sum(axis=0), squares + (part**2).sum(axis=0)
    return total / count, np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))
