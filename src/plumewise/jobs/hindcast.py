"""Carrying a finished fit over to the record without its last part, and scoring its forecast."""

from typing import cast

import numpy as np
import pandas as pd

from plumewise.inference import hindcast
from plumewise.inference.infer import moved_draws
from plumewise.inference.inversion import apparent_draws
from plumewise.inference.likelihood import ResponseLikelihood
from plumewise.inference.observations import Observations
from plumewise.inference.posterior import draws_of, open_posterior
from plumewise.jobs.artifacts import unpack
from plumewise.jobs.context import Job
from plumewise.jobs.inversions import job_inversion
from plumewise.jobs.responses import stored_stand_in
from plumewise.responses.response import predict_all
from plumewise.site.record import cut_time, scored_samples

# A draw forgets where it began in some tens of sweeps for each parameter.
DRAWS, SWEEPS_A_PARAMETER = 100, 40
LEAST_TRAJECTORIES, MOST_TRAJECTORIES = 30, 120

Refit = tuple[Observations, np.ndarray, np.ndarray]  # with each draw's values and predictions


def hindcast_table(job: Job) -> pd.DataFrame:
    inversion, rng = job_inversion(job), job.rng(job.wildcards.scenario, "hindcast")
    refit = _on_the_engine if job.input.get("chains") else _on_a_response
    observations, values, predicted = refit(job, rng)
    sampling, cut = inversion.sampling, cut_time(inversion.sampling)
    band = hindcast.bands(observations, sampling, values, predicted, rng)
    return hindcast.scores(sampling, inversion.results, cut, scored_samples(sampling, cut), band)


def _on_a_response(job: Job, rng: np.random.Generator) -> Refit:
    inversion, stored = job_inversion(job), job.input
    stand_in = stored_stand_in(inversion, stored.response, stored.improved, job.given.carry_error)
    problem = hindcast.holding_back(inversion).problem(stand_in)
    draws = rng.choice(draws_of(open_posterior(stored.posterior), problem.space.priors), DRAWS)
    draws = moved_draws(problem, draws, 1, SWEEPS_A_PARAMETER * draws.shape[1], rng)
    values = problem.space.at(apparent_draws(problem, draws))
    likelihood = cast(ResponseLikelihood, problem.likelihood)
    return likelihood.observations, values, predict_all(likelihood.response, values)


def _on_the_engine(job: Job, rng: np.random.Generator) -> Refit:
    """Run one pair of chains on for up to half its length, and drop the first third of that."""
    from plumewise.inference.joint import restore_pair  # gstools is slow to import.
    from plumewise.jobs.joint import joint_target

    target = joint_target(job, hindcast.holding_back)
    pair = restore_pair(target, unpack(dict, job.input.chains))
    count = int(np.clip(pair.length // 2, LEAST_TRAJECTORIES, MOST_TRAJECTORIES))
    pair.extend(target, count, rng)
    values, predicted = (
        np.concatenate(pair.records[name][:, -2 * count // 3 :]) for name in ("values", "predicted")
    )
    return target.observations, target.space.at(values)[:, target.first :], predicted
