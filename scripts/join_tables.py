import pandas as pd

from plumewise.jobs.artifacts import load_table
from plumewise.jobs.context import running

with running(snakemake) as job:
    job.save(pd.concat(map(load_table, job.input)))
