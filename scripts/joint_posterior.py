from plumewise.inference.joint import joint_posterior, restore_pair
from plumewise.jobs.artifacts import unpack
from plumewise.jobs.context import running
from plumewise.jobs.joint import joint_target

with running(snakemake) as job, job.checkpoint() as checkpoint:
    target = joint_target(job)
    pairs = [restore_pair(target, unpack(dict, path)) for path in job.input.chains]
    job.save(
        joint_posterior(
            target, pairs, job.given.cap, job.rng(job.wildcards.scenario, "joint"), checkpoint
        )
    )
