from plumewise.analysis.reference import run_reference
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.jobs.artifacts import stored_k
from plumewise.jobs.context import running

with running(snakemake) as job:
    given = job.given
    simulator = Simulator(given.aquifer, make_engine(given.engine, job.failures))
    k = stored_k(job.input.field, given.k)
    job.save(run_reference(simulator, k, given.releases, given.times))
