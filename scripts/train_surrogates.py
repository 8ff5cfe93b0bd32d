import xarray as xr

from plumewise.jobs.artifacts import load, pack
from plumewise.jobs.context import running
from plumewise.responses.training import chosen, error_table, train_surrogates

with running(snakemake) as job:
    given, runs = job.given, xr.concat(map(load, job.input), "run")
    trained = train_surrogates(given.sources, runs, given.training, given.mlp, job.rng("training"))
    used = chosen(trained, given.surrogate)
    job.save(pack(trained[used].surrogate).assign_attrs(kind=used), job.output.surrogate)
    errors = error_table(trained, used, given.sampling.time)
    job.save(errors, job.output.errors, priors=job.wildcards.domain)
