"""Correcting an emulator of the user's own model by forward runs near the posterior.

Backward runs only approximate forward ones. With a random field, each run also has its own field,
and the runs' spread stands for what the field can do to the samples.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from plumewise.inference.infer import rough_draws
from plumewise.inference.sources import source_problem
from plumewise.responses.corrected import Corrected
from plumewise.responses.error import error_model, knees
from plumewise.responses.response import Emulator, predict_all
from plumewise.site.aquifer import Aquifer
from plumewise.site.modflow.model import FIELD_SCORES
from plumewise.site.releases import WIDTH
from plumewise.site.samples import ERROR_PARAMETERS, LabResults, Sampling
from plumewise.site.sources import Sources

# The relative error that is allowed for before any run: with the model's own K, and with a field.
FIRST_ERRORS = 0.05, 0.7


@dataclass
class Corrector:
    sources: Sources
    aquifer: Aquifer
    sampling: Sampling
    results: LabResults
    run: Callable[[np.ndarray], np.ndarray]  # the samples at each of these points
    rng: np.random.Generator

    def corrected(
        self, inner: Emulator, baseline: np.ndarray, count: int
    ) -> tuple[Corrected, np.ndarray]:
        """In two rounds. Also returns the scores of the runs that it rests on, (run, mode)."""
        emulator = plain = self._uncorrected(inner, baseline)
        rounds = []
        for size in (count // 2, count - count // 2):
            problem = source_problem(
                self.sources, self.aquifer, emulator, self.sampling, self.results
            )
            points = self.rng.choice(rough_draws(problem, 1.0, self.rng), size, replace=False)
            rounds.append((self.sources.flat_releases(points), self.run(points)))
            # Modes need every run; a shift alone is best from the nearest.
            values, simulated = map(np.vstack, zip(*(rounds if len(plain.modes) else rounds[-1:])))
            emulator, scores = self._fitted(plain, values, simulated)
        return emulator, scores

    def _uncorrected(self, inner: Emulator, baseline: np.ndarray) -> Corrected:
        sources, knee = self.sources, knees(np.abs(self.results.concentration)[None])
        modes, spans = (
            len(FIELD_SCORES) * (FIELD_SCORES[0] in sources.priors),
            sources.spans()[sources.owners, :2],
        )
        release, axis = np.nonzero(np.ptp(spans, axis=2) * modes)
        return Corrected(
            inner=inner,
            baseline=baseline,
            knee=knee,
            shift=0 * knee,
            modes=np.zeros((modes, len(knee))),
            places=release * WIDTH + axis,
            moves=np.zeros((modes + 1, len(axis))),
            limits=spans[release, axis],
            moved=np.empty(sources.flat_width),
            after=np.array([len(ERROR_PARAMETERS) * sources.infer_error]),
            error=FIRST_ERRORS[bool(modes)] ** 2 * np.c_[np.ones_like(knee), knee**2] + inner.error,
            predicted=0 * knee,
        )

    def _fitted(
        self, plain: Corrected, values: np.ndarray, simulated: np.ndarray
    ) -> tuple[Corrected, np.ndarray]:
        knee, count, wanted = knees(simulated), len(simulated), len(plain.modes)
        seen, apparent = np.arcsinh(simulated / knee), values.copy()
        for row, target in zip(apparent, seen) if plain.places.size else ():
            row[plain.places] += self._apparent_move(plain, row, target, knee)
        moves = (apparent - values)[:, plain.places]
        made = np.arcsinh(predict_all(plain, apparent) / knee)
        misses, kept = seen - made, min(wanted, count // 3)
        # The first scores are the moves', and the others are the patterns that those leave.
        first = _patterns(moves, kept // 2)
        basis = np.c_[first, _patterns(misses - first @ (first.T @ misses), kept - first.shape[1])]
        scores = np.zeros((count, wanted))
        scores[:, : basis.shape[1]] = basis * np.sqrt(count - 1)
        modes, shift = scores.T @ misses / (count - 1), misses.mean(axis=0)
        fitted = knee * np.sinh(made + shift + scores @ modes)
        error = error_model(fitted, simulated, knee, not self.sources.infer_error)
        # The same runs made the fit and measure its error, which is larger on new ones.
        error *= (count + kept + 1) / (count - kept - 1)
        moves = np.vstack([scores.T @ moves / (count - 1), moves.mean(axis=0)])
        return plain._replace(knee=knee, shift=shift, modes=modes, moves=moves, error=error), scores

    def _apparent_move(
        self, plain: Corrected, values: np.ndarray, target: np.ndarray, knee: np.ndarray
    ) -> np.ndarray:
        """Of each coordinate, to where the uncorrected emulator best mimics one run."""
        release, axis = np.divmod(plain.places, WIDTH)
        which = np.unique(2 * self.sources.owners[release] + axis, return_inverse=True)[1]
        reach = np.ptp(plain.limits, axis=1)

        def misses(shares: np.ndarray) -> np.ndarray:
            moved = values.copy()
            moved[plain.places] += shares[which] * reach
            made = np.arcsinh(predict_all(plain, moved[None])[0] / knee)
            return np.r_[made - target, shares]  # The second part keeps idle moves small.

        best = least_squares(misses, np.zeros(which.max() + 1), x_scale=0.1).x
        here = values[plain.places]
        return np.clip(here + best[which] * reach, *plain.limits.T) - here


def _patterns(rows: np.ndarray, most: int) -> np.ndarray:
    """The leading principal components over the rows, as orthonormal columns."""
    left, sizes, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return left[:, sizes > 1e-9 * sizes.max(initial=0)][:, :most]
