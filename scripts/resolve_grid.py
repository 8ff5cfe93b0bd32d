from plumewise.jobs.artifacts import pack, stored_k, stored_measurements
from plumewise.jobs.context import running
from plumewise.jobs.simulators import job_simulator
from plumewise.responses.probes import probe_runs
from plumewise.responses.resolution import resolve

with running(snakemake) as job:
    given = job.given
    simulator = job_simulator(job)
    k, data = (
        stored_k(job.input.field, given.k),
        stored_measurements(job.input.field, given.measurements),
    )
    probes = probe_runs(given.aquifer, given.sources, k, given.field, data, job.rng("probes"))
    reference = probes[0][0] if k is None else k, given.releases
    job.save(pack(resolve(simulator, reference, probes, given.sampling, given.most_cells)))
