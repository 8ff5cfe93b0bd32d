from plumewise.emulators.backward import joined_table
from plumewise.jobs.artifacts import load, pack
from plumewise.jobs.context import running

with running(snakemake) as job:
    given, responses = job.given, [load(path).response.values for path in job.input]
    job.save(pack(joined_table(given.aquifer, given.spans, given.sampling, responses)))
