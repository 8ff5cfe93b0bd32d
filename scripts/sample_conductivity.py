from plumewise.inference.conductivity import infer_field
from plumewise.jobs.artifacts import stored_measurements
from plumewise.jobs.context import running

with running(snakemake) as job:
    given = job.given
    data = stored_measurements(job.input.field, given.measurements)
    job.save(
        infer_field(given.field, data, given.sampler, job.rng(job.wildcards.scenario, "chains"))
    )
