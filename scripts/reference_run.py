from plumewise.forecast.reference import run_reference
from plumewise.inference.posterior import best_draw, open_posterior
from plumewise.jobs.artifacts import stored_k
from plumewise.jobs.context import running
from plumewise.jobs.simulators import job_simulator

with running(snakemake) as job:
    given, simulator = job.given, job_simulator(job)
    k, releases = stored_k(job.input.field, given.k), given.releases
    if job.input.posterior:
        best = best_draw(
            open_posterior(str(job.input.posterior)), given.space.priors, as_fitted=True
        )
        (simulator, k), releases = (
            simulator.at(k, given.space.named(best)),
            given.space.releases(best),
        )
    job.save(run_reference(simulator, k, releases, given.times))
