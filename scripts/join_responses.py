from plumewise.jobs.artifacts import load, pack
from plumewise.jobs.context import running
from plumewise.responses.backward import joined_table

with running(snakemake) as job:
    given, runs = job.given, [load(path) for path in job.input]
    if failed := [run for run in runs if "fault" in run.attrs]:
        job.save(failed[0])
    else:
        responses = [run.response.values for run in runs]
        job.save(pack(joined_table(given.aquifer, given.reach, given.sampling, responses)))
