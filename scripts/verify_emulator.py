from plumewise.experiments.surrogate_effects import local_error
from plumewise.jobs.artifacts import stored_draws, stored_results
from plumewise.jobs.context import running
from plumewise.jobs.emulators import stored_emulator
from plumewise.jobs.simulators import job_simulator
from plumewise.responses.design import run_points

with running(snakemake) as job:
    given, simulator = job.given, job_simulator(job)
    draws = stored_draws(job.input.posterior, given.sources.priors)
    points = job.rng(job.wildcards.scenario, "verify").choice(draws, given.batch.end)
    runs = run_points(given.batch, simulator, given.k, given.sources, points, given.sampling)
    surrogate = stored_emulator(job.input.emulator, given.carry_error)
    results = stored_results(job.input.resolution, given.observations)
    error = local_error(
        surrogate, given.sources, runs, given.sampling, results, given.aquifer.background
    )
    job.save(runs.assign_attrs(local_error=error))
