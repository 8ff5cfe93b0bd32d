from plumewise.analysis.surrogate_effects import local_error
from plumewise.emulators.design import run_points
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.jobs.artifacts import load, stored_draws, stored_results
from plumewise.jobs.context import running
from plumewise.jobs.emulators import stored_emulator

with running(snakemake) as job:
    given, resolution = job.given, load(job.input.resolution)
    engine = make_engine(given.engine, job.failures)
    simulator = Simulator(given.aquifer, engine, int(resolution.refine))
    draws = stored_draws(job.input.posterior, given.sources.priors)
    points = job.rng(job.wildcards.scenario, "verify").choice(draws, given.batch.end)
    runs = run_points(given.batch, simulator, given.k, given.sources, points, given.sampling)
    surrogate = stored_emulator(job.input.emulator, given.carry_error)
    results = stored_results(job.input.resolution, given.observations)
    error = local_error(surrogate, given.sources, runs, given.sampling, results)
    job.save(runs.assign_attrs(local_error=error))
