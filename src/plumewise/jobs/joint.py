"""The joint target that a rule's inputs describe."""

from plumewise.engines.mesh import split
from plumewise.inference.joint_target import JointTarget, Site
from plumewise.jobs.artifacts import load, stored_measurements, stored_results
from plumewise.jobs.context import Job


def joint_target(job: Job) -> JointTarget:
    given, resolution = job.given, load(job.input.resolution)
    site = Site(
        given.aquifer,
        given.field,
        stored_measurements(job.input.field, given.measurements),
        given.sources,
        given.sampling,
        stored_results(job.input.resolution, given.observations) if resolution else None,
        given.heads,
    )
    refine = int(resolution.refine) if resolution else given.aquifer.refine or 1
    return JointTarget(site, split(given.aquifer, refine), given.seed)
