"""Improving the response that a rule's inputs describe, by engine runs near its posterior."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from plumewise.inference.improvement import Improved, Improver
from plumewise.jobs.artifacts import stored_measurements, unpack
from plumewise.jobs.context import Job
from plumewise.jobs.inversions import job_inversion
from plumewise.jobs.responses import stored_stand_in
from plumewise.jobs.simulators import job_runner, response_k
from plumewise.responses.design import Runner, Runs, joined
from plumewise.responses.resolution import Resolution, grid_error_near
from plumewise.study.plan import TABLE


def improve(job: Job) -> tuple[Improved, dict]:
    """Also give the fields that were run and their scores, where the study has a random field."""
    given, stored = job.given, job.input
    inversion, rng, k = (
        job_inversion(job),
        job.rng(job.wildcards.scenario, "improve"),
        response_k(job),
    )
    runner = job_runner(job, by_source=bool(given.rounds.training))
    run: Any = _field_runs(job, runner) if given.field else partial(runner.run, k=k)
    resolution = unpack(Resolution, stored.resolution) if given.carries_grid_error else None
    paired = int(resolution.paired) if resolution else 0
    improver = Improver(
        inversion,
        run,
        rng,
        train=_trainer(job, rng) if given.rounds.training else None,
        measure_grid=partial(grid_error_near, runner, k, paired) if paired else None,
        carries_error=bool(given.carry_error or given.field),
    )
    first = stored_stand_in(inversion, stored.response)
    if given.emulator == TABLE:  # A surrogate has learnt the model's own solute already.
        first.response.correction.baseline[:] = runner.baseline(k)
    design = joined(*(unpack(Runs, path) for path in stored.design)) if stored.design else None
    grid = resolution.misses if resolution and paired else None
    improved = improver.improved(first, given.rounds, design, grid)
    if not given.field:
        return improved, {}
    return improved, {
        "ln_k": (("run", "cell"), run.ln_k),
        "scores": (("run", "mode"), improved.scores),
    }


def _field_runs(job: Job, runner: Runner) -> Any:
    from plumewise.responses.field_runs import FieldRuns  # gstools is slow to import.

    given = job.given
    data = stored_measurements(job.input.field, given.measurements)
    return FieldRuns(runner, given.field, data, given.seed, job.wildcards.scenario)


def _trainer(job: Job, rng: np.random.Generator) -> Callable:
    from plumewise.responses.training import fit_surrogate, usual_kind  # It is slow to import.

    return partial(fit_surrogate, usual_kind(job.given.emulator), mlp=job.given.mlp, rng=rng)
