from plumewise.forecast.ensemble import run_batch
from plumewise.forecast.receptor_cells import ReceptorCells
from plumewise.jobs.artifacts import unpack
from plumewise.jobs.context import running
from plumewise.jobs.simulators import job_realizations

with running(snakemake) as job:
    given, runs = job.given, job_realizations(job)
    cells = unpack(ReceptorCells, job.input.receptor_cells)
    job.save(run_batch(given.batch, runs, given.sources, given.times, given.watch, cells))
