"""Conditional fields, one for each posterior draw."""

import numpy as np
import xarray as xr

from plumewise.batch import Batch
from plumewise.geostatistics.simulation import FieldSimulator
from plumewise.seeds import generator
from plumewise.study.conductivity import Measurements, RandomField
from plumewise.study.grid import Grid


def simulate_fields(
    batch: Batch, grid: Grid, field: RandomField, data: Measurements, draws: np.ndarray | None
) -> xr.Dataset:
    """`draws` is (draw, parameter), of the field's uncertain parameters if it has any."""
    simulator = FieldSimulator(grid, field.covariance, data, generator(batch.seed, "path"))

    chosen = [] if draws is None else batch.chosen(len(draws))

    def one_field(row: int, rng: np.random.Generator) -> np.ndarray:
        drawn = np.empty(0) if draws is None else draws[chosen[row]]
        return simulator.draw(field.parameters.at(drawn), rng).astype(np.float32)

    return xr.Dataset({"ln_k": (("realization", "cell"), batch.each("fields", one_field))})


def posterior_fields(batch: Batch, posterior: xr.DataTree) -> xr.Dataset:
    """The fields of a joint posterior's draws."""
    ln_k = posterior["fields"].ln_k.values
    return xr.Dataset({"ln_k": (("realization", "cell"), ln_k[batch.chosen(len(ln_k))])})
