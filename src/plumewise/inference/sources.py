"""Inferring sources, and how well their posterior fits the samples."""

from functools import partial
from typing import cast

import numpy as np
import xarray as xr

from plumewise.inference.displacement import displaced
from plumewise.inference.fit import sample_fit
from plumewise.inference.infer import Problem
from plumewise.inference.posterior import draws_of
from plumewise.inference.relabel import relabeller
from plumewise.inference.sample_likelihood import SampleLikelihood, sample_likelihood
from plumewise.responses.response import Emulator, predict_all
from plumewise.responses.surrogate import Surrogate
from plumewise.site.aquifer import Aquifer
from plumewise.site.samples import LabResults, Sampling
from plumewise.site.sources import Sources

FIT_DRAWS = 400
MANY_SAMPLES = 1000


def source_problem(
    sources: Sources, aquifer: Aquifer, emulator: Emulator, sampling: Sampling, results: LabResults
) -> Problem:
    if isinstance(surrogate := getattr(emulator, "inner", emulator), Surrogate):
        limits = zip(sources.modelled.items(), surrogate.domain)
        sources = sources.replacing({name: prior.within(*ends) for (name, prior), ends in limits})
    likelihood = sample_likelihood(sources, emulator, sampling, results, aquifer)
    return Problem(
        sources,
        likelihood,
        partial(sources.draw, aquifer),
        "dream",
        temper=True,
        relabel=relabeller(sources),
        costly=len(sampling.time) > MANY_SAMPLES,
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
    place = likelihood.background_place
    simulated += sources.at(draws)[:, [place]] if place >= 0 else likelihood.background
    posterior["fit"] = sample_fit(
        simulated, sources.errors(draws), likelihood.errors, sampling, rng
    )
    return posterior


def with_displacement(
    posterior: xr.DataTree,
    sources: Sources,
    aquifer: Aquifer,
    sampling: Sampling,
    results: LabResults,
    rng: np.random.Generator,
) -> xr.DataTree:
    """Where the error is inferred, the chains themselves are kept as `apparent`, for forecasts."""
    if results.error_inferred:
        apparent = posterior["posterior"].to_dataset()
        moved = displaced(
            draws_of(posterior, sources.priors), sources, aquifer, sampling, results, rng
        )
        columns = moved.T.reshape(-1, *posterior["sample_stats"].lp.shape)
        posterior["posterior"] = apparent.copy(data=dict(zip(sources.priors, columns)))
        posterior["apparent"] = apparent
    return posterior
