from functools import partial

import xarray as xr

from plumewise.inference.refinement import Refiner
from plumewise.jobs.artifacts import load, pack, stored_results
from plumewise.jobs.context import running
from plumewise.jobs.emulators import stored_emulator
from plumewise.jobs.simulators import job_simulator
from plumewise.responses.design import samples_at

with running(snakemake) as job:
    given, scenario, simulator = job.given, job.wildcards.scenario, job_simulator(job)
    run = partial(
        samples_at, simulator=simulator, k=given.k, sources=given.sources, sampling=given.sampling
    )
    results, rng = (
        stored_results(job.input.resolution, given.observations),
        job.rng(scenario, "refine"),
    )
    refiner = Refiner(
        given.sources, given.aquifer, given.sampling, results, given.settings, run, rng
    )
    design = xr.concat(map(load, job.input.design), "run")
    runs = design.points.values, design.simulated.values
    job.save(pack(refiner.refined(stored_emulator(job.input.surrogate), runs, given.budget)))
