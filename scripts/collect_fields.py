from plumewise.forecast.collect import collect_fields
from plumewise.jobs.artifacts import is_answer
from plumewise.jobs.context import running
from plumewise.storage import whole_file

with running(snakemake) as job, whole_file(job.output[0]) as scratch:
    converged = is_answer(job.input.posterior)
    attrs = job.provenance() | {"converged": int(converged)}
    collect_fields(job.input.batches, job.given.cells, job.given.active & converged, attrs, scratch)
