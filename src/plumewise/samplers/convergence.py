"""Running any chains on until they converge."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from plumewise.samplers.diagnostics import LIMITS, converged, ess_of_chance, r_hat_and_ess

# Diagnostics of more values than this take seconds, so a thinned part is tried first.
MOST_VALUES_AT_ONCE = 1_000_000
THINNED_DRAWS = 10_000


class Verdict(NamedTuple):
    r_hat: np.ndarray
    ess: np.ndarray


def run_until_converged(
    rounds: Iterable[np.ndarray], switched: np.ndarray, limits: tuple[float, float] = LIMITS
) -> Verdict:
    """Take rounds of (chain, draw, parameter) until one converges, or until there are no more.

    `switched` is as a target's. `limits` are the most R-hat and the least effective sample size.
    """
    for draws in rounds:
        if draws.size > MOST_VALUES_AT_ONCE:
            # Thinning hardly lowers an effective size that is far below the number of draws.
            every = -(-draws.shape[0] * draws.shape[1] // THINNED_DRAWS)
            if _verdict(draws[:, ::every], switched).ess.min() < 0.7 * limits[1]:
                continue
        verdict = _verdict(draws, switched)
        if converged(*verdict, limits):
            return verdict
    return _verdict(draws, switched)


def _verdict(draws: np.ndarray, switched: np.ndarray) -> Verdict:
    """Judge what is reported of a block: the chance that it is on, and its values when it is.

    The values that it has while off give way to others that it had while on, taken at random.
    """
    shown, rng = draws.copy() if len(switched) else draws, np.random.default_rng(0)
    for first, last in switched:
        on, block = draws[..., last] > 0, shown[..., first : last + 1]
        if on.mean() > 0.01:
            block[~on] = rng.choice(block[on], (~on).sum())
    r_hat, ess = r_hat_and_ess(shown)
    for _, last in switched:
        ess[last] = min(ess[last], ess_of_chance(draws[..., last] > 0))
    return Verdict(r_hat, ess)
