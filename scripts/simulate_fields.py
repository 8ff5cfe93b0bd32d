from plumewise.fields.batches import simulate_fields
from plumewise.forecast.fields import posterior_fields, updated_fields
from plumewise.inference.posterior import draws_of
from plumewise.jobs.artifacts import open_lazily, stored_measurements, stored_posterior
from plumewise.jobs.context import running

with running(snakemake) as job:
    given, posterior = job.given, stored_posterior(job.input.posterior)
    if job.input.members:
        job.save(updated_fields(given.batch, posterior, open_lazily(str(job.input.members))))
    elif posterior and "fields" in posterior:
        job.save(posterior_fields(given.batch, posterior))
    else:
        data = stored_measurements(job.input.field, given.measurements)
        draws = draws_of(posterior, given.field.space.priors) if posterior else None
        job.save(simulate_fields(given.batch, given.cells, given.field, data, draws, given.k))
