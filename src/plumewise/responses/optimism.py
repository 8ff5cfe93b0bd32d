"""Taking off what chains gain from a surrogate's misses, which an inferred error does not carry.

With many samples, small misses add up to false peaks of the log-likelihood, and chains seek those
out. The peaks move with each training, but they are highest in the same places, as where a small
dispersivity makes fronts sharp. So the usual size of the miss is regressed on the surrogate's
inputs, and what it has over that in the middle of the runs is taken off.
"""

import numpy as np
from sklearn.linear_model import PoissonRegressor

from plumewise.responses.corrected import Correction
from plumewise.site.space import SiteSpace

LARGEST_MISS = 50  # of the log-likelihood. One wild run must not set the slopes.
RIDGE = 0.05  # on slopes by one sd of an input


def with_optimism(
    correction: Correction, space: SiteSpace, points: np.ndarray, misses: np.ndarray
) -> Correction:
    """`misses` are of the log-likelihood, at `points` that the surrogate had not learnt."""
    names = list(space.modelled)
    logged = np.array([space.priors[name].log for name in names])
    inputs = space.at(points)[:, space.places(*names)]
    inputs[:, logged] = np.log(inputs[:, logged])
    centres, spreads = inputs.mean(axis=0), inputs.std(axis=0) + 1e-300
    sizes = np.abs(misses).clip(1e-9, LARGEST_MISS)
    fitted = PoissonRegressor(alpha=RIDGE).fit((inputs - centres) / spreads, sizes)
    terms = np.c_[space.places(*names), logged, centres, fitted.coef_ / spreads]
    return correction._replace(optimism=np.exp([fitted.intercept_]), optimism_terms=terms)
