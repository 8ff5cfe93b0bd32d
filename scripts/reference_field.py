import xarray as xr

from plumewise.fields.reference import reference_field
from plumewise.jobs.context import running

with running(snakemake) as job:
    given = job.given
    ln_k, data = reference_field(
        given.grid, given.covariance, given.values, given.lattice, job.rng("reference field")
    )
    measured = {"places": (("point", "axis"), data.places), "measured": ("point", data.ln_k)}
    job.save(xr.Dataset({"ln_k": ("cell", ln_k), **measured}))
