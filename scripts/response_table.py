from plumewise.engines.mesh import split
from plumewise.engines.model import Model
from plumewise.jobs.artifacts import load, pack
from plumewise.jobs.context import running
from plumewise.responses.table import build_table

with running(snakemake) as job:
    given = job.given
    mesh = split(given.aquifer, int(load(job.input.resolution).refine))
    model = Model(mesh, mesh.conductivity(given.k), given.releases)
    job.save(pack(build_table(model, given.spans, given.sampling)))
