from plumewise.experiments.surrogate_effects import posterior_shift
from plumewise.inference.infer import infer
from plumewise.inference.inversion import StandIn
from plumewise.inference.posterior import open_posterior
from plumewise.jobs.context import running
from plumewise.jobs.inversions import job_inversion
from plumewise.jobs.responses import stored_stand_in

with running(snakemake) as job:
    given, scenario, posteriors = job.given, job.wildcards.scenario, {}
    inversion = job_inversion(job)
    # Both get the table's grid error, so that they differ by the surrogate alone.
    on_table = stored_stand_in(inversion, job.input.response, job.input.improved)
    for error in ("ignored", "carried"):
        own = stored_stand_in(inversion, job.input.surrogate, carry_error=error == "carried")
        response = own.response._replace(correction=on_table.response.correction)
        problem = inversion.problem(StandIn(response, own.error.plus(on_table.error)))
        posteriors[error] = infer(problem, given.sampler, job.rng(scenario, "surrogate", error))
    job.save(posteriors["carried" if given.carry_error else "ignored"], job.output.posterior)
    shift = posterior_shift(open_posterior(job.input.exact), posteriors)
    job.save(shift, job.output.shift, scenario=scenario)
