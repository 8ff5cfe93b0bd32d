from plumewise.inference.joint import run_island
from plumewise.jobs.context import running
from plumewise.jobs.joint import joint_target

with running(snakemake) as job:
    rng = job.rng(job.wildcards.scenario, "island", job.wildcards.island)
    job.save(run_island(joint_target(job), job.given.islands, job.given.cap, rng).stored())
