"""Coverage with an inferred error, on sites whose heterogeneity the study omits.

python -m validation.unknown_error [SITES [FIRST_SEED]]
"""

import sys
from dataclasses import replace
from multiprocessing import Pool

import numpy as np
import pandas as pd

from plumewise.engines.simulator import Simulator
from plumewise.fields.simulation import FieldSimulator
from plumewise.inference.displacement import displaced
from plumewise.inference.infer import rough_draws
from plumewise.inference.sources import source_problem
from plumewise.responses.table import build_table
from plumewise.site.conductivity import Covariance, Measurements
from plumewise.site.samples import LabResults, Sampling
from plumewise.study.reading.samples import error_priors
from tests.studies import study
from validation.pages import put

SITE = {
    "aquifer.grid": {"nx": 70, "ny": 44, "dx": 5, "dy": 5, "refine": 1},
    "aquifer.dispersivity": {"longitudinal": 12, "transverse": 2.5},
    "aquifer.fixed_heads.0.head": 1.75,
    "sources.0": {
        "name": "tank",
        "x": {"uniform": [5, 120]},
        "y": {"uniform": [20, 200]},
        "start": {"uniform": [-500, 500]},
        "end": 800,
        "mass_rate": {"loguniform": [300, 30_000]},
    },
}
NOISE, LIMIT = 0.15, 0.05
# The variance of ln K, its correlation length, and the wells.
KINDS = [(0, 40, 8), (0.25, 40, 8), (1, 40, 8), (0.5, 80, 8), (0.5, 20, 5), (0.5, 40, 16)]


def trial(seed: int, variance: float, length: float, wells: int, count: int) -> pd.DataFrame:
    """One site: whether each 90% interval holds the truth, and its width against the prior's."""
    s, rng = study(SITE), np.random.default_rng(seed)
    # The priors reach far beyond the true sources, so that they cannot help the coverage.
    truth, k = rng.uniform((40, 80, 0, 1000), (100, 140, 400, 10_000)), s.k
    if variance:
        fields = FieldSimulator(
            s.aquifer.grid, Covariance(), Measurements(np.empty((0, 2)), np.empty(0)), rng
        )
        k = k * np.exp(fields.draw(np.array([0, variance, length, 0]), rng))
    places = rng.uniform((125, 65), (290, 155), (wells, 2))
    times = np.tile(np.linspace(500, 1300, count), wells)
    sampling = Sampling(
        tuple(map(str, range(wells))), places, np.arange(wells).repeat(count), times
    )
    simulator = Simulator(s.aquifer)
    true = simulator.samples(k, s.sources.releases(truth), sampling)
    seen = true * np.exp(NOISE * rng.standard_normal(len(true)))
    results = LabResults(np.maximum(seen, LIMIT), seen < LIMIT, 0.0, 0.0)
    errors = error_priors(results)
    sources = replace(s.sources, values=s.sources.values | errors, companions=tuple(errors))
    table = build_table(simulator.model(s.k, s.reference_releases()), sources.spans(), sampling)
    draws = rough_draws(source_problem(sources, s.aquifer, table, sampling, results), 1, rng)
    draws, rows = displaced(draws, sources, s.aquifer, sampling, results, rng), {}
    for value, drawn, (name, prior) in zip(truth, draws.T, s.sources.priors.items()):
        low, high = np.quantile(drawn, [0.05, 0.95])
        widths = (
            np.ptp(prior.to_scale(ends)) for ends in ([low, high], prior.quantile([0.05, 0.95]))
        )
        rows[name] = {"held": low <= value <= high, "width": np.divide(*widths)}
    return pd.DataFrame(rows).T.astype(float)


def main(sites: int = 50, first_seed: int = 1000) -> None:
    rows = []
    with Pool(2) as pool:
        for kind in KINDS:
            for count in (5, 50):
                trials = [(seed, *kind, count) for seed in range(first_seed, first_seed + sites)]
                found = pd.concat(pool.starmap(trial, trials)).groupby(level=0, sort=False).mean()
                rows.append(
                    dict(zip(("Variance", "Length (m)", "Wells", "Samples a well"), (*kind, count)))
                    | {f"`{name}`": f"{held:.0%}" for name, held in found.held.items()}
                    | {"Width": f"{found.width.mean():.0%}"}
                )
                print(*rows[-1].values(), flush=True)
    put("verification.md", "unknown-error", pd.DataFrame(rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
