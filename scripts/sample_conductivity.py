from plumewise.inference.conductivity import field_problem
from plumewise.inference.infer import infer
from plumewise.jobs.artifacts import stored_measurements
from plumewise.jobs.context import running

with running(snakemake) as job, job.checkpoint() as checkpoint:
    given = job.given
    problem = field_problem(given.field, stored_measurements(job.input.field, given.measurements))
    job.save(infer(problem, given.sampler, job.rng(job.wildcards.scenario, "chains"), checkpoint))
