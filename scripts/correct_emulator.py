import numpy as np
import xarray as xr

from plumewise.forecast.perturbation import ForwardRuns
from plumewise.inference.correction import Corrector
from plumewise.jobs.context import running
from plumewise.jobs.emulators import pack_corrected, stored_emulator
from plumewise.jobs.simulators import job_simulator

with running(snakemake) as job:
    given, scenario, inner = job.given, job.wildcards.scenario, stored_emulator(job.input.emulator)
    runs = ForwardRuns(
        job_simulator(job),
        given.sources,
        given.sampling,
        given.field,
        given.measurements,
        given.seed,
        scenario,
    )
    corrector = Corrector(
        given.sources,
        given.aquifer,
        given.sampling,
        given.observations,
        runs,
        job.rng(scenario, "correct"),
    )
    # A surrogate has learnt the model's own solute already.
    baseline = runs.baseline() if given.on_table else np.zeros(len(given.sampling.time))
    emulator, scores = corrector.corrected(inner, baseline, given.count)
    job.save(pack_corrected(emulator), job.output.emulator)
    members = {"ln_k": (("run", "cell"), runs.ln_k), "scores": (("run", "mode"), scores)}
    job.save(xr.Dataset(members if given.field else {}), job.output.members)
