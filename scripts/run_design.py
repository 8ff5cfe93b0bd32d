from plumewise.jobs.context import running
from plumewise.jobs.simulators import job_simulator
from plumewise.responses.design import design, run_points

with running(snakemake) as job:
    given, simulator = job.given, job_simulator(job)
    points = design(given.sources, given.aquifer, given.sizes, given.seed)
    job.save(run_points(given.batch, simulator, given.k, given.sources, points, given.sampling))
