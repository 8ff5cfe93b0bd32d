"""Fitting a response's correction to engine runs."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from plumewise.responses.corrected import Corrected, Correction
from plumewise.responses.misses import Misses, knees, misses_of
from plumewise.responses.response import predict_all


class Fitted(NamedTuple):
    correction: Correction
    left: Misses  # what a new run would still miss by
    scores: np.ndarray  # of the runs, as (run, mode)


def fit_correction(plain: Corrected, values: np.ndarray, simulated: np.ndarray) -> Fitted:
    """Regress the misses of an uncorrected response on their own mean and main patterns."""
    own, count = plain.correction, len(simulated)
    knee, apparent = knees(simulated, own.samples), values.copy()
    for row, target in zip(apparent, simulated) if own.places.size else ():
        row[own.places] += _apparent_move(plain, row, target, knee)
    moves = (apparent - values)[:, own.places]
    misses = misses_of(predict_all(plain, apparent), simulated, knee).relative
    kept, shift = min(len(own.scores), count // 3), misses.mean(axis=0)
    # The first scores are the moves', and the others are the patterns that those leave.
    first = _patterns(moves, kept // 2)
    unexplained = _heads_as_large_as_samples(misses - first @ (first.T @ misses), own.samples)
    basis = np.c_[first, _patterns(unexplained, kept - first.shape[1])]
    scores = np.zeros((count, len(own.scores)))
    scores[:, : basis.shape[1]] = basis * np.sqrt(count - 1)
    modes = scores.T @ misses / (count - 1)
    moves = np.vstack([scores.T @ moves / (count - 1), moves.mean(axis=0)])
    # The same runs made the fit and measure its error, which is larger on new ones.
    on_new_runs = np.sqrt((count + kept + 1) / (count - kept - 1))
    return Fitted(
        own._replace(knee=knee, shift=shift, modes=modes, moves=moves),
        Misses(on_new_runs * (misses - shift - scores @ modes), knee),
        scores,
    )


def _apparent_move(
    plain: Corrected, values: np.ndarray, simulated: np.ndarray, knee: np.ndarray
) -> np.ndarray:
    """Find how far each coordinate must move for the response to mimic one run best."""
    own = plain.correction
    reach = np.ptp(own.limits, axis=1)

    def misses(shares: np.ndarray) -> np.ndarray:
        moved = values.copy()
        moved[own.places] += shares * reach
        missed = misses_of(predict_all(plain, moved[None])[0], simulated, knee).relative
        return np.r_[missed[: own.samples], shares]  # The second part keeps idle moves small.

    best = least_squares(misses, np.zeros(len(reach)), x_scale=0.1).x
    here = values[own.places]
    return np.clip(here + best * reach, *own.limits.T) - here


def _heads_as_large_as_samples(misses: np.ndarray, samples: int) -> np.ndarray:
    parts = np.split(misses - misses.mean(axis=0), [samples], axis=1)
    return np.hstack([part / (np.sqrt(np.mean(part**2)) or 1) for part in parts if part.size])


def _patterns(rows: np.ndarray, most: int) -> np.ndarray:
    """Give the leading principal components over the rows, as orthonormal columns."""
    left, sizes, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return left[:, sizes > 1e-9 * sizes.max(initial=0)][:, :most]
