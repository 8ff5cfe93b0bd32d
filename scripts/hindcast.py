from plumewise.jobs.context import running
from plumewise.jobs.hindcast import hindcast_table

with running(snakemake) as job:
    job.save(hindcast_table(job))
