from plumewise.forecast.fields import posterior_fields, simulate_fields, updated_fields
from plumewise.inference.posterior import open_posterior
from plumewise.jobs.artifacts import open_lazily, stored_draws, stored_measurements
from plumewise.jobs.context import running

with running(snakemake) as job:
    given = job.given
    posterior = open_posterior(str(job.input.posterior)) if job.input.posterior else {}
    if job.input.members:
        job.save(updated_fields(given.batch, posterior, open_lazily(str(job.input.members))))
    elif "fields" in posterior:
        job.save(posterior_fields(given.batch, posterior))
    else:
        data = stored_measurements(job.input.field, given.measurements)
        draws = stored_draws(job.input.posterior, given.field.parameters.priors)
        job.save(simulate_fields(given.batch, given.cells, given.field, data, draws, given.k))
