from plumewise.inference.posterior import draws_of, open_posterior
from plumewise.jobs.artifacts import pack
from plumewise.jobs.context import running
from plumewise.jobs.inversions import job_inversion
from plumewise.jobs.responses import stored_stand_in
from plumewise.jobs.simulators import job_runner, response_k

with running(snakemake) as job:
    given, inversion = job.given, job_inversion(job)
    draws = draws_of(open_posterior(job.input.posterior), given.space.priors, as_fitted=True)
    points = job.rng(job.wildcards.scenario, "verify").choice(draws, given.runs)
    runs = job_runner(job).run(points, response_k(job))
    stand_in = stored_stand_in(inversion, job.input.response, job.input.improved, given.carry_error)
    checked = pack(runs).assign(density_miss=("run", inversion.density_misses(stand_in, runs)))
    job.save(checked.assign_attrs(local_error=inversion.sample_error(stand_in, runs)))
