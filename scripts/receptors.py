from plumewise.analysis.receptors import receptor_table
from plumewise.jobs.artifacts import is_answer
from plumewise.jobs.context import running

with running(snakemake) as job:
    given = job.given
    table = receptor_table(
        job.input.batches, given.aquifer, given.receptors, given.threshold, given.names
    )
    job.save(
        table if is_answer(job.input.posterior) else table[:0], scenario=job.wildcards.scenario
    )
