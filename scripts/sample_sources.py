from plumewise.emulators.table import ResponseTable
from plumewise.inference.sources import infer_sources
from plumewise.jobs.artifacts import load, unpack
from plumewise.jobs.context import running
from plumewise.study.samples import noisy_results

with running(snakemake) as job:
    given = job.given
    exact = load(job.input.resolution).reference_samples.values
    results = given.results or noisy_results(
        exact, given.noise, given.floor, job.rng("noise", f"{given.noise:g}")
    )
    table, rng = (
        unpack(ResponseTable, job.input.emulator),
        job.rng(job.wildcards.scenario, "chains"),
    )
    job.save(
        infer_sources(
            given.sources, given.aquifer, table, given.sampling, results, given.sampler, rng
        )
    )
