from plumewise.jobs.artifacts import pack
from plumewise.jobs.context import running
from plumewise.jobs.simulators import job_runner, response_k
from plumewise.responses.design import design

with running(snakemake) as job:
    given = job.given
    points = design(given.space, given.aquifer, given.sizes, given.seed)
    job.save(pack(job_runner(job, by_source=True).run(points, response_k(job), given.batch)))
