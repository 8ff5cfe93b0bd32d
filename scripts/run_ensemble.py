from plumewise.forecast.ensemble import run_batch
from plumewise.forecast.misfit import record_of
from plumewise.forecast.receptor_cells import ReceptorCells
from plumewise.inference.posterior import draws_of, open_posterior
from plumewise.jobs.artifacts import unpack
from plumewise.jobs.context import running
from plumewise.jobs.simulators import job_realizations

with running(snakemake) as job:
    given, runs = job.given, job_realizations(job)
    cells = unpack(ReceptorCells, job.input.receptor_cells)
    space, times, record = given.space, given.times, None
    if given.results and given.results.error_inferred:
        draws = draws_of(open_posterior(str(job.input.posterior)), space.priors)
        record = record_of(draws, space, given.aquifer.cells, given.sampling, given.results)
    job.save(run_batch(given.batch, runs, space, times, given.watch, cells, record, given.present))
