"""A table of docs/verification.md: python -m validation.grid_error [TRUTHS]"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from plumewise.engines.simulator import Simulator
from plumewise.fields.simulation import FieldSimulator
from plumewise.inference.infer import Problem
from plumewise.inference.sources import source_problem
from plumewise.responses.probes import probe_runs
from plumewise.responses.resolution import resolve, typical
from plumewise.responses.response import predict_all
from plumewise.responses.table import ResponseTable, build_table
from plumewise.seeds import generator
from plumewise.site.conductivity import Covariance
from plumewise.site.samples import LabResults
from validation.calibration import Trial, ranks
from validation.joint import AQUIFER, FIELD, SHORT, SOURCES, STUDY
from validation.pages import put

NOISE = 0.03
K = np.exp(
    FieldSimulator(AQUIFER.grid, Covariance(), STUDY.measurements, generator(1)).draw(
        FIELD, generator(1)
    )
)


def table(refine: int) -> ResponseTable:
    model = Simulator(AQUIFER).model(K, STUDY.reference_releases(), refine)
    return build_table(model, SOURCES.spans(), STUDY.sampling)


def setting(refine: int | None, most_cells: int) -> tuple[Trial, dict]:
    """Samples come from cells four times finer than those that the inference solves on."""
    probes = probe_runs(AQUIFER, SOURCES, K, None, STUDY.measurements, generator(1, "probes"))
    simulator = Simulator(replace(AQUIFER, refine=refine))
    resolution = resolve(simulator, probes[0][:2], probes, STUDY.sampling, most_cells)
    used, true = table(resolution.refine), table(4 * resolution.refine)

    def trial(rng: np.random.Generator) -> tuple[np.ndarray, Problem]:
        truth = SOURCES.draw(AQUIFER, rng, 1)
        exact = predict_all(true, SOURCES.at(truth))[0]
        noisy = rng.normal(exact, np.hypot(NOISE * exact, 1))
        results = LabResults(noisy, exact < 0, NOISE, 1.0, resolution.grid_error)
        return truth[0], source_problem(SOURCES, AQUIFER, used, STUDY.sampling, results)

    return trial, {
        "Cells (m)": 10 / resolution.refine,
        "Carried": f"{typical(resolution.grid_error):.1%}",
    }


if __name__ == "__main__":
    settings = {
        "`refine: 1`": (1, 0),
        "Carried, with no refining": (None, 0),
        "The default": (None, 45_000),
    }
    rows = []
    for title, arguments in settings.items():
        trial, facts = setting(*arguments)
        found = ranks(trial, int(sys.argv[1]) if len(sys.argv) > 1 else 200, SHORT).drop(
            columns="converged"
        )
        held = {
            f"`{name}`": f"{rank.between(0.05, 0.95).mean():.0%}" for name, rank in found.items()
        }
        rows.append({"Setting": title} | facts | held)
    put("verification.md", "grid-error", pd.DataFrame(rows))
