"""Correcting an emulator of the user's own model by forward runs near the posterior.

Backward runs only approximate forward ones. With a random field, each run also has its own field,
and the runs' spread stands for what the field can do to the samples.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from plumewise.emulators.corrected import Corrected
from plumewise.emulators.emulator import Emulator, predict_all
from plumewise.emulators.error import error_model, knees
from plumewise.inference.infer import rough_draws
from plumewise.inference.sources import source_problem
from plumewise.study.aquifer import Aquifer
from plumewise.study.modflow.model import FIELD_SCORES
from plumewise.study.samples import ERROR_PARAMETERS, Results, Sampling
from plumewise.study.sources import Sources

# The relative error that is allowed for before any run: with the model's own K, and with a field.
FIRST_ERRORS = 0.05, 0.7


@dataclass
class Corrector:
    sources: Sources
    aquifer: Aquifer
    sampling: Sampling
    results: Results
    run: Callable[[np.ndarray], np.ndarray]  # the samples at each of these points
    rng: np.random.Generator

    def corrected(
        self, inner: Emulator, baseline: np.ndarray, count: int
    ) -> tuple[Corrected, np.ndarray]:
        """In two rounds. Also returns the scores of the runs that it rests on, (run, mode)."""
        modes = len(FIELD_SCORES) * (FIELD_SCORES[0] in self.sources.priors)
        after, nothing = np.array([len(ERROR_PARAMETERS) * self.sources.infer_error]), 0 * baseline
        knee = knees(np.abs(self.results.concentration)[None])
        error = FIRST_ERRORS[bool(modes)] ** 2 * np.c_[nothing + 1, knee**2] + inner.error
        plain = Corrected(
            inner, baseline, knee, nothing, np.zeros((modes, len(knee))), after, error, 0 * knee
        )
        emulator, rounds = plain, []
        for size in (count // 2, count - count // 2):
            problem = source_problem(
                self.sources, self.aquifer, emulator, self.sampling, self.results
            )
            points = self.rng.choice(rough_draws(problem, 1.0, self.rng), size, replace=False)
            rounds.append(
                (predict_all(plain, self.sources.flat_releases(points)), self.run(points))
            )
            # Modes need every run; a shift alone is best from the nearest.
            predicted, simulated = map(np.vstack, zip(*(rounds if modes else rounds[-1:])))
            emulator, scores = self._fitted(plain, predicted, simulated)
        return emulator, scores

    def _fitted(
        self, plain: Corrected, predicted: np.ndarray, simulated: np.ndarray
    ) -> tuple[Corrected, np.ndarray]:
        knee, (count, _), wanted = knees(simulated), simulated.shape, len(plain.modes)
        made = np.arcsinh(predicted / knee)
        misses = np.arcsinh(simulated / knee) - made
        shift = misses.mean(axis=0)
        left, sizes, right = np.linalg.svd(misses - shift, full_matrices=False)
        kept = min(wanted, len(sizes), count // 3)
        scores, modes = np.zeros((count, wanted)), np.zeros(plain.modes.shape)
        scores[:, :kept] = left[:, :kept] * np.sqrt(count - 1)
        modes[:kept] = sizes[:kept, None] * right[:kept] / np.sqrt(count - 1)
        fitted = knee * np.sinh(made + shift + scores @ modes)
        error = error_model(fitted, simulated, knee, not self.sources.infer_error)
        # The same runs made the fit and measure its error, which is larger on new ones.
        error *= (count + kept + 1) / (count - kept - 1)
        return plain._replace(knee=knee, shift=shift, modes=modes, error=error), scores
