"""Inferring sources, and how well their posterior fits the samples."""

from functools import partial
from typing import cast

import numpy as np
import xarray as xr
from scipy.special import chdtrc, log_ndtr, ndtri_exp

from plumewise.emulators.emulator import Emulator, predict_all
from plumewise.inference.infer import Problem
from plumewise.inference.posterior import draws_of
from plumewise.inference.relabel import relabeller
from plumewise.inference.sample_likelihood import SampleLikelihood, sample_likelihood
from plumewise.study.aquifer import Aquifer
from plumewise.study.samples import Results, Sampling
from plumewise.study.sources import Sources

FIT_DRAWS = 400


def source_problem(
    sources: Sources, aquifer: Aquifer, emulator: Emulator, results: Results
) -> Problem:
    likelihood = sample_likelihood(sources, emulator, results, aquifer)
    return Problem(
        sources,
        likelihood,
        partial(sources.draw, aquifer),
        "dream",
        temper=True,
        relabel=relabeller(sources),
    )


def with_fit(
    posterior: xr.DataTree, problem: Problem, sampling: Sampling, rng: np.random.Generator
) -> xr.DataTree:
    sources, likelihood = (
        cast(Sources, problem.parameters),
        cast(SampleLikelihood, problem.likelihood),
    )
    draws = rng.choice(draws_of(posterior, sources.priors), FIT_DRAWS)
    simulated = predict_all(likelihood.emulator, sources.flat_releases(draws))
    posterior["fit"] = sample_fit(
        simulated, likelihood.observed, likelihood.non_detect, likelihood.error, sampling, rng
    )
    return posterior


def sample_fit(
    simulated: np.ndarray,
    observed: np.ndarray,
    non_detect: np.ndarray,
    error: np.ndarray,
    sampling: Sampling,
    rng: np.random.Generator,
) -> xr.Dataset:
    """`p_value` is the chance of a worse misfit if the model and the error were right."""
    sd = np.sqrt(error[:, 0] * simulated**2 + error[:, 1])
    residual = (observed - simulated) / sd
    # A non-detect's residual is drawn from what its limit allows.
    below = ndtri_exp(log_ndtr(residual) - rng.standard_exponential(residual.shape))
    squares = (np.where(non_detect, below, residual) ** 2).sum(axis=1)
    remeasured = simulated + sd * rng.standard_normal(sd.shape)
    low, high = np.quantile(remeasured, [0.05, 0.95], axis=0).clip(0)
    columns = {
        "well": np.array(sampling.wells)[sampling.well],
        "time": sampling.time,
        "observed": observed,
        "non_detect": non_detect,
        "simulated": np.median(simulated, axis=0),
        "q05": low,
        "q95": high,
    }
    count = len(sampling.time)
    attrs = {"misfit": np.sqrt(squares.mean() / count), "p_value": chdtrc(count, squares).mean()}
    return xr.Dataset({name: ("sample", values) for name, values in columns.items()}, attrs=attrs)
