"""The simulator that a rule's inputs describe."""

from pathlib import Path
from typing import Any

from plumewise.engines.simulator import Simulator, make_engine
from plumewise.jobs.artifacts import load
from plumewise.jobs.context import Job


def job_simulator(job: Job) -> Any:
    given = job.given
    if given.aquifer.model:
        from plumewise.engines.own.simulator import OwnSimulator  # flopy takes a second to import.

        return OwnSimulator(given.aquifer, given.engine, Path(str(job.input.model)), job.failures)
    resolution = load(job.input.get("resolution"))
    refine = int(resolution.refine) if resolution else 1
    return Simulator(given.aquifer, make_engine(given.engine, job.failures), refine)
