"""The simulator that a rule's inputs describe."""

from pathlib import Path
from typing import Any

import numpy as np

from plumewise.engines.simulator import Simulator, make_engine
from plumewise.forecast.realizations import Realization, realizations
from plumewise.jobs.artifacts import load, stored_k, stored_posterior
from plumewise.jobs.context import Job
from plumewise.responses.design import Runner
from plumewise.responses.response import Network


def job_realizations(job: Job) -> list[Realization]:
    """Give the realizations of the rule's batch, with their fields and their posterior draws."""
    given = job.given
    fields = [stored_k(path, given.k) for path in job.input.fields]
    k = np.concatenate(fields) if fields else given.k
    posterior = stored_posterior(job.input.posterior)
    return realizations(given.batch, job_simulator(job), k, given.space, posterior)


def response_k(job: Job) -> np.ndarray:
    """Give the K that responses are made on. For a random field it is the kriged one."""
    resolution = load(job.input.resolution)
    return job.given.k if resolution is None else resolution.k.values


def job_runner(job: Job, by_source: bool = False) -> Runner:
    """`by_source` runs each source alone too, where a surrogate would learn it so."""
    given = job.given
    network = Network(given.sampling, given.heads.places if given.heads else np.empty((0, 2)))
    alone = by_source and given.space.has_history_or_suspect
    return Runner(job_simulator(job), given.space, network, alone)


def job_simulator(job: Job) -> Any:
    given = job.given
    if given.aquifer.model:
        from plumewise.engines.own.simulator import OwnSimulator  # flopy takes a second to import.

        return OwnSimulator(given.aquifer, given.engine, Path(str(job.input.model)), job.failures)
    resolution = load(job.input.get("resolution"))
    refine = int(resolution.refine) if resolution else 1
    return Simulator(given.aquifer, make_engine(given.engine, job.failures), refine)
