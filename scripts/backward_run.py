from plumewise.emulators.backward import backward_response
from plumewise.jobs.artifacts import pack
from plumewise.jobs.context import running
from plumewise.jobs.simulators import job_simulator

with running(snakemake) as job:
    given, visit = job.given, int(job.wildcards.visit)
    job.save(
        pack(
            {"response": backward_response(job_simulator(job), given.spans, given.sampling, visit)}
        )
    )
