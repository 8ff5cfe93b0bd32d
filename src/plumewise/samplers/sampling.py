"""Running any sampler in rounds until it converges.

A round tunes and then keeps. One that has not converged is followed by one twice as long and
thinned twice as much, so memory does not grow. Its chains are already warm, so it tunes for less,
and its first third is what the round before it added.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from plumewise.progress import Progress, logger
from plumewise.samplers import dream, metropolis, walkers
from plumewise.samplers.checkpoint import Checkpoint
from plumewise.samplers.convergence import run_until_converged
from plumewise.samplers.settings import SamplerSettings
from plumewise.samplers.side_by_side import SideBySide
from plumewise.samplers.target import STRETCHES, Target

# Each is a module with STEPS, KEPT_SHARE, State, start, advance and tune.
SAMPLERS: dict[str, Any] = {"metropolis": metropolis, "dream": dream, "emcee": walkers}
TUNING_SHORTER = 8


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
    settings: SamplerSettings,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
    aligned: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> Chains:
    """`populations` gives the draws to start from, as (chain, member, parameter)."""
    sampler = SAMPLERS[str(settings.name)]
    length = settings.steps or sampler.STEPS
    burn_in = length - (settings.kept or round(length * sampler.KEPT_SHARE))
    carried = (length - burn_in) // 3
    advance: Callable = partial(sampler.advance, target)
    if sampler is dream:
        advance = SideBySide(target, settings.chains, settings.cores).advance

    def stretches(thin: int) -> Iterator[tuple[int, int]]:
        for ends in (0, burn_in), (burn_in + carried * (thin > 1), length):
            yield from itertools.pairwise(np.unique(np.linspace(*ends, STRETCHES + 1).astype(int)))

    def thinning(thin: int, draw: int) -> int:
        return thin if draw >= burn_in else max(thin // TUNING_SHORTER, 1)

    def steps(thin: int, draws: int) -> int:
        """Count the steps of all rounds, up to this many draws of the round with this thinning."""
        tuned = min(draws, burn_in)
        earlier = steps(thin // 2, length) if thin > 1 else 0
        return (
            earlier
            + tuned * thinning(thin, 0)
            + max(draws - tuned - carried * (thin > 1), 0) * thin
        )

    if checkpoint and (saved := checkpoint.restore(rng)):
        state = sampler.State(*(saved[name] for name in sampler.State._fields))
        draws, thin, done = saved["draws"], int(saved["thin"]), int(saved["done"])
        logger.info("Resuming at step %s.", f"{steps(thin, done):,}")
    else:
        state, thin, done = sampler.start(populations(), settings), 1, 0
        draws = np.zeros((length, *state.position.shape))
    points, progress = draws.transpose(1, 0, 2), Progress("chain steps")

    def rounds() -> Iterator[np.ndarray]:
        nonlocal thin, done
        while True:
            for begin, end in (each for each in stretches(thin) if each[0] >= done):
                advance(state, draws[begin:end], thinning(thin, begin), rng)
                if end <= burn_in:  # The last round shows more than this short tuning does.
                    seen = slice(burn_in, None) if thin > 1 else slice(end // 2, end)
                    sampler.tune(state, points[:, seen], rng)
                if checkpoint:
                    place = {"draws": draws, "thin": thin, "done": end}
                    checkpoint.save_if_due(state._asdict() | place, rng)
                progress.update(steps(thin, end), steps(thin, length))
            points[:] = aligned(points)
            state.position[:] = draws[-1]
            yield points[:, burn_in:]
            if steps(2 * thin, length) > settings.max_steps:
                return
            draws[burn_in : burn_in + carried] = draws[length - 2 * carried + 1 :: 2]
            thin, done = 2 * thin, 0

    verdict = run_until_converged(rounds(), target.switched)
    return Chains(points, burn_in, thin, steps(thin, length), *verdict)
