"""Fields and samplers. A sampler's time is for 1,000 effective draws of its worst parameter."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.sites import forecast_site, source_site
from benchmarks.timing import Row, median_seconds, sized, timed
from docs.make.joint import AQUIFER, CAP, plain_pcn, true_site
from plumewise.densities import log_densities
from plumewise.emulators.table import build_table
from plumewise.engines.mesh import split
from plumewise.engines.simulator import Simulator
from plumewise.geostatistics.simulation import FieldSimulator
from plumewise.inference.conductivity import field_problem
from plumewise.inference.infer import Problem, infer
from plumewise.inference.joint import joint_posterior, run_island
from plumewise.inference.joint_target import JointTarget
from plumewise.inference.posterior import draws_of
from plumewise.inference.sources import source_problem
from plumewise.study.schema.settings import SamplerSection
from plumewise.study.study import Study

PCN_SECONDS = 60


def field_rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    for times, grid in (
        (1, {}),
        (10, {"aquifer.grid": {"nx": 146, "ny": 98, "dx": 3.16, "dy": 3.16}}),
    ):
        study = forecast_site(folder, rng, 20, grid)
        values = study.field.parameters.at(study.field.parameters.from_priors(rng, 200))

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


def sampled(make_problem: partial, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    """Our seconds, with set-up, burn-in and diagnostics, and draws for a peer to start from."""
    problem = make_problem()
    infer(problem, SamplerSection(steps=200, max_steps=200), rng)
    seconds, posterior = timed(lambda: infer(make_problem(), SamplerSection(), rng))
    draws = np.unique(draws_of(posterior, problem.parameters.priors), axis=0)
    return 1000 * seconds / posterior["diagnostics"].attrs["least_ess"], rng.choice(
        draws, peers.WALKERS, replace=False
    )


def hyperparameter_rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    for times in (1, 10):
        study = forecast_site(folder, rng, 20 * times)
        seconds, start = sampled(partial(field_problem, study.field, study.measurements), rng)
        theirs = peers.emcee_seconds(peers.field_density(study), start, 1500 if times == 1 else 500)
        yield Row(
            sized("hyperparameters", times), 10, seconds, "emcee on a numpy likelihood", theirs
        )


def source_problem_of(study: Study) -> Problem:
    model = Simulator(study.aquifer).model(study.k, study.reference_releases())
    table = build_table(model, study.sources.spans(), study.sampling)
    return source_problem(study.sources, study.aquifer, table, study.sampling, study.results)


def dream_rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    """The peers get our compiled table and likelihood, so only the samplers differ."""
    for times in (1, 10):
        problem = source_problem_of(study := source_site(folder, rng, 5 * times))
        seconds, start = sampled(partial(replace, problem), rng)
        density = partial(log_densities, problem.target)
        theirs = {
            "vectorised emcee": peers.emcee_seconds(density, start, 4000),
            "PyDREAM": peers.pydream_seconds(density, study.priors, start, 4000),
        }
        best = min((name for name in theirs if theirs[name]), key=theirs.get)
        absent = " (PyDREAM absent)" * (theirs["PyDREAM"] is None)
        yield Row(sized("dream", times), 20, seconds, best + absent, theirs[best])


def joint_rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    """pCN is timed for a minute, and charged for the ESS at which our chains stopped."""
    target = JointTarget(true_site(rng)[0], split(AQUIFER, 1), 1)
    target(np.zeros(target.size)).gradient()
    seconds, posterior = timed(
        lambda: joint_posterior(
            target, [run_island(target, 2, CAP, rng) for _ in range(2)], CAP, rng
        )
    )
    ess = plain_pcn(target, PCN_SECONDS, rng)[1]
    theirs = PCN_SECONDS * (0.3 + 0.7 * posterior["diagnostics"].attrs["least_ess"] / ess)
    yield Row("joint", 5, seconds, "plain pCN on the same engine", theirs)
