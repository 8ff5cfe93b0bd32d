from plumewise.experiments.surrogate_effects import posterior_shift
from plumewise.inference.infer import infer
from plumewise.inference.posterior import open_posterior
from plumewise.inference.sources import source_problem
from plumewise.jobs.artifacts import stored_results
from plumewise.jobs.context import running
from plumewise.jobs.emulators import stored_emulator

with running(snakemake) as job:
    given, scenario, posteriors = job.given, job.wildcards.scenario, {}
    results = stored_results(job.input.resolution, given.observations)
    for error in ("ignored", "carried"):
        surrogate = stored_emulator(job.input.surrogate, carry_error=error == "carried")
        problem = source_problem(given.sources, given.aquifer, surrogate, given.sampling, results)
        posteriors[error] = infer(problem, given.sampler, job.rng(scenario, "surrogate", error))
    job.save(posteriors["carried" if given.carry_error else "ignored"], job.output.posterior)
    shift = posterior_shift(open_posterior(job.input.exact), posteriors)
    job.save(shift, job.output.shift, scenario=scenario)
