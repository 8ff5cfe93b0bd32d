"""A batch of conditional fields."""

import numpy as np
import xarray as xr

from plumewise.batch import Batch
from plumewise.fields.simulation import FieldSimulator
from plumewise.seeds import generator
from plumewise.site.cells import Cells
from plumewise.site.conductivity import Measurements, RandomField


def simulate_fields(
    batch: Batch,
    cells: Cells,
    field: RandomField,
    data: Measurements,
    draws: np.ndarray | None,
    k: np.ndarray | None = None,
) -> xr.Dataset:
    """`draws` is (draw, parameter), of the field's uncertain parameters if it has any.

    With `k`, the field is of departures from it.
    """
    simulator = FieldSimulator(cells, field.covariance, data, generator(batch.seed, "path"))
    chosen, base = [] if draws is None else batch.chosen(len(draws)), 0 if k is None else np.log(k)

    def one_field(row: int, rng: np.random.Generator) -> np.ndarray:
        drawn = np.empty(0) if draws is None else draws[chosen[row]]
        return (base + simulator.draw(field.space.at(drawn), rng)).astype(np.float32)

    return stacked(batch.each("fields", one_field))


def stacked(ln_k: list | np.ndarray) -> xr.Dataset:
    return xr.Dataset({"ln_k": (("realization", "cell"), ln_k)})
