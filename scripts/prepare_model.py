from pathlib import Path

from plumewise.engines.own.preparation import prepare
from plumewise.jobs.context import running

with running(snakemake) as job:
    prepare(job.given.aquifer, job.given.engine, Path(job.output[0]), job.failures)
