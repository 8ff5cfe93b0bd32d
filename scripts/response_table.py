from plumewise.engines.mesh import split
from plumewise.engines.model import Model
from plumewise.jobs.artifacts import load, pack
from plumewise.jobs.context import running
from plumewise.responses.tabulating import build_table

with running(snakemake) as job:
    given, resolution = job.given, load(job.input.resolution)
    mesh = split(given.aquifer, int(resolution.refine))
    model = Model(mesh, mesh.conductivity(resolution.k.values), given.releases)
    job.save(pack(build_table(model, given.reach, given.sampling)))
