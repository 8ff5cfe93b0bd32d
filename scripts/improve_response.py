from functools import partial

import xarray as xr

from plumewise.inference.improvement import Improver
from plumewise.jobs.artifacts import stored_measurements, unpack
from plumewise.jobs.context import running
from plumewise.jobs.inversions import job_inversion
from plumewise.jobs.responses import pack_improved, stored_stand_in
from plumewise.jobs.simulators import job_runner, response_k
from plumewise.responses.design import Runs, joined
from plumewise.responses.resolution import Resolution, grid_error_near

with running(snakemake) as job:
    given, stored, scenario = job.given, job.input, job.wildcards.scenario
    inversion, rng, k = job_inversion(job), job.rng(scenario, "improve"), response_k(job)
    runner = job_runner(job, by_source=bool(given.rounds.training))
    improver = Improver(inversion, partial(runner.run, k=k), rng, carries_error=given.carry_error)
    first, design, grid = stored_stand_in(inversion, stored.response), None, None
    if given.field:
        from plumewise.responses.field_runs import FieldRuns  # gstools is slow to import.

        data = stored_measurements(stored.field, given.measurements)
        improver.run = FieldRuns(runner, given.field, data, given.seed, scenario)
        improver.carries_error = True
    if given.rounds.training:
        from plumewise.responses.training import fit_surrogate, usual_kind

        kind = usual_kind(given.emulator)
        improver.train = partial(fit_surrogate, kind, mlp=given.mlp, rng=rng)
        design = joined(*(unpack(Runs, path) for path in stored.design))
    if given.carries_grid_error and (resolution := unpack(Resolution, stored.resolution)).paired:
        grid, paired = resolution.misses, int(resolution.paired)
        improver.measure_grid = partial(grid_error_near, runner, k, paired)
    if given.emulator == "table":  # A surrogate has learnt the model's own solute already.
        first.response.correction.baseline[:] = runner.baseline(k)
    improved = improver.improved(first, given.rounds, design, grid)
    job.save(pack_improved(improved), job.output.improved)
    members = {}
    if given.field:
        members = {"ln_k": (("run", "cell"), improver.run.ln_k)}
        members["scores"] = ("run", "mode"), improved.scores
    job.save(xr.Dataset(members), job.output.members)
