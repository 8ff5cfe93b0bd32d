"""A table of docs/verification.md: python -m validation.calibration [TRUTHS]"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import kstest

from plumewise.engines.simulator import Simulator
from plumewise.inference.conductivity import field_problem
from plumewise.inference.infer import Problem, infer
from plumewise.inference.posterior import draws_of, has_converged
from plumewise.samplers.settings import SamplerSettings
from plumewise.seeds import generator
from plumewise.site.conductivity import Measurements
from plumewise.site.samples import LabResults
from plumewise.study.load import load_study
from tests.studies import table_of, table_problem
from validation.pages import DOCS, put

CONFIG = DOCS.parent / "config"
Trial = Callable[[np.random.Generator], tuple[np.ndarray, Problem]]


def field_trial(prior_set: str) -> Trial:
    """A truth from the prior, and 20 measurements from its exact multivariate normal."""
    field = load_study(CONFIG / "prior-influence.yaml").scenarios[prior_set].field
    places = np.array([(x, y) for x in range(45, 460, 92) for y in range(35, 310, 78)], float)

    def trial(rng: np.random.Generator) -> tuple[np.ndarray, Problem]:
        mean, variance, length = truth = field.space.from_priors(rng, 1)[0]
        root = np.linalg.cholesky(variance * np.exp(-cdist(places, places) / length))
        ln_k = mean + root @ rng.standard_normal(len(places))
        return truth, field_problem(field, Measurements(places, ln_k))

    return trial


def source_trial(name: str) -> Trial:
    """A truth from the prior, and samples from its forward run, with 8% and 1 mg/L of noise."""
    s = load_study(CONFIG / f"{name}.yaml")
    simulator = Simulator(s.aquifer)
    table = table_of(s)

    def trial(rng: np.random.Generator) -> tuple[np.ndarray, Problem]:
        truth = s.space.draw(s.aquifer, rng, 1)[0]
        exact = simulator.samples(s.k, s.space.releases(truth), s.sampling)
        results = LabResults(rng.normal(exact, np.hypot(0.08 * exact, 1)), exact < 0, 0.08, 1.0)
        return truth, table_problem(s, results, table)

    return trial


def ranks(trial: Trial, truths: int, settings: SamplerSettings) -> pd.DataFrame:
    """The share of each posterior that lies below the truth. Calibrated, it is uniform.

    `width` is the posterior's sd as a share of the prior's, averaged over the parameters.
    """
    rows = []
    for number in range(truths):
        rng = generator(1, "calibration", number)
        truth, problem = trial(rng)
        posterior, priors = infer(problem, settings, rng), problem.space.priors
        draws = draws_of(posterior, priors)
        spread = draws.std(axis=0) / problem.draw_prior(rng, 1000).std(axis=0)
        row = dict(zip(priors, (draws < truth).mean(axis=0)))
        rows.append(row | {"converged": has_converged(posterior), "width": spread.mean()})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    trials = {f"prior-influence, {name}": field_trial(name) for name in ("uniform", "gaussian")}
    trials |= {name: source_trial(name) for name in ("source-homogeneous", "source-zoned")}
    rows = []
    for title, trial in trials.items():
        found = ranks(trial, int(sys.argv[1]) if len(sys.argv) > 1 else 300, SamplerSettings())
        converged = f"{found.pop('converged').sum()} of {len(found)}"
        width = f"{found.pop('width').median():.0%}"
        rows += [
            {"Study": title, "Parameter": f"`{name}`", "Converged": converged, "Width": width}
            | {
                f"In the {p:.0%} interval": f"{((rank - 0.5).abs() < p / 2).mean():.1%}"
                for p in (0.5, 0.9)
            }
            | {"Uniform ranks, p": f"{kstest(rank, 'uniform').pvalue:.2f}"}
            for name, rank in found.items()
        ]
    put("verification.md", "calibration", pd.DataFrame(rows))
