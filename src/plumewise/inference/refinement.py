"""Training a surrogate again where the posterior lies, until its error there is small.

A surrogate over wide priors is poor everywhere. With its error carried, it still shows roughly
where the sources can be. Each round runs the engine there, and narrows the domain to match.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from plumewise.inference.infer import Problem, rough_draws
from plumewise.inference.sample_errors import sample_errors, spreads
from plumewise.inference.sources import source_problem
from plumewise.progress import logger
from plumewise.responses.error import error_model
from plumewise.responses.response import predict_all
from plumewise.responses.surrogate import Surrogate
from plumewise.responses.training import fit_surrogate
from plumewise.site.aquifer import Aquifer
from plumewise.site.samples import LabResults, Sampling
from plumewise.site.sources import Sources
from plumewise.study.schema.settings import EmulatorSection

SMALL_ERROR = 0.35  # of the samples' own, which it then widens by 6%
WIDE_POWER = 0.25  # of the likelihood: twice as wide as the posterior
MARGIN = 0.15  # of the wide draws' range, on each side
ROUNDS, TEST_SHARE, MOST_TRAINING_RUNS = 5, 0.2, 800

Runs = tuple[np.ndarray, np.ndarray]  # points, and the engine's samples at them


@dataclass
class Refiner:
    sources: Sources
    aquifer: Aquifer
    sampling: Sampling
    results: LabResults
    settings: EmulatorSection
    run: Callable[[np.ndarray], np.ndarray]
    rng: np.random.Generator

    def refined(self, surrogate: Surrogate, runs: Runs, budget: int) -> Surrogate:
        rounds = int(np.clip(budget // (15 * len(self.sources.modelled)), 1, ROUNDS))
        tests = int(np.clip(TEST_SHARE * budget / (rounds + 1), 4, 40))
        count = (budget - tests) // rounds - tests
        for number in range(rounds + 1):
            near = self._draws(surrogate, 1.0)
            tested = self._runs(near[:tests])
            surrogate, size = self._judged(surrogate, tested)
            logger.debug("Round %d: the surrogate's error is %.2f of the samples'.", number, size)
            if size < SMALL_ERROR or number == rounds or count < tests:
                break
            wide = self._draws(surrogate, WIDE_POWER)
            new = self._runs(np.vstack([wide[: count // 2], near[tests : tests + count // 2]]))
            runs = np.vstack([new[0], runs[0]]), np.vstack([new[1], runs[1]])
            surrogate = self._judged(self._trained(runs, np.vstack([wide, near])), tested)[0]
            runs = np.vstack([tested[0], runs[0]]), np.vstack([tested[1], runs[1]])
        return surrogate

    def _problem(self, surrogate: Surrogate) -> Problem:
        return source_problem(self.sources, self.aquifer, surrogate, self.sampling, self.results)

    def _draws(self, surrogate: Surrogate, power: float) -> np.ndarray:
        return self.rng.permutation(rough_draws(self._problem(surrogate), power, self.rng))

    def _runs(self, points: np.ndarray) -> Runs:
        return points, self.run(points)

    def _judged(self, surrogate: Surrogate, tested: Runs) -> tuple[Surrogate, float]:
        """With the error that it shows on these runs, and its size against the samples'."""
        predicted = predict_all(surrogate, self.sources.at(tested[0]))
        error = error_model(predicted, tested[1], surrogate.knee, not self.results.error_inferred)
        errors, unknown = sample_errors(self.sampling, self.results), self.sources.errors(tested[0])
        theirs = spreads(errors, predicted + self.aquifer.background, unknown)
        size = np.sqrt(np.mean((error[:, 0] * predicted**2 + error[:, 1]) / theirs**2))
        return surrogate._replace(error=error), float(size)

    def _trained(self, runs: Runs, draws: np.ndarray) -> Surrogate:
        narrowed, inside = {}, np.ones(len(runs[0]), bool)
        for column, (name, prior) in enumerate(self.sources.priors.items()):
            if name in self.sources.modelled:
                points = prior.to_scale(draws[:, column])
                ends = (
                    np.array([points.min(), points.max()]) + np.ptp(points) * MARGIN * np.r_[-1, 1]
                )
                low, high = prior.from_scale(ends)
                narrowed[name] = prior.within(low, high)
                inside &= (low <= runs[0][:, column]) & (runs[0][:, column] <= high)
        kept = self.rng.permutation(np.flatnonzero(inside)[:MOST_TRAINING_RUNS])
        kind = self.settings.name if self.settings.name in ("mlp", "svr") else "kriging"
        sources = self.sources.replacing(narrowed)
        return fit_surrogate(
            kind, sources, runs[0][kept], runs[1][kept], self.settings.mlp, self.rng
        )
