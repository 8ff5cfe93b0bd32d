from plumewise.analysis.fields import posterior_fields, simulate_fields
from plumewise.inference.posterior import open_posterior
from plumewise.jobs.artifacts import stored_draws, stored_measurements
from plumewise.jobs.context import running

with running(snakemake) as job:
    given = job.given
    posterior = open_posterior(str(job.input.posterior)) if job.input.posterior else {}
    if "fields" in posterior:
        job.save(posterior_fields(given.batch, posterior))
    else:
        data = stored_measurements(job.input.field, given.measurements)
        draws = stored_draws(job.input.posterior, given.field.parameters.priors)
        job.save(simulate_fields(given.batch, given.grid, given.field, data, draws))
