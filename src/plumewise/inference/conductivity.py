"""The posterior of ln K's mean, variance and length."""

import numpy as np
import xarray as xr

from plumewise.geostatistics.likelihood import field_likelihood
from plumewise.inference.infer import infer
from plumewise.study.conductivity import Measurements, RandomField
from plumewise.study.priors import quantiles
from plumewise.study.schema.settings import SamplerSection


def infer_field(
    field: RandomField, data: Measurements, settings: SamplerSection, rng: np.random.Generator
) -> xr.DataTree:
    priors = field.parameters.priors
    return infer(
        field.parameters,
        field_likelihood(field, data),
        lambda count: quantiles(priors, rng.random((count, len(priors)))),
        settings.model_copy(update={"name": settings.name or "metropolis"}),
        rng,
        temper=False,
    )
