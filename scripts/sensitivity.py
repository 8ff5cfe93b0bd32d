from plumewise.experiments.sensitivity import sensitivity
from plumewise.jobs.context import running
from plumewise.jobs.emulators import stored_emulator

with running(snakemake) as job:
    given, emulator = job.given, stored_emulator(job.input.emulator)
    job.save(
        sensitivity(given.sources, given.aquifer, emulator, given.settings, job.rng("sensitivity"))
    )
