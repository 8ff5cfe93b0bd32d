"""Advancing DREAM's chains on several cores. The draws are the same on any number of them."""

import copy
from concurrent.futures import ThreadPoolExecutor
from threading import Semaphore

import numpy as np

from plumewise.samplers import dream
from plumewise.samplers.target import Target

TURNS = 4  # Chains take turns within a stretch, so that five of them fill two cores.


class SideBySide:
    def __init__(self, target: Target, chains: int, cores: int) -> None:
        # A target writes to its own arrays, so chains that run at once cannot share one.
        self._targets = [copy.deepcopy(target) if cores > 1 else target for _ in range(chains)]
        self._cores = cores

    def advance(
        self, state: dream.State, draws: np.ndarray, thin: int, rng: np.random.Generator
    ) -> None:
        seeds, free = rng.integers(2**63, size=len(self._targets)), Semaphore(self._cores)

        def one_chain(chain: int) -> np.ndarray:
            own = state._replace(
                position=state.position[chain : chain + 1],
                crossover=state.crossover.copy(),
                mixed=state.mixed.copy(),
            )
            own_rng, made = np.random.default_rng(seeds[chain]), draws[:, [chain]].copy()
            for part in np.array_split(made, TURNS):
                with free:
                    dream.advance(self._targets[chain], own, part, thin, own_rng)
            draws[:, chain] = made[:, 0]
            return np.r_[(own.crossover - state.crossover).ravel(), own.mixed - state.mixed]

        with ThreadPoolExecutor(len(seeds) if self._cores > 1 else 1) as pool:
            counted = np.sum([*pool.map(one_chain, range(len(seeds)))], axis=0)
        state.crossover[:] += counted[: state.crossover.size].reshape(state.crossover.shape)
        state.mixed[:] += counted[state.crossover.size :]
