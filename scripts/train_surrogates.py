from plumewise.jobs.artifacts import unpack
from plumewise.jobs.context import running
from plumewise.jobs.responses import pack_surrogate
from plumewise.responses.design import Runs, joined
from plumewise.responses.training import chosen, error_table, train_surrogates

with running(snakemake) as job:
    given, runs = job.given, joined(*(unpack(Runs, path) for path in job.input))
    rng = job.rng("training")
    trained = train_surrogates(given.space, runs, given.training, given.surrogate, given.mlp, rng)
    used = chosen(trained, given.surrogate)
    stored = pack_surrogate(trained[used].surrogate, trained[used].misses)
    job.save(stored.assign_attrs(kind=used), job.output.surrogate)
    errors = error_table(trained, used, given.sampling.time)
    job.save(errors, job.output.errors, priors=job.wildcards.domain)
