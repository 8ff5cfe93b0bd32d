from plumewise.jobs.context import running
from plumewise.jobs.tables import study_table

with running(snakemake) as job:
    job.save(study_table(job))
