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
from plumewise.inference.sources import source_problem
from plumewise.responses.table import build_table
from plumewise.seeds import generator
from plumewise.site.conductivity import Measurements
from plumewise.site.samples import LabResults
from plumewise.study.load import load_study
from plumewise.study.schema.settings import SamplerSection
from validation.pages import DOCS, put

CONFIG = DOCS.parent / "config"
Trial = Callable[[np.random.Generator], tuple[np.ndarray, Problem]]


def field_trial(prior_set: str) -> Trial:
    """A truth from the prior, and 20 measurements from its exact multivariate normal."""
    field = load_study(CONFIG / "prior-influence.yaml").scenarios[prior_set].field
    places = np.array([(x, y) for x in range(45, 460, 92) for y in range(35, 310, 78)], float)

    def trial(rng: np.random.Generator) -> tuple[np.ndarray, Problem]:
        mean, variance, length = truth = field.parameters.from_priors(rng, 1)[0]
        root = np.linalg.cholesky(variance * np.exp(-cdist(places, places) / length))
        ln_k = mean + root @ rng.standard_normal(len(places))
        return truth, field_problem(field, Measurements(places, ln_k))

    return trial


def source_trial(name: str) -> Trial:
    """A truth from the prior, and samples from its forward run, with 8% and 1 mg/L of noise."""
    s = load_study(CONFIG / f"{name}.yaml")
    simulator = Simulator(s.aquifer)
    table = build_table(simulator.model(s.k, s.reference_releases()), s.sources.spans(), s.sampling)

    def trial(rng: np.random.Generator) -> tuple[np.ndarray, Problem]:
        truth = s.sources.draw(s.aquifer, rng, 1)[0]
        exact = simulator.samples(s.k, s.sources.releases(truth), s.sampling)
        results = LabResults(rng.normal(exact, np.hypot(0.08 * exact, 1)), exact < 0, 0.08, 1.0)
        return truth, source_problem(s.sources, s.aquifer, table, s.sampling, results)

    return trial


def ranks(trial: Trial, truths: int, settings: SamplerSection) -> pd.DataFrame:
    """The share of each posterior that lies below the truth. Calibrated, it is uniform."""
    rows = []
    for number in range(truths):
        rng = generator(1, "calibration", number)
        truth, problem = trial(rng)
        posterior, priors = infer(problem, settings, rng), problem.parameters.priors
        below = (draws_of(posterior, priors) < truth).mean(axis=0)
        rows.append(dict(zip(priors, below), converged=has_converged(posterior)))
    return pd.DataFrame(rows)


if __name__ == "__main__":
    trials = {f"prior-influence, {name}": field_trial(name) for name in ("uniform", "gaussian")}
    trials |= {name: source_trial(name) for name in ("source-homogeneous", "source-zoned")}
    rows = []
    for title, trial in trials.items():
        found = ranks(trial, int(sys.argv[1]) if len(sys.argv) > 1 else 300, SamplerSection())
        converged = f"{found.pop('converged').sum()} of {len(found)}"
        rows += [
            {"Study": title, "Parameter": f"`{name}`", "Converged": converged}
            | {
                f"In the {p:.0%} interval": f"{((rank - 0.5).abs() < p / 2).mean():.1%}"
                for p in (0.5, 0.9)
            }
            | {"Uniform ranks, p": f"{kstest(rank, 'uniform').pvalue:.2f}"}
            for name, rank in found.items()
        ]
    put("verification.md", "calibration", pd.DataFrame(rows))
