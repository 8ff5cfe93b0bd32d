"""The joint target that a rule's inputs describe."""

from collections.abc import Callable
from dataclasses import replace

from plumewise.engines.mesh import split
from plumewise.inference.inversion import Inversion
from plumewise.inference.joint_field import JointField
from plumewise.inference.joint_target import JointTarget
from plumewise.jobs.artifacts import stored_measurements, unpack
from plumewise.jobs.context import Job
from plumewise.jobs.inversions import job_inversion
from plumewise.responses.resolution import Resolution


def joint_target(job: Job, changed: Callable[[Inversion], Inversion] = replace) -> JointTarget:
    """`changed` alters the samples, but not the error that is carried for them."""
    given, inversion, field = job.given, job_inversion(job), None
    resolution = unpack(Resolution, job.input.resolution)
    mesh = split(given.aquifer, int(resolution.refine) if resolution else given.aquifer.refine or 1)
    misses = resolution.misses if given.carries_grid_error else None
    if given.field:
        data = stored_measurements(job.input.field, given.measurements)
        field = JointField(given.aquifer.grid, given.field, data, given.seed)
    carried = inversion.error_in_samples(misses, inversion.observed)
    return JointTarget(changed(inversion), mesh, carried, field, given.k)
