"""DREAM (Vrugt et al. 2009) with an archive and snooker moves (ter Braak & Vrugt 2008).

Jumps are differences of archived states. The archive and the crossover probabilities change
only in burn-in, so the kept steps are a plain Markov chain. Some proposals come from a Gaussian
fitted to the archive, or where the first round does not converge, from a mixture.
"""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import compiled
from plumewise.samplers import switches
from plumewise.samplers.mixture import empty_mixture, fit_gaussian, fit_mixture, propose
from plumewise.samplers.settings import SamplerSettings
from plumewise.samplers.target import STRETCHES, Target

STEPS, KEPT_SHARE = 50_000, 0.4
SNOOKER_SHARE = 0.1
UNIT_JUMP_SHARE = 0.1  # A whole difference carries a chain from one mode to another.
MIXTURE_SHARES = 0.3, 0.7  # Between these, it is the rate at which such proposals are accepted.
MOST_MIXTURE_SIZE = 24  # The archive is too small to fit a mixture in more parameters.
MOST_PAIRS = 3
# Some strides are shorter, by up to e to this power, so that a posterior's narrow parts mix too.
SHORTEST = 2.0
LEAST_CROSSOVER_CHANCE = 0.05


class State(NamedTuple):
    position: np.ndarray  # (chain, parameter)
    archive: np.ndarray  # Its first quarter keeps the starting states, and so every mode.
    spread: np.ndarray
    crossover: np.ndarray  # (rate, 4): the rate, its chance, its uses, its squared jumps
    mixture: np.ndarray
    mixed: np.ndarray  # the mixture's share of the proposals, its uses, its accepted ones
    tunings: np.ndarray  # one number


def start(populations: np.ndarray, settings: SamplerSettings) -> State:
    members = populations.reshape(-1, populations.shape[2])
    crossover = np.zeros((3, 4))
    crossover[:, 0], crossover[:, 1] = np.linspace(settings.crossover, 1, 3), (0.5, 0.25, 0.25)
    spread = members.std(axis=0) + 1e-100
    return State(
        populations[:, -1].copy(),
        np.tile(members, (4, 1)),
        spread,
        crossover,
        empty_mixture(len(spread)),
        np.array([MIXTURE_SHARES[0], 0, 0]),
        np.zeros(1),
    )


def tune(state: State, history: np.ndarray, rng: np.random.Generator) -> None:
    count = len(state.archive)
    renewed = rng.integers(count // 4, count, count // 8)
    chains, steps = (rng.integers(length, size=len(renewed)) for length in history.shape[:2])
    state.archive[renewed] = history[chains, steps]
    state.spread[:] = state.archive[count // 4 :].std(axis=0) + 1e-100
    state.tunings[0] += 1
    single = state.tunings[0] <= STRETCHES or len(state.spread) > MOST_MIXTURE_SIZE
    if single and state.tunings[0] > STRETCHES // 2:
        fit_gaussian(state.mixture, state.archive[count // 4 :])
    elif not single and state.tunings[0] % STRETCHES in (1, 12, 22):
        fit_mixture(state.mixture, state.archive, rng)
    state.mixed[:] = np.clip(state.mixed[2] / max(state.mixed[1], 1), *MIXTURE_SHARES), 0, 0
    _, _, uses, jumps = state.crossover.T
    if jumps.any():
        worth = jumps / np.maximum(uses, 1)
        chance = np.maximum(worth / worth.sum(), LEAST_CROSSOVER_CHANCE)
        state.crossover[:, 1] = chance / chance.sum()


@compiled
def advance(
    target: Target, state: State, draws: np.ndarray, thin: int, rng: np.random.Generator
) -> None:
    chains, size = state.position.shape
    archive, spread, crossover = state.archive, state.spread, state.crossover
    proposal, difference = np.empty(size), np.empty(size)
    for chain in range(chains):
        here = state.position[chain]
        density = target.log_density(here)
        for draw in range(len(draws)):
            for _ in range(thin):
                rate, correction = -1, 0.0
                by_block = len(target.switched) > 0 and rng.random() < switches.SHARE
                mixed = state.mixture[0, -1, 0] > 0 and rng.random() < state.mixed[0]
                mixed &= not by_block
                if by_block:
                    a, b = int(rng.random() * len(archive)), int(rng.random() * len(archive))
                    for i in range(size):
                        difference[i] = archive[a, i] - archive[b, i]
                    correction = switches.propose(
                        target.box, target.switched, here, difference, proposal, rng
                    )
                elif mixed:
                    state.mixed[1] += 1
                    correction = propose(state.mixture, here, proposal, rng)
                elif rng.random() < SNOOKER_SHARE:
                    correction = _snooker(here, archive, spread, proposal, rng)
                else:
                    chance = rng.random()
                    rate = int(chance > crossover[0, 1]) + int(chance > 1 - crossover[2, 1])
                    crossover[rate, 2] += 1
                    _parallel(here, archive, spread, crossover[rate, 0], proposal, rng)
                proposed = target.log_density(proposal)
                if -rng.standard_exponential() < proposed - density + correction:
                    density = proposed
                    state.mixed[2] += mixed
                    for i in range(size):
                        if rate >= 0:
                            crossover[rate, 3] += ((proposal[i] - here[i]) / spread[i]) ** 2
                        here[i] = proposal[i]
            for i in range(size):
                draws[draw, chain, i] = here[i]


@compiled
def _parallel(
    here: np.ndarray,
    archive: np.ndarray,
    spread: np.ndarray,
    rate: float,
    proposal: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Move a random subset of the parameters along a sum of archived differences."""
    size, unit = len(here), rng.random() < UNIT_JUMP_SHARE
    pairs = 1 if unit else 1 + int(rng.random() * MOST_PAIRS)
    for i in range(size):
        proposal[i] = 0.0
    for _ in range(pairs):
        a, b = int(rng.random() * len(archive)), int(rng.random() * len(archive))
        for i in range(size):
            proposal[i] += archive[a, i] - archive[b, i]
    always, moved = int(rng.random() * size), 0
    for i in range(size):
        if i == always or rate >= 1 or rng.random() < rate:
            proposal[i] += 1e-6 * spread[i] * (rng.random() - 0.5)
            moved += 1
        else:
            proposal[i] = 0.0
    shortening = np.exp(-SHORTEST * rng.random() ** 2)
    stride = 1.0 if unit else 2.38 / np.sqrt(2 * pairs * moved) * shortening
    for i in range(size):
        proposal[i] = here[i] + stride * proposal[i]


@compiled
def _snooker(
    here: np.ndarray,
    archive: np.ndarray,
    spread: np.ndarray,
    proposal: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """Move along the line to an archived state. Returns the log of the move's Jacobian."""
    count = len(archive)
    z, a, b = int(rng.random() * count), int(rng.random() * count), int(rng.random() * count)
    length, projection = 1e-300, 0.0
    for i in range(len(here)):
        length += ((here[i] - archive[z, i]) / spread[i]) ** 2
        projection += (here[i] - archive[z, i]) * (archive[a, i] - archive[b, i]) / spread[i] ** 2
    stretch = (1.2 + rng.random()) * projection / length
    for i in range(len(here)):
        proposal[i] = here[i] + stretch * (here[i] - archive[z, i])
    return (len(here) - 1) * np.log(abs(1 + stretch) + 1e-300)
