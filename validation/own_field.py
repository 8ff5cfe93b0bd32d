"""Coverage where a random field acts through its patterns: python -m validation.own_field

This is the route of a user's own model with a random field. It is tried on the built-in engine,
since MODFLOW would take hours.
"""

from dataclasses import replace
from multiprocessing import Pool

import numpy as np
import pandas as pd

from plumewise.engines.simulator import Simulator
from plumewise.inference.improvement import Improver
from plumewise.inference.infer import rough_draws
from plumewise.responses.design import Runner
from plumewise.responses.field_runs import FieldRuns
from plumewise.responses.rounds import Rounds
from plumewise.site.conductivity import pattern_parameters
from plumewise.site.samples import LabResults
from plumewise.site.space import SiteSpace
from tests.studies import inversion_of, study, table_of
from validation.pages import put
from validation.sites import NO_MEASUREMENTS, SITE, Kind, judged, true_site

SITES, RUNS, NOISE = 40, 120, 0.1
CELLS = {"aquifer.grid": {"nx": 44, "ny": 28, "dx": 8, "dy": 8, "refine": 1}}


def trial(seed: int, variance: float) -> pd.DataFrame:
    site, rng = true_site(seed, Kind(variance, 40, 8), CELLS), np.random.default_rng(-seed % 2**31)
    true = site.simulator.samples(site.k, site.releases, site.study.sampling)
    results = LabResults(rng.normal(true, np.hypot(NOISE * true, 0.2)), true < 0, NOISE, 0.2)
    field = {"mean": float(np.log(15)), "variance": variance, "length": 40}
    plain = study(SITE, CELLS, {"aquifer.conductivity": field})
    space = SiteSpace(plain.space.parameters | pattern_parameters())
    s = replace(site.study, space=space, results=results)
    inversion = inversion_of(s)
    runner = Runner(Simulator(s.aquifer), space, inversion.network)
    improver = Improver(inversion, FieldRuns(runner, plain.field, NO_MEASUREMENTS, seed, ""), rng)
    improved = improver.improved(inversion.stand_in(table_of(s)), Rounds(2, RUNS // 2))
    draws = rough_draws(inversion.problem(improved.stand_in), 1, rng)
    return pd.DataFrame(judged(s, draws, site.truth))


if __name__ == "__main__":
    rows = []
    with Pool(2) as pool:
        for variance in (1, 0.25):
            trials = [(seed, variance) for seed in range(100, 100 + SITES)]
            found = pd.concat(pool.starmap(trial, trials)).groupby("name", sort=False).mean()
            held = {f"`{name}`": f"{share:.0%}" for name, share in found.held.items()}
            rows.append({"Variance": variance} | held | {"Width": f"{found.width.mean():.0%}"})
    put("verification.md", "field", pd.DataFrame(rows))
