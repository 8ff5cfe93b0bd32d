"""Coverage with an inferred error, on sites whose heterogeneity the study omits.

python -m validation.unknown_error TABLE [SITES [FIRST_SEED]]
"""

import sys
from dataclasses import replace
from functools import partial
from multiprocessing import Pool

import numpy as np
import pandas as pd

from plumewise.forecast.misfit import record_of
from plumewise.inference.infer import Problem, rough_draws
from plumewise.inference.inversion import apparent_draws
from plumewise.inference.posterior import draws_of, has_converged
from plumewise.responses.response import predict_all
from plumewise.responses.table import table_response
from plumewise.site.conductivity import Measurements
from plumewise.site.misfit import error_sizes
from plumewise.site.samples import Sampling
from tests.studies import study, table_of, table_problem, with_samples
from validation.joint import joint_target, sampled
from validation.pages import put
from validation.sites import LIMIT, SITE, Kind, TrueSite, judged, true_site

RECEPTORS, LATER, REALIZATIONS = 4, 1500.0, 200
AQUIFER = {
    "aquifer.conductivity": {"loguniform": [2, 100]},
    "aquifer.decay": {"uniform": [0, 0.01]},
    "sources.0.start": 100,
}
FIELD = {
    "aquifer.grid": {"nx": 35, "ny": 22, "dx": 10, "dy": 10},
    "aquifer.fixed_heads.0.head": 1.725,  # The same gradient, between other centres.
    "aquifer.conductivity": {"mean": float(np.log(15)), "variance": 0.5, "length": 40},
}
SLUG_ERROR = 0.3
TRAJECTORIES = 1000  # of a chain, at most
USUAL = [(0, 40, 8), (0.25, 40, 8), (1, 40, 8), (0.5, 80, 8), (0.5, 20, 5), (0.5, 40, 16)]
TABLES = {
    "unknown-error": [Kind(*kind, visits) for kind in USUAL for visits in (5, 50)],
    "other-sites": [Kind(1, 40, 8, channelled=True), Kind(3, 40, 8)],
    "more-wells": [Kind(variance, 40, wells) for variance in (0, 0.5) for wells in (9, 34)],
    "joint-error": [Kind(0.5, 40, 12)],
    "aquifer-priors": [Kind(0, 40, 16), Kind(0.25, 40, 16), Kind(1, 40, 16)],
}


def trial(seed: int, kind: Kind, with_aquifer: bool = False) -> pd.DataFrame:
    """Tell for one site whether each 90% range holds the truth, and its width."""
    rng = np.random.default_rng(seed)
    site = true_site(seed, kind)
    if with_aquifer:
        known = {"conductivity.k": rng.uniform(10, 22), "aquifer.decay": rng.uniform(5e-4, 3e-3)}
        site = true_site(seed, kind, AQUIFER, known=known)
    problem = table_problem(site.study)
    draws = rough_draws(problem, 1, rng)
    rows = judged(site.study, draws, site.truth)
    return pd.DataFrame(rows + at_receptors(site, problem, rng.choice(draws, REALIZATIONS), rng))


def joint_trial(seed: int, kind: Kind) -> pd.DataFrame:
    """Judge a study that has a random field, on cells twice as large as the true site's."""
    site, rng = true_site(seed, kind), np.random.default_rng(seed)
    wells = site.study.sampling.places
    ln_k = np.log(site.k[site.study.aquifer.grid.cell_at(*wells.T)])
    s = with_samples(study(SITE, FIELD), site.study.sampling, site.study.results)
    s = replace(s, measurements=Measurements(wells, rng.normal(ln_k, SLUG_ERROR), SLUG_ERROR))
    posterior = sampled(joint_target(s, rng), rng, TRAJECTORIES)
    answered = has_converged(posterior)  # No user sees the ranges of the others.
    rows = judged(s, draws_of(posterior, s.space.priors), site.truth) if answered else []
    return pd.DataFrame([*rows, {"name": "answered", "held": answered}])


def at_receptors(
    site: TrueSite, problem: Problem, draws: np.ndarray, rng: np.random.Generator
) -> list[dict]:
    """Forecast at places that were never sampled, after the last sample."""
    s, places = site.study, rng.uniform((125, 65), (320, 155), (RECEPTORS, 2))
    later = Sampling(("",) * RECEPTORS, places, np.arange(RECEPTORS), np.full(RECEPTORS, LATER))
    record = record_of(draws, s.space, s.aquifer.cells, s.sampling, s.results)
    draws, kriging = apparent_draws(problem, draws), record.kriging_at_points(places)
    values, moments, made = s.space.at(draws), np.unique(s.sampling.time), []
    at_wells = predict_all(problem.likelihood.response, values)
    plumes = predict_all(table_response(table_of(replace(s, sampling=later)), s.space), values)
    for sizes, own, plume in zip(error_sizes(s.space, draws), at_wells, plumes):
        misfit = record.misfit(sizes, 0, moments, own.reshape(-1, len(moments)).T, rng)
        made.append(misfit.conditioned(plume[None].clip(0), later.time[:1], kriging)[0])
    true = site.simulator.samples(site.k, site.releases, later)
    low, high = np.quantile(made, [0.05, 0.95], axis=0)
    return [
        {"name": "receptor", "held": held}
        for held in ((low <= true) & (true <= high))[true > LIMIT]
    ]


def main(table: str, sites: int = 50, first_seed: int = 1000) -> None:
    rows = []
    judge = {"joint-error": joint_trial, "aquifer-priors": partial(trial, with_aquifer=True)}
    with Pool(2) as pool:
        for kind in TABLES[table]:
            trials = [(seed, kind) for seed in range(first_seed, first_seed + sites)]
            found = (
                pd.concat(pool.starmap(judge.get(table, trial), trials, 1))
                .groupby("name", sort=False)
                .mean()
            )
            variance = f"{kind.variance:g}{', channelled' * kind.channelled}"
            rows.append(
                dict(
                    zip(
                        ("Variance", "Length (m)", "Wells", "Samples a well"), (variance, *kind[1:])
                    )
                )
                | {f"`{name}`": f"{held:.0%}" for name, held in found.held.items()}
                | {"Width": f"{found.width.mean():.0%}"}
            )
            print(*rows[-1].values(), found.width.round(2).tolist(), flush=True)
    put("verification.md", table, pd.DataFrame(rows))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
