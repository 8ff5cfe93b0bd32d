"""Coverage when a random field perturbs the user's own model: python -m validation.own_field

The built-in engine stands in for MODFLOW, which would take hours. The method is the same.
"""

from dataclasses import replace
from multiprocessing import Pool

import numpy as np
import pandas as pd

from plumewise.engines.simulator import Simulator
from plumewise.fields.simulation import FieldSimulator
from plumewise.inference.correction import Corrector
from plumewise.inference.infer import rough_draws
from plumewise.inference.sources import source_problem
from plumewise.parameters.priors import STANDARD_NORMAL
from plumewise.responses.table import build_table
from plumewise.site.conductivity import Covariance, Measurements
from plumewise.site.modflow.model import FIELD_SCORES
from plumewise.site.samples import LabResults, Sampling
from tests.studies import study
from validation.pages import put
from validation.unknown_error import SITE

SITES, WELLS, VISITS, NOISE = 40, 8, 5, 0.1
CELLS = {"aquifer.grid": {"nx": 44, "ny": 28, "dx": 8, "dy": 8, "refine": 1}}


def trial(seed: int, variance: float, runs: int) -> pd.DataFrame:
    s, rng = study(SITE, CELLS), np.random.default_rng(seed)
    nothing, simulator = Measurements(np.empty((0, 2)), np.empty(0)), Simulator(s.aquifer)
    fields = FieldSimulator(s.aquifer.grid, Covariance(), nothing, rng)
    places, times = rng.uniform((125, 65), (290, 155), (WELLS, 2)), np.linspace(500, 1300, VISITS)
    sampling = Sampling(
        tuple("ABCDEFGH"), places, np.arange(WELLS).repeat(VISITS), np.tile(times, WELLS)
    )

    def run(points: np.ndarray) -> np.ndarray:
        ks = (s.k * np.exp(fields.draw(np.array([0, variance, 40, 0]), rng)) for _ in points)
        return np.array(
            [simulator.samples(k, s.sources.releases(p[:4]), sampling) for k, p in zip(ks, points)]
        )

    truth = rng.uniform((40, 80, 0, 1000), (100, 140, 400, 10_000))
    true = run(truth[None])[0]
    results = LabResults(rng.normal(true, np.hypot(NOISE * true, 0.2)), true < 0, NOISE, 0.2)
    scores = dict.fromkeys(FIELD_SCORES, STANDARD_NORMAL)
    sources = replace(s.sources, values=s.sources.values | scores, companions=tuple(scores))
    table = build_table(simulator.model(s.k, s.reference_releases()), sources.spans(), sampling)
    emulator, _ = Corrector(sources, s.aquifer, sampling, results, run, rng).corrected(
        table, 0 * true, runs
    )
    draws = rough_draws(source_problem(sources, s.aquifer, emulator, sampling, results), 1, rng)
    low, high = np.quantile(draws[:, :4], [0.05, 0.95], axis=0)
    return pd.DataFrame([(low <= truth) & (truth <= high)], columns=[f"`{n}`" for n in s.priors])


if __name__ == "__main__":
    rows = []
    with Pool() as pool:
        for variance, runs in ((1, 120), (0.25, 120)):
            held = pd.concat(
                pool.starmap(trial, [(seed, variance, runs) for seed in range(100, 100 + SITES)])
            )
            rows.append(
                {"Variance": variance, "Runs": runs} | held.mean().map("{:.0%}".format).to_dict()
            )
            print(rows[-1], flush=True)
    put("verification.md", "field", pd.DataFrame(rows))
