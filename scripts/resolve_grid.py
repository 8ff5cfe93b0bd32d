from plumewise.jobs.artifacts import pack, stored_k, stored_measurements
from plumewise.jobs.context import running
from plumewise.jobs.simulators import job_simulator
from plumewise.responses.probes import probe_runs
from plumewise.responses.resolution import resolve

with running(snakemake) as job:
    given, simulator = job.given, job_simulator(job)
    k = stored_k(job.input.field, given.k)
    data = stored_measurements(job.input.field, given.measurements)
    probes, usual_k = probe_runs(
        given.aquifer, given.space, k, given.field, data, job.rng("probes")
    )
    reference = probes[0][0] if k is None else k, given.releases
    found = resolve(simulator, reference, usual_k, probes, given.sampling, given.most_cells)
    job.save(pack(found))
