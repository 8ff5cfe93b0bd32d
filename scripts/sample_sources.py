from plumewise.inference.infer import infer
from plumewise.inference.sources import source_problem, with_displacement, with_fit
from plumewise.jobs.artifacts import stored_results
from plumewise.jobs.context import running
from plumewise.jobs.emulators import stored_emulator

with running(snakemake) as job, job.checkpoint() as checkpoint:
    given, rng = job.given, job.rng(job.wildcards.scenario, "chains")
    results = stored_results(job.input.resolution, given.observations)
    emulator = stored_emulator(job.input.emulator, given.carry_error)
    problem = source_problem(given.sources, given.aquifer, emulator, given.sampling, results)
    posterior = with_fit(
        infer(problem, given.sampler, rng, checkpoint), problem, given.sampling, rng
    )
    job.save(
        with_displacement(posterior, given.sources, given.aquifer, given.sampling, results, rng)
    )
