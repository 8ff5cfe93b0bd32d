"""The fields that go with the draws of a posterior which samples or heads have informed."""

import numpy as np
import xarray as xr

from plumewise.batch import Batch
from plumewise.fields.batches import stacked
from plumewise.inference.posterior import draws_of
from plumewise.site.conductivity import PATTERN_SCORES


def posterior_fields(batch: Batch, posterior: xr.DataTree) -> xr.Dataset:
    """The fields of a joint posterior's draws."""
    ln_k = posterior["fields"].ln_k.values
    return stacked(ln_k[batch.chosen(len(ln_k))])


def updated_fields(batch: Batch, posterior: xr.DataTree, members: xr.Dataset) -> xr.Dataset:
    """Take fields that were run, and move each by regression from its own scores to a draw's."""
    ln_k, scores = members.ln_k.values, members.scores.values.astype(np.float32)
    draws = draws_of(posterior, PATTERN_SCORES)
    slopes = scores.T @ (ln_k - ln_k.mean(axis=0)) / (len(scores) - 1)
    own = batch.realizations % len(scores)
    return stacked(
        (ln_k[own] + (draws[batch.chosen(len(draws))] - scores[own]) @ slopes).astype(np.float32)
    )
