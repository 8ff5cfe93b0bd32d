from typing import NamedTuple

import numpy as np
import pytest

from plumewise.compiled import method
from plumewise.inference.infer import Problem, infer
from plumewise.inference.posterior import draws_of, has_converged
from plumewise.parameters.priors import Prior
from plumewise.parameters.space import Block, Parameter, ParameterSpace
from plumewise.samplers import diagnostics
from plumewise.samplers.settings import SamplerSettings

SAMPLERS = ["metropolis", "dream", "emcee"]
WIDE = Prior(-50, 50)


class Mixture(NamedTuple):
    weights: np.ndarray
    means: np.ndarray
    precision: np.ndarray

    @method
    def log_density(self, values):
        total = -np.inf
        for mode in range(len(self.weights)):
            squares = 0.0
            for i in range(len(values)):
                for j in range(len(values)):
                    product = (values[i] - self.means[mode, i]) * (values[j] - self.means[mode, j])
                    squares += product * self.precision[i, j]
            total = np.logaddexp(total, np.log(self.weights[mode]) - squares / 2)
        return total


def space_of(prior, count):
    return ParameterSpace({f"p{i}": Parameter(prior, Block.SOURCES) for i in range(count)})


def mixture(weights, means, covariance, temper=True, prior=WIDE):
    parameters = space_of(prior, len(covariance))
    density = Mixture(np.array(weights, float), np.array(means, float), np.linalg.inv(covariance))
    return Problem(parameters, density, parameters.from_priors, "dream", temper)


def sample(weights, means, covariance, temper=True, **settings):
    problem = mixture(weights, means, covariance, temper)
    posterior = infer(problem, SamplerSettings(**settings), np.random.default_rng(0))
    return posterior, draws_of(posterior, problem.space.priors)


@pytest.mark.parametrize("temper", [False, True])
@pytest.mark.parametrize("name", SAMPLERS)
def test_recovers_a_narrow_correlated_gaussian(name, temper):
    sd, mean = np.array([0.01, 1, 5]), [3, -10, 0]
    covariance = np.outer(sd, sd) * [[1, 0.95, 0], [0.95, 1, 0], [0, 0, 1]]
    posterior, draws = sample([1], [mean], covariance, temper, name=name)
    assert has_converged(posterior)
    assert (np.abs(draws.mean(0) - mean) < 0.08 * sd).all()
    np.testing.assert_allclose((np.cov(draws.T) - covariance) / np.outer(sd, sd), 0, atol=0.08)


def test_dream_weighs_distant_modes_correctly():
    posterior, draws = sample([0.25, 0.75], [[-20, 5], [20, -5]], np.eye(2) / 4, name="dream")
    assert has_converged(posterior)
    assert (draws[:, 0] < 0).mean() == pytest.approx(0.25, abs=0.03)


def test_short_chains_run_on_until_they_converge():
    posterior, _ = sample([1], [[0, 0]], np.eye(2), name="metropolis", steps=1000)
    assert has_converged(posterior)
    assert posterior["diagnostics"].steps > 1000


def test_chains_stop_at_the_cap_and_say_so():
    posterior, _ = sample([1], [[0, 0]], np.eye(2), name="dream", steps=200, max_steps=700)
    assert not has_converged(posterior)
    assert posterior["diagnostics"].steps == 200 + (120 + 2 * 54)


def test_diagnostics_against_an_autoregression():
    noise = np.random.default_rng(0).normal(size=(4, 20_000, 1))
    for step in range(1, noise.shape[1]):
        noise[:, step] += 0.8 * noise[:, step - 1]
    r_hat, ess = diagnostics.r_hat_and_ess(noise)
    assert ess[0] == pytest.approx(80_000 * 0.2 / 1.8, rel=0.15)
    assert diagnostics.converged(r_hat, ess)
    noise[0] += 1
    assert not diagnostics.converged(*diagnostics.r_hat_and_ess(noise))


def test_gelman_rubin_by_hand():
    draws = np.array([[0, 2], [4, 6]], float)[..., None]
    assert diagnostics.gelman_rubin(draws)[0] == pytest.approx(np.sqrt(1 / 2 + 3 / 2 * 8 / 2))
