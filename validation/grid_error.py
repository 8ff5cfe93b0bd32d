"""A table of docs/verification.md: python -m validation.grid_error [TRUTHS]"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from plumewise.engines.simulator import Simulator
from plumewise.fields.simulation import FieldSimulator
from plumewise.inference.improvement import Improver
from plumewise.inference.infer import Problem
from plumewise.responses.design import Runner
from plumewise.responses.probes import probe_runs
from plumewise.responses.resolution import grid_error_near, resolve
from plumewise.responses.response import predict_all
from plumewise.responses.rounds import Rounds
from plumewise.responses.table import table_response
from plumewise.seeds import generator
from plumewise.site.conductivity import Covariance
from plumewise.site.samples import LabResults
from tests.studies import inversion_of, table_of
from validation.calibration import Trial, ranks
from validation.joint import AQUIFER, FIELD, SHORT, SPACE, STUDY
from validation.pages import put

NOISE = 0.03
FIELDS = FieldSimulator(AQUIFER.grid, Covariance(), STUDY.measurements, generator(1))
K = np.exp(FIELDS.draw(FIELD, generator(1)))


def setting(refine: int | None, most_cells: int) -> tuple[Trial, int]:
    """Samples come from cells four times finer than those that the inference solves on."""
    probes, _ = probe_runs(AQUIFER, SPACE, K, None, STUDY.measurements, generator(1, "probes"))
    simulator = Simulator(replace(AQUIFER, refine=refine))
    resolution = resolve(simulator, probes[0][:2], K, probes, STUDY.sampling, most_cells)
    used, true = (table_of(STUDY, K, n * resolution.refine) for n in (1, 4))

    def trial(rng: np.random.Generator) -> tuple[np.ndarray, Problem]:
        truth = SPACE.draw(AQUIFER, rng, 1)
        exact = predict_all(table_response(true, SPACE), SPACE.at(truth))[0]
        noisy = rng.normal(exact, np.hypot(NOISE * exact, 1))
        inversion = inversion_of(STUDY, LabResults(noisy, exact < 0, NOISE, 1.0))
        stand_in = inversion.stand_in(used)
        if resolution.paired:
            runner = Runner(
                Simulator(AQUIFER, least_refine=resolution.refine), SPACE, inversion.network
            )
            measure = partial(grid_error_near, runner, K, resolution.paired)
            improver = Improver(inversion, partial(runner.run, k=K), rng, measure_grid=measure)
            stand_in = improver.improved(stand_in, Rounds(), grid=resolution.misses).stand_in
        return truth[0], inversion.problem(stand_in)

    return trial, resolution.refine


if __name__ == "__main__":
    settings = {"`refine: 1`": (1, 0), "With no refining": (None, 0), "The default": (None, 45_000)}
    rows = []
    for title, arguments in settings.items():
        trial, refine = setting(*arguments)
        found = ranks(trial, int(sys.argv[1]) if len(sys.argv) > 1 else 100, SHORT)
        held = {
            f"`{name}`": f"{found[name].between(0.05, 0.95).mean():.0%}" for name in SPACE.priors
        }
        row = {"Setting": title, "Cells (m)": 10 / refine} | held
        rows.append(row | {"Width": f"{found.width.median():.0%}"})
    put("verification.md", "grid-error", pd.DataFrame(rows))
