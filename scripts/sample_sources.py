from dataclasses import replace

from plumewise.inference.infer import infer
from plumewise.inference.inversion import with_fit
from plumewise.jobs.context import running
from plumewise.jobs.inversions import job_inversion
from plumewise.jobs.responses import stored_stand_in

with running(snakemake) as job, job.checkpoint() as checkpoint:
    given, rng, inversion = job.given, job.rng(job.wildcards.scenario, "chains"), job_inversion(job)
    stand_in = stored_stand_in(inversion, job.input.response, job.input.improved, given.carry_error)
    problem = inversion.problem(stand_in)
    posterior = infer(problem, replace(given.sampler, cores=snakemake.threads), rng, checkpoint)
    job.save(with_fit(posterior, problem, given.sampling, rng))
