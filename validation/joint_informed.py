"""Joint inference with an inferred error: python -m validation.joint_informed [SITES]"""

import sys
from dataclasses import replace
from multiprocessing import Pool

import numpy as np
import pandas as pd

from plumewise.inference.posterior import draws_of, has_converged
from tests.studies import study, with_samples
from validation.joint import joint_target, sampled
from validation.pages import put
from validation.sites import NO_MEASUREMENTS, SITE, Kind, judged, true_site

CELLS = {"aquifer.grid": {"nx": 35, "ny": 22, "dx": 10, "dy": 10, "refine": 1}}
FIELD = {"mean": float(np.log(15)), "variance": {"loguniform": [0.05, 4]}, "length": 40}
KINDS = [Kind(0.25, 40, 12), Kind(1, 40, 12, channelled=True), Kind(3, 40, 12)]
CAP = 300


def trial(seed: int, kind: Kind) -> pd.DataFrame:
    site, rng = true_site(seed, kind, CELLS), np.random.default_rng(seed)
    s = study(SITE, CELLS, {"aquifer.conductivity": FIELD})
    s = with_samples(s, site.study.sampling, site.study.results)
    posterior = sampled(joint_target(replace(s, measurements=NO_MEASUREMENTS), rng), rng, CAP)
    rows = pd.DataFrame(judged(s, draws_of(posterior, s.space.priors), site.truth))
    print(seed, kind, rows.held.tolist(), dict(posterior["diagnostics"].attrs), flush=True)
    return rows.assign(converged=has_converged(posterior))


if __name__ == "__main__":
    sites, rows = int(sys.argv[1]) if len(sys.argv) > 1 else 10, []
    with Pool(2) as pool:
        for kind in KINDS:
            found = pd.concat(pool.starmap(trial, [(1000 + n, kind) for n in range(sites)], 1))
            rows.append(
                {
                    "Variance": f"{kind.variance:g}{', channelled' * kind.channelled}",
                    "Converged": f"{found.converged.mean() * sites:.0f} of {sites}",
                    "Ranges that held": f"{found.held.sum()} of {len(found)}",
                    "Width": f"{found.width.mean():.0%}",
                }
            )
    put("verification.md", "joint-informed", pd.DataFrame(rows))
