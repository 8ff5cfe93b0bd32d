"""Random-walk Metropolis-Hastings whose proposal is tuned in burn-in (Haario et al. 2001)."""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import compiled
from plumewise.samplers.settings import SamplerSettings
from plumewise.samplers.target import Target

STEPS, KEPT_SHARE = 20_000, 0.8
BEST_ACCEPTANCE = 0.27


class State(NamedTuple):
    position: np.ndarray  # (chain, parameter)
    covariance: np.ndarray
    stride: np.ndarray  # one number
    accepted: np.ndarray  # one number: the share in the last stretch


def start(populations: np.ndarray, settings: SamplerSettings) -> State:
    size = populations.shape[2]
    stride = np.array([2.38 / np.sqrt(size)])
    return State(populations[:, -1].copy(), _within(populations), stride, np.zeros(1))


def advance(
    target: Target, state: State, draws: np.ndarray, thin: int, rng: np.random.Generator
) -> None:
    spread = np.sqrt(state.covariance.diagonal())
    correlation = state.covariance / np.outer(spread, spread) + 1e-10 * np.eye(len(spread))
    root = state.stride * spread[:, None] * np.linalg.cholesky(correlation)
    state.accepted[0] = _walk(target, state.position, root, draws, thin, rng)


def tune(state: State, history: np.ndarray, rng: np.random.Generator) -> None:
    state.covariance[:] = 0.3 * state.covariance + 0.7 * _within(history)
    state.stride[0] *= np.exp(state.accepted[0] - BEST_ACCEPTANCE)


def _within(points: np.ndarray) -> np.ndarray:
    centred = (points - points.mean(axis=1, keepdims=True)).reshape(-1, points.shape[2])
    return centred.T @ centred / len(centred) + 1e-300 * np.eye(points.shape[2])


@compiled
def _walk(
    target: Target,
    position: np.ndarray,
    root: np.ndarray,
    draws: np.ndarray,
    thin: int,
    rng: np.random.Generator,
) -> float:
    chains, size = position.shape
    noise, proposal, accepted = np.empty(size), np.empty(size), 0
    for chain in range(chains):
        here = position[chain]
        density = target.log_density(here)
        for draw in range(len(draws)):
            for _ in range(thin):
                for i in range(size):
                    noise[i], proposal[i] = rng.standard_normal(), here[i]
                    for j in range(i + 1):
                        proposal[i] += root[i, j] * noise[j]
                proposed = target.log_density(proposal)
                if -rng.standard_exponential() < proposed - density:
                    density, accepted = proposed, accepted + 1
                    for i in range(size):
                        here[i] = proposal[i]
            for i in range(size):
                draws[draw, chain, i] = here[i]
    return accepted / (chains * len(draws) * thin)
