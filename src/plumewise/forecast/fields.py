"""Conditional fields, one for each posterior draw."""

import numpy as np
import xarray as xr

from plumewise.batch import Batch
from plumewise.fields.simulation import FieldSimulator
from plumewise.inference.posterior import draws_of
from plumewise.seeds import generator
from plumewise.site.conductivity import Measurements, RandomField
from plumewise.site.grid import Grid
from plumewise.site.modflow.cells import ModelCells
from plumewise.site.modflow.model import FIELD_SCORES


def simulate_fields(
    batch: Batch,
    cells: Grid | ModelCells,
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
        return (base + simulator.draw(field.parameters.at(drawn), rng)).astype(np.float32)

    return _stacked(batch.each("fields", one_field))


def posterior_fields(batch: Batch, posterior: xr.DataTree) -> xr.Dataset:
    """The fields of a joint posterior's draws."""
    ln_k = posterior["fields"].ln_k.values
    return _stacked(ln_k[batch.chosen(len(ln_k))])


def updated_fields(batch: Batch, posterior: xr.DataTree, members: xr.Dataset) -> xr.Dataset:
    """Each is a field that was run, moved by regression from its own scores to a draw's."""
    ln_k, scores = members.ln_k.values, members.scores.values.astype(np.float32)
    draws = draws_of(posterior, FIELD_SCORES)
    slopes = scores.T @ (ln_k - ln_k.mean(axis=0)) / (len(scores) - 1)
    own = batch.realizations % len(scores)
    return _stacked(
        (ln_k[own] + (draws[batch.chosen(len(draws))] - scores[own]) @ slopes).astype(np.float32)
    )


def _stacked(ln_k: list | np.ndarray) -> xr.Dataset:
    return xr.Dataset({"ln_k": (("realization", "cell"), ln_k)})
