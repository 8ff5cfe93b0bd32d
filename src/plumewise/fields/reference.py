"""The true field of a synthetic study, and its measurements."""

import gstools
import numpy as np

from plumewise.fields.covariance import covariance_model, stretched
from plumewise.site.conductivity import Covariance, Measurements
from plumewise.site.grid import Grid


def reference_field(
    grid: Grid,
    covariance: Covariance,
    values: np.ndarray,
    lattice: tuple[int, int],
    rng: np.random.Generator,
) -> tuple[np.ndarray, Measurements]:
    """ln K by cell, and its values on a regular lattice of cell centres."""
    mean, variance, length, nugget = values
    model = covariance_model(covariance, variance, length)
    centres = grid.centres()
    ln_k = gstools.SRF(model, mean=mean, seed=int(rng.integers(2**31)))(
        stretched(centres, covariance).T
    )
    ln_k += np.sqrt(nugget) * rng.standard_normal(grid.size)
    columns, rows = (
        ((np.arange(count) + 0.5) * cells / count).astype(int)
        for count, cells in zip(lattice, (grid.nx, grid.ny))
    )
    measured = (rows[:, None] * grid.nx + columns).ravel()
    return ln_k, Measurements(centres[measured], ln_k[measured])
