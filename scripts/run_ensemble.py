from plumewise.analysis.ensemble import run_batch
from plumewise.jobs.artifacts import stored_draws, stored_k
from plumewise.jobs.context import running
from plumewise.jobs.simulators import job_simulator

with running(snakemake) as job:
    given = job.given
    simulator = job_simulator(job)
    k = stored_k(job.input.fields, given.k)
    draws = stored_draws(job.input.posterior, given.sources.priors)
    job.save(run_batch(given.batch, simulator, k, given.sources, draws, given.times, given.watch))
