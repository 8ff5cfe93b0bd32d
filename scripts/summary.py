from plumewise.inference.posterior import open_posterior
from plumewise.inference.summary import summarise
from plumewise.jobs.artifacts import by_scenario
from plumewise.jobs.context import running

with running(snakemake) as job:
    posteriors = {
        name: open_posterior(path) for name, path in by_scenario(job.input.posteriors).items()
    }
    job.save(summarise(posteriors, job.given.units, job.given.truth))
