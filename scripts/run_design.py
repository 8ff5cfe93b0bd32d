from plumewise.emulators.design import design, run_points
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.jobs.artifacts import load
from plumewise.jobs.context import running

with running(snakemake) as job:
    given, refine = job.given, int(load(job.input.resolution).refine)
    simulator = Simulator(given.aquifer, make_engine(given.engine, job.failures), refine)
    points = design(given.sources, given.aquifer, given.sizes, given.seed)
    job.save(run_points(given.batch, simulator, given.k, given.sources, points, given.sampling))
