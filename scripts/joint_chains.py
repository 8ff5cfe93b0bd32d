from plumewise.inference.joint import run_island
from plumewise.jobs.artifacts import pack
from plumewise.jobs.context import running
from plumewise.jobs.joint import joint_target

with running(snakemake) as job, job.checkpoint() as checkpoint:
    rng = job.rng(job.wildcards.scenario, "island", job.wildcards.island)
    island = run_island(joint_target(job), job.given.islands, job.given.cap, rng, checkpoint)
    job.save(pack(island.arrays()))
