"""Reading an ensemble from disk, a part at a time."""

from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

ALL = slice(None)
FIELD_VALUES_AT_ONCE = 2_000_000


def read(
    batches: list[Path], name: str, cells: slice | np.ndarray = ALL, receptor: int | None = None
) -> np.ndarray:
    """A variable of all batches, at these entries of its last axis, or for one receptor."""
    parts = []
    for path in batches:
        with netCDF4.Dataset(path) as batch:
            batch.set_auto_mask(False)
            variable = batch[name]
            wanted = (..., cells) if receptor is None else (ALL, receptor)
            parts.append(np.atleast_1d(variable[wanted if variable.ndim else ...]))
    return np.concatenate(parts)


def field_moments(fields: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the sd of ln K, read a few fields at a time."""
    total, squares, count = np.zeros(fields.ln_k.shape[1:]), 0.0, len(fields.ln_k)
    step = max(1, FIELD_VALUES_AT_ONCE // total.size)
    for first in range(0, count, step):
        part = fields.ln_k[first : first + step].values.astype(float)
        total, squares = total + part.sum(axis=0), squares + (part**2).sum(axis=0)
    return total / count, np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))
