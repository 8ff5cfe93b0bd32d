"""The inversion that a rule's inputs describe."""

from typing import Any

from plumewise.inference.inversion import Inversion
from plumewise.inference.observations import NO_HEADS, NO_RESULTS, NO_SAMPLING
from plumewise.jobs.artifacts import load, stored_results
from plumewise.jobs.context import Job


def job_inversion(job: Job, **others: Any) -> Inversion:
    """`others` take the place of what the rule was given."""
    given = vars(job.given) | others
    results = stored_results(job.input.resolution, given["observations"])
    aquifer, resolution = given["aquifer"], load(job.input.resolution)
    cell = max(aquifer.grid.dx, aquifer.grid.dy) / int(resolution.refine) if resolution else 0
    return Inversion(
        given["space"],
        aquifer,
        given["sampling"] or NO_SAMPLING,
        results or NO_RESULTS,
        given["heads"] or NO_HEADS,
        0 if aquifer.refine else cell,
    )
