"""The simulator that a rule's inputs describe."""

from pathlib import Path
from typing import Any

import numpy as np

from plumewise.engines.simulator import Simulator, make_engine
from plumewise.forecast.realizations import Realization, realizations
from plumewise.jobs.artifacts import load, stored_draws, stored_k
from plumewise.jobs.context import Job


def job_realizations(job: Job) -> list[Realization]:
    """Those of the rule's batch, with their fields and their draws from the posterior."""
    given = job.given
    fields = [stored_k(path, given.k) for path in job.input.fields]
    k = np.concatenate(fields) if fields else given.k
    draws = stored_draws(job.input.posterior, given.sources.priors)
    return realizations(given.batch, job_simulator(job), k, given.sources, draws)


def job_simulator(job: Job) -> Any:
    given = job.given
    if given.aquifer.model:
        from plumewise.engines.own.simulator import OwnSimulator  # flopy takes a second to import.

        return OwnSimulator(given.aquifer, given.engine, Path(str(job.input.model)), job.failures)
    resolution = load(job.input.get("resolution"))
    refine = int(resolution.refine) if resolution else 1
    return Simulator(given.aquifer, make_engine(given.engine, job.failures), refine)
