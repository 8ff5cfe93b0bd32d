from plumewise.experiments.comparison import Side, compare
from plumewise.inference.posterior import open_posterior
from plumewise.inference.sources import source_problem
from plumewise.jobs.artifacts import stored_results
from plumewise.jobs.context import running
from plumewise.jobs.emulators import stored_emulator
from plumewise.site.samples import Noise

with running(snakemake) as job:
    given = job.given

    def side(which):
        name, sources, observations = given.sides[which]
        emulator = stored_emulator(job.input.emulators[which], given.carry_error)

        def problem(noise):
            results = stored_results(job.input.resolution, noise or observations)
            return source_problem(sources, given.aquifer, emulator, given.sampling, results)

        noise = observations if isinstance(observations, Noise) else None
        return Side(name, open_posterior(job.input.posteriors[which]), noise, problem)

    job.save(compare(side(0), side(1), given.noise_draws, given.sampler, given.seed))
