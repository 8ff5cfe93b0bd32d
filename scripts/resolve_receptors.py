from plumewise.forecast.receptor_cells import receptor_cells
from plumewise.jobs.artifacts import pack
from plumewise.jobs.context import running
from plumewise.jobs.simulators import job_realizations

with running(snakemake) as job:
    given = job.given
    job.save(pack(receptor_cells(job_realizations(job), given.space, given.watch)))
