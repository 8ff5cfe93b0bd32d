from plumewise.experiments.comparison import Side, compare
from plumewise.inference.conductivity import field_problem
from plumewise.inference.posterior import open_posterior
from plumewise.jobs.artifacts import stored_measurements
from plumewise.jobs.context import running

with running(snakemake) as job:
    given = job.given
    data = stored_measurements(job.input.field, given.measurements)
    sides = [
        Side(name, open_posterior(path), None, lambda _, field=field: field_problem(field, data))
        for (name, field), path in zip(given.sides, job.input.posteriors)
    ]
    job.save(compare(*sides, 1, given.sampler, given.seed))
