import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from plumewise.geostatistics.likelihood import field_likelihood
from plumewise.geostatistics.neighbours import earlier_neighbours
from plumewise.geostatistics.simulation import FieldSimulator
from plumewise.inference.conductivity import field_problem
from plumewise.inference.infer import infer
from plumewise.inference.posterior import draws_of, has_converged
from plumewise.study.conductivity import Covariance, Measurements, RandomField
from plumewise.study.grid import Grid
from plumewise.study.parameters import Parameters
from plumewise.study.priors import Prior
from plumewise.study.schema.settings import SamplerSection

PLACES = np.random.default_rng(0).random((12, 2)) * [300, 200]
DATA = Measurements(PLACES, np.random.default_rng(1).normal(2, 0.8, 12))


def field(mean, variance, length, nugget=0.0, covariance=None):
    values = {"mean": mean, "variance": variance, "length": length, "nugget": nugget}
    return RandomField(
        covariance or Covariance(), Parameters({f"conductivity.{k}": v for k, v in values.items()})
    )


def exact_log_likelihood(mean, variance, length):
    covariance = variance * np.exp(-cdist(PLACES, PLACES) / length)
    return multivariate_normal(np.full(12, mean), covariance).logpdf(DATA.ln_k)


@given(st.floats(0, 4), st.floats(0.2, 3), st.floats(0.01, 300))
def test_the_tabulated_likelihood_is_the_multivariate_normal(mean, variance, length):
    likelihood = field_likelihood(field(2.0, 1.0, Prior(0, 300)), DATA)
    found = likelihood.log_density(np.array([mean, variance, length, 0])) - 6 * np.log(2 * np.pi)
    assert found == pytest.approx(exact_log_likelihood(mean, variance, length), abs=1e-3)


@pytest.mark.parametrize("sampler", ["metropolis", "dream", "emcee"])
def test_the_posterior_matches_quadrature(sampler):
    uncertain = field(Prior(0, 2.2, centre=2, sd=0.5), 0.6, Prior(5, 300, log=True))
    posterior = infer(
        field_problem(uncertain, DATA), SamplerSection(name=sampler), np.random.default_rng(0)
    )
    middles = (np.arange(50) + 0.5) / 50
    nodes = np.stack(np.meshgrid(2.2 * middles, 5 * 60**middles), -1).reshape(-1, 2)
    weights = np.exp(
        [exact_log_likelihood(m, 0.6, length) - 2 * (m - 2) ** 2 for m, length in nodes]
    )
    mean = np.average(nodes, 0, weights)
    sd = np.sqrt(np.average((nodes - mean) ** 2, 0, weights))
    draws = draws_of(posterior, uncertain.parameters.priors)
    assert has_converged(posterior)
    assert (np.abs(draws.mean(0) - mean) < 0.06 * sd).all()
    np.testing.assert_allclose(draws.std(0), sd, rtol=0.06)


@pytest.mark.parametrize("count", [0, 12])
def test_fields_have_the_covariance_of_simple_kriging(count):
    grid, rng = Grid(0, 0, 30, 20, 10, 10), np.random.default_rng(0)
    data, cells = Measurements(PLACES[:count], DATA.ln_k[:count]), grid.centres()
    simulator = FieldSimulator(grid, Covariance(), data, rng)
    draws = np.array([simulator.draw([1.5, 0.7, 80, 0], rng) for _ in range(1500)])

    def covariance(a, b):
        return 0.7 * np.exp(-cdist(a, b) / 80)

    weights = np.linalg.solve(
        covariance(data.places, data.places), covariance(data.places, cells)
    ).T
    residual = draws - 1.5 - weights @ (data.ln_k - 1.5)
    exact = covariance(cells, cells) - weights @ covariance(data.places, cells)
    assert np.sqrt((residual.mean(0) ** 2).mean() / exact.diagonal().mean()) < 0.06
    assert residual.mean(1).std() == pytest.approx(np.sqrt(exact.mean()), rel=0.07)
    assert np.abs(np.cov(residual.T) - exact).mean() < 0.03 * exact.diagonal().mean()


def test_fields_pass_through_data_at_cell_centres():
    grid, rng = Grid(0, 0, 12, 9, 10, 10), np.random.default_rng(0)
    data = Measurements(grid.centres()[[3, 50, 51]], np.array([1.0, 3.0, -2.0]))
    drawn = FieldSimulator(grid, Covariance(), data, rng).draw([2, 0.5, 60, 0], rng)
    np.testing.assert_allclose(drawn[[3, 50, 51]], data.ln_k, atol=1e-4)
    assert np.abs(drawn).max() < 8


@given(st.integers(0, 1000), st.integers(0, 10))
def test_neighbours_are_earlier_and_begin_with_the_nearest(seed, first):
    points = np.random.default_rng(seed).random((80, 2))
    for own, row in enumerate(earlier_neighbours(points, first, 24), first):
        assert row.max() < own
        if own:
            assert row[0] == cdist(points[own, None], points[:own]).argmin()
