import xarray as xr

from plumewise.jobs.context import running
from plumewise.jobs.improving import improve
from plumewise.jobs.responses import pack_improved

with running(snakemake) as job:
    improved, members = improve(job)
    job.save(pack_improved(improved), job.output.improved)
    job.save(xr.Dataset(members), job.output.members)
