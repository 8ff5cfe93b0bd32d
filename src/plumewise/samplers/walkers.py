"""emcee's ensemble sampler, with differential-evolution and stretch moves."""

from typing import NamedTuple

import numpy as np

from plumewise.densities import log_densities
from plumewise.samplers.settings import SamplerSettings
from plumewise.samplers.target import Target

STEPS, KEPT_SHARE = 6000, 0.6
LEAST_WALKERS, WALKERS_PER_PARAMETER = 32, 4


class State(NamedTuple):
    position: np.ndarray  # (walker, parameter)


def start(populations: np.ndarray, settings: SamplerSettings) -> State:
    size = populations.shape[2]
    members = populations.reshape(-1, size)
    count = max(LEAST_WALKERS, WALKERS_PER_PARAMETER * size, settings.chains)
    return State(members[np.linspace(0, len(members) - 1, count).astype(int)])


def advance(
    target: Target, state: State, draws: np.ndarray, thin: int, rng: np.random.Generator
) -> None:
    import emcee  # The other samplers are spared its import.

    sampler = emcee.EnsembleSampler(
        *state.position.shape,
        lambda points: log_densities(target, np.ascontiguousarray(points)),
        moves=[(emcee.moves.DEMove(), 0.8), (emcee.moves.StretchMove(), 0.2)],
        vectorize=True,
    )
    stream = np.random.RandomState(rng.integers(2**32)).get_state()
    begin = emcee.State(state.position, random_state=stream)
    sampler.run_mcmc(begin, len(draws), thin_by=thin, skip_initial_state_check=True)
    draws[:] = sampler.get_chain()
    state.position[:] = draws[-1]


def tune(state: State, history: np.ndarray, rng: np.random.Generator) -> None:
    """The ensemble's own spread sets its moves."""
