from plumewise.inference.joint import run_pair
from plumewise.jobs.artifacts import pack
from plumewise.jobs.context import running
from plumewise.jobs.joint import joint_target

with running(snakemake) as job, job.checkpoint() as checkpoint:
    rng = job.rng(job.wildcards.scenario, "pair", job.wildcards.pair)
    pair = run_pair(joint_target(job), job.given.pairs, job.given.cap, rng, checkpoint)
    job.save(pack(pair.arrays()))
