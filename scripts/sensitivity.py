from plumewise.experiments.sensitivity import sensitivity
from plumewise.jobs.context import running
from plumewise.jobs.responses import stored_response
from plumewise.responses.table import ResponseTable, table_response

with running(snakemake) as job:
    given, (response, _) = job.given, stored_response(job.input.response)
    if isinstance(response, ResponseTable):
        response = table_response(response, given.space)
    samples, settings = len(given.sampling.time), dict(given.settings)
    rng = job.rng("sensitivity")
    job.save(sensitivity(given.space, given.aquifer, response, samples, rng, **settings))
