from plumewise.analysis.fields import simulate_fields
from plumewise.jobs.artifacts import stored_draws, stored_measurements
from plumewise.jobs.context import running

with running(snakemake) as job:
    given = job.given
    data = stored_measurements(job.input.field, given.measurements)
    draws = stored_draws(job.input.posterior, given.field.parameters.priors)
    job.save(simulate_fields(given.batch, given.grid, given.field, data, draws))
