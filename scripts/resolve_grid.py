from plumewise.emulators.resolution import resolve
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.jobs.artifacts import pack
from plumewise.jobs.context import running

with running(snakemake) as job:
    given = job.given
    simulator = Simulator(given.aquifer, make_engine(given.engine, job.failures))
    job.save(pack(resolve(simulator, given.k, given.releases, given.sampling)))
