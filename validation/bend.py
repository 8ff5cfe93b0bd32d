"""The constants of inference/errors/bend.py: python -m validation.bend [SITES]

Each site is fitted with no bend. What its source is missed by, beyond the posterior's own spread,
is set against the misfit that does show. No other trial uses these seeds.
"""

import sys
from dataclasses import replace
from multiprocessing import Pool

import numpy as np
import pandas as pd
from scipy.special import ndtri

from plumewise.inference.errors.bend import bend_of
from plumewise.inference.infer import rough_draws
from plumewise.site.medium import UNIFORM_K
from plumewise.study.study import Study
from tests.studies import table_problem
from validation.pages import put
from validation.sites import Kind, true_site, without_bend

KINDS = [Kind(0.25, 20, 8), Kind(0.5, 40, 16), Kind(1, 40, 8), Kind(0.5, 80, 16), Kind(1, 80, 8)]
UNKNOWN_K, TRUE_K = {"aquifer.conductivity": {"loguniform": [2, 100]}}, {UNIFORM_K: 15.0}


def fitted(s: Study, seed: int) -> pd.DataFrame:
    draws = rough_draws(table_problem(s), 1, np.random.default_rng(seed))
    return pd.DataFrame(draws, columns=list(s.space.priors))


def trial(seed: int) -> pd.DataFrame:
    """Give for each part what the posterior misses by, its sd, and the misfit."""
    site = true_site(seed, kind := KINDS[seed % len(KINDS)])
    s, x, y = without_bend(site.study), site.truth["tank.x"], site.truth["tank.y"]
    east, north, time = bend_of(s.space, s.sampling, s.results).middle
    free = fitted(s, seed)
    ways = (east - free["tank.x"] + 1j * (north - free["tank.y"])).values
    moved = np.log(ways / complex(east - x, north - y))
    # At a known place, the whole delay shows in the time.
    placed = fitted(replace(s, space=s.space.replacing({"tank.x": x, "tank.y": y})), seed)
    starts = placed["tank.start"], site.truth["tank.start"]
    travel, true_travel = (time - (start + min(800, time)) / 2 for start in starts)
    with_k = fitted(without_bend(true_site(seed, kind, UNKNOWN_K, known=TRUE_K).study), seed)
    parts = {
        "Speed": (np.log(with_k[UNIFORM_K] / TRUE_K[UNIFORM_K]), with_k),
        "Along": (moved.real, free),
        "Across": (moved.imag, free),
        "Delay": (np.log(travel / true_travel), placed),
        "Dilution": (np.log(free["tank.mass_rate"] / site.truth["tank.mass_rate"]), free),
    }
    return pd.DataFrame(
        (name, miss.mean(), miss.std(), np.sqrt((np.tanh(draws["error.well"]) ** 2).mean()))
        for name, (miss, draws) in parts.items()
    ).set_axis(["part", "miss", "sd", "misfit"], axis=1)


def least_size(found: pd.DataFrame) -> float:
    """Give the share of the misfit that must be added for nine ranges in ten to hold."""
    needed = ((found.miss / ndtri(0.95)) ** 2 - found.sd**2).clip(0) ** 0.5 / found.misfit
    return round(needed.quantile(0.9), 2)


if __name__ == "__main__":
    with Pool(2) as pool:
        found = pd.concat(pool.map(trial, range(int(sys.argv[1]) if len(sys.argv) > 1 else 150)))
    put("verification.md", "bend", found.groupby("part").apply(least_size).to_frame().T)
