from plumewise.forecast.ensemble import run_batch
from plumewise.forecast.misfit import residuals_of
from plumewise.forecast.receptor_cells import ReceptorCells
from plumewise.jobs.artifacts import stored_posterior, unpack
from plumewise.jobs.context import running
from plumewise.jobs.simulators import job_realizations

with running(snakemake) as job:
    given, runs = job.given, job_realizations(job)
    cells = unpack(ReceptorCells, job.input.receptor_cells)
    residuals = residuals_of(stored_posterior(job.input.posterior), given.sampling)
    job.save(run_batch(given.batch, runs, given.space, given.times, given.watch, cells, residuals))
