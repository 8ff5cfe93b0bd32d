from plumewise.experiments.comparison import Side, compare
from plumewise.inference.posterior import open_posterior
from plumewise.jobs.artifacts import stored_measurements
from plumewise.jobs.context import running
from plumewise.jobs.inversions import job_inversion
from plumewise.jobs.responses import stored_stand_in
from plumewise.site.samples import Noise

with running(snakemake) as job:
    given, stored = job.given, job.input

    def side(which):
        scenario, observations = given.sides[which]
        posterior = open_posterior(stored.posteriors[which])

        def of_field(_):
            from plumewise.inference.conductivity import field_problem  # gstools is slow to import.

            data = stored_measurements(stored.field, given.measurements)
            return field_problem(scenario.field, data)

        def on_response(noise):
            inversion = job_inversion(job, space=scenario.space, observations=noise or observations)
            paths = stored.responses[which], stored.improved[which] if stored.improved else None
            return inversion.problem(stored_stand_in(inversion, *paths, given.carry_error))

        priors = (scenario.field.space.reported if scenario.field else {}) | scenario.space.reported
        return Side(
            scenario.name,
            posterior,
            observations if isinstance(observations, Noise) else None,
            {name: prior for name, prior in priors.items() if name in posterior["posterior"]},
            (on_response if given.sampling else of_field) if given.exact else None,
        )

    job.save(compare(side(0), side(1), given.noise_draws, given.sampler, given.seed))
