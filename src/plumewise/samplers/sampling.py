"""Running any sampler in rounds until it converges.

A round tunes and then keeps. One that has not converged is followed by one twice as long and
thinned twice as much, so memory does not grow.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from plumewise.progress import Progress, logger
from plumewise.samplers import dream, metropolis, walkers
from plumewise.samplers.checkpoint import Checkpoint
from plumewise.samplers.diagnostics import converged, r_hat_and_ess
from plumewise.samplers.target import STRETCHES, Target
from plumewise.study.schema.settings import SamplerSection

# Each is a module with STEPS, KEPT_SHARE, State, start, advance and tune.
SAMPLERS: dict[str, Any] = {"metropolis": metropolis, "dream": dream, "emcee": walkers}


class Chains(NamedTuple):
    points: np.ndarray  # (chain, draw, parameter) of the last round, burn-in included
    burn_in: int
    thin: int
    steps: int  # of all rounds
    r_hat: np.ndarray
    ess: np.ndarray

    @property
    def kept(self) -> np.ndarray:
        return self.points[:, self.burn_in :]


def run_chains(
    target: Target,
    populations: Callable[[], np.ndarray],
    settings: SamplerSection,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
    aligned: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> Chains:
    """`populations` gives the draws to start from, as (chain, member, parameter)."""
    sampler = SAMPLERS[str(settings.name)]
    length = settings.steps or sampler.STEPS
    burn_in = length - (settings.kept or round(length * sampler.KEPT_SHARE))
    edges = np.unique(np.linspace([0, burn_in], [burn_in, length], STRETCHES + 1).astype(int))
    if checkpoint and (saved := checkpoint.restore(rng)):
        state = sampler.State(*(saved[name] for name in sampler.State._fields))
        draws, thin, done = saved["draws"], int(saved["thin"]), int(saved["done"])
        logger.info("Resuming at step %s.", f"{length * (thin - 1) + done * thin:,}")
    else:
        state, thin, done = sampler.start(populations(), settings), 1, 0
        draws = np.zeros((length, *state.position.shape))
    points, progress = draws.transpose(1, 0, 2), Progress("chain steps")
    while True:
        for begin, end in itertools.pairwise(edges[edges >= done]):
            sampler.advance(target, state, draws[begin:end], thin, rng)
            if end <= burn_in:
                sampler.tune(state, points[:, end // 2 : end], rng)
            if checkpoint:
                place = {"draws": draws, "thin": thin, "done": end}
                checkpoint.save_if_due(state._asdict() | place, rng)
            progress.update(length * (thin - 1) + end * thin, length * (2 * thin - 1))
        points[:] = aligned(points)
        r_hat, ess = r_hat_and_ess(points[:, burn_in:])
        if converged(r_hat, ess) or length * (4 * thin - 1) > settings.max_steps:
            return Chains(points, burn_in, thin, length * (2 * thin - 1), r_hat, ess)
        thin, done = 2 * thin, 0
