from plumewise.forecast.maps import labelled, reduce_ensemble
from plumewise.jobs.artifacts import is_answer, load
from plumewise.jobs.context import running

with running(snakemake) as job:
    given = job.given
    reference = load(job.input.reference)
    forecast = reduce_ensemble(job.input.batches, given.aquifer, given.thresholds, reference)
    job.save(labelled(forecast, given.units, given.thresholds, is_answer(job.input.posterior)))
