"""Fields and samplers. A sampler's time is for 1,000 effective draws, after its burn-in."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.sites import forecast_site, source_site
from benchmarks.timing import Row, median_seconds, sized, timed
from plumewise.densities import log_densities
from plumewise.fields.simulation import FieldSimulator
from plumewise.inference.conductivity import field_problem
from plumewise.inference.infer import Problem, rough_draws
from plumewise.samplers.diagnostics import r_hat_and_ess
from plumewise.samplers.sampling import SAMPLERS
from plumewise.samplers.settings import SamplerSettings
from plumewise.samplers.target import STRETCHES
from plumewise.study.study import Study
from tests.studies import table_problem
from validation.joint import joint_target, plain_pcn, true_site
from validation.joint import sampled as jointly_sampled

PCN_SECONDS = 60
USUAL_THOUSANDS = 4  # of effective draws in a run, which share the cost of its table


def field_rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    for times, grid in (
        (1, {}),
        (10, {"aquifer.grid": {"nx": 146, "ny": 98, "dx": 3.16, "dy": 3.16}}),
    ):
        study = forecast_site(folder, rng, 20, grid)
        values = study.field.space.at(study.field.space.from_priors(rng, 200))

        def ours(study: Study = study, values: np.ndarray = values) -> list:
            simulator = FieldSimulator(
                study.aquifer.grid, study.field.covariance, study.measurements, rng
            )
            return [simulator.draw(each, rng) for each in values]

        theirs = median_seconds(
            lambda s=study, v=values: peers.gstools_field(
                s, rng.choice(v), int(rng.integers(2**31))
            ),
            9,
        )
        yield Row(
            sized("fields", times),
            20,
            median_seconds(ours, 1) / len(values),
            "gstools CondSRF",
            theirs,
        )


def sampled(problem: Problem, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    """Our seconds, and draws for a peer to start from."""
    sampler, target = SAMPLERS[problem.default_sampler], problem.target
    populations = rough_draws(problem, 1, rng)
    state = sampler.start(populations.reshape(5, -1, populations.shape[1]), SamplerSettings())
    draws = np.empty((20_000, *state.position.shape))
    for _ in range(STRETCHES):
        sampler.advance(target, state, draws[:1000], 1, rng)
        sampler.tune(state, draws[:1000].swapaxes(0, 1), rng)
    seconds, _ = timed(lambda: sampler.advance(target, state, draws, 1, rng))
    start = rng.choice(np.unique(np.concatenate(draws), axis=0), peers.WALKERS, replace=False)
    return 1000 * seconds / r_hat_and_ess(draws.swapaxes(0, 1))[1].min(), start


def hyperparameter_rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    for times in (1, 10):
        study = forecast_site(folder, rng, 20 * times)
        tabulating, problem = timed(partial(field_problem, study.field, study.measurements))
        seconds, start = sampled(problem, rng)
        seconds += tabulating / USUAL_THOUSANDS
        theirs = peers.emcee_seconds(peers.field_density(study), start, 1500 if times == 1 else 500)
        yield Row(
            sized("hyperparameters", times), 10, seconds, "emcee on a numpy likelihood", theirs
        )


def dream_rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    for times in (1, 10):
        problem = table_problem(study := source_site(folder, rng, 5 * times))
        seconds, start = sampled(problem, rng)
        density = peers.table_density(study, problem.likelihood.response.inner.table)
        theirs = {
            "vectorised emcee": peers.emcee_seconds(density, start, 2000),
            "PyDREAM": peers.pydream_seconds(density, study.priors, start, 3000),
        }
        best = min((name for name in theirs if theirs[name]), key=theirs.get)
        absent = " (PyDREAM absent)" * (theirs["PyDREAM"] is None)
        yield Row(sized("dream", times), 20, seconds, best + absent, theirs[best])
        if times == 1:
            compiled = peers.emcee_seconds(partial(log_densities, problem.target), start, 2000)
            yield Row(
                "dream-sampler-alone", None, seconds, "emcee on our compiled likelihood", compiled
            )


def joint_rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    """pCN is timed for a minute, and charged for the ESS at which our chains stopped."""
    target = joint_target(true_site(rng)[0], rng)
    target(np.zeros(len(target.glides))).gradient()
    seconds, posterior = timed(lambda: jointly_sampled(target, rng))
    ess = plain_pcn(target, PCN_SECONDS, rng)[1]
    theirs = PCN_SECONDS * (0.3 + 0.7 * posterior["diagnostics"].attrs["least_ess"] / ess)
    yield Row("joint", 5, seconds, "plain pCN on the same engine", theirs)
