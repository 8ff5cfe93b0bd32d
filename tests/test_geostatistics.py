from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from plumewise.fields.checks import leave_one_out
from plumewise.fields.likelihood import field_likelihood
from plumewise.fields.neighbours import earlier_neighbours
from plumewise.fields.simulation import FieldSimulator
from plumewise.inference.conductivity import field_problem
from plumewise.inference.infer import infer
from plumewise.inference.posterior import draws_of, has_converged
from plumewise.parameters.priors import Prior
from plumewise.parameters.space import ParameterSpace
from plumewise.samplers.settings import SamplerSettings
from plumewise.site.conductivity import Covariance, Measurements, RandomField, field_parameter
from plumewise.site.grid import Grid

PLACES = np.random.default_rng(0).random((12, 2)) * [300, 200]
DATA = Measurements(PLACES, np.random.default_rng(1).normal(2, 0.8, 12))


def field(mean, variance, length, nugget=0.0, covariance=None):
    values = {"mean": mean, "variance": variance, "length": length, "nugget": nugget}
    return RandomField(
        covariance or Covariance(),
        ParameterSpace({f"conductivity.{k}": field_parameter(k, v) for k, v in values.items()}),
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
        field_problem(uncertain, DATA), SamplerSettings(name=sampler), np.random.default_rng(0)
    )
    middles = (np.arange(50) + 0.5) / 50
    nodes = np.stack(np.meshgrid(2.2 * middles, 5 * 60**middles), -1).reshape(-1, 2)
    weights = np.exp(
        [exact_log_likelihood(m, 0.6, length) - 2 * (m - 2) ** 2 for m, length in nodes]
    )
    mean = np.average(nodes, 0, weights)
    sd = np.sqrt(np.average((nodes - mean) ** 2, 0, weights))
    draws = draws_of(posterior, uncertain.space.priors)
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


# Each at a distance in lengths.
CORRELATIONS = {
    "exponential": lambda h: np.exp(-h),
    "matern": lambda h: (1 + 1.5**0.5 * h) * np.exp(-(1.5**0.5) * h),
    "spherical": lambda h: np.where(h < 1, 1 - 1.5 * h + 0.5 * h**3, 0),
}


def stretched_covariance(name, a, b, variance, length):
    """Three times as long at 30 degrees as across that."""
    axes = np.array([[3**0.5 / 2, 0.5], [-1.5, 3 * 3**0.5 / 2]]).T
    return variance * CORRELATIONS[name](cdist(a @ axes, b @ axes) / length)


@pytest.mark.parametrize("name", CORRELATIONS)
def test_the_likelihood_with_a_nugget_an_error_and_anisotropy(name):
    uncertain = field(2.0, Prior(0.1, 3), Prior(10, 400), Prior(0, 1), Covariance(name, 1.5, 3, 30))
    likelihood = field_likelihood(uncertain, replace(DATA, error=0.2))
    for values in uncertain.space.at(uncertain.space.from_priors(np.random.default_rng(0), 20)):
        covariance = stretched_covariance(name, PLACES, PLACES, *values[1:3])
        exact = multivariate_normal([2] * 12, covariance + (values[3] + 0.04) * np.eye(12))
        found = likelihood.log_density(values) - 6 * np.log(2 * np.pi)
        assert found == pytest.approx(exact.logpdf(DATA.ln_k), abs=0.02)


@pytest.mark.parametrize("name", CORRELATIONS)
def test_noisy_data_condition_fields_as_kriging_says(name):
    grid, rng = Grid(0, 0, 20, 14, 15, 15, 10), np.random.default_rng(0)
    simulator = FieldSimulator(grid, Covariance(name, 1.5, 3, 30), replace(DATA, error=0.3), rng)
    draws = np.array([simulator.draw([1.5, 0.7, 120, 0.1], rng) for _ in range(1000)])
    across = stretched_covariance(name, PLACES, grid.centres(), 0.7, 120)
    between = stretched_covariance(name, PLACES, PLACES, 0.7, 120) + 0.19 * np.eye(12)
    weights = np.linalg.solve(between, across)
    variance = 0.8 - (weights * across).sum(axis=0)
    misses = draws.mean(axis=0) - 1.5 - (DATA.ln_k - 1.5) @ weights
    assert np.sqrt((misses**2).mean() / variance.mean()) < 0.1
    assert np.abs(draws.var(axis=0) / variance - 1).mean() < 0.07


def test_leaving_one_out_is_kriging_from_the_rest():
    mean, sd = leave_one_out(Covariance(), DATA, np.array([[2, 0.7, 80, 0.1]]))
    covariance = 0.7 * np.exp(-cdist(PLACES, PLACES) / 80) + 0.1 * np.eye(12)
    weights = np.linalg.solve(covariance[1:, 1:], covariance[0, 1:])
    assert mean[0] == pytest.approx(2 + weights @ (DATA.ln_k[1:] - 2))
    assert sd[0] ** 2 == pytest.approx(0.8 - weights @ covariance[0, 1:])


@given(st.integers(1, 30), st.integers(2, 30), st.integers(0, 12))
def test_cells_that_share_a_stencil_have_their_neighbours_alike(nx, ny, count):
    grid, data = Grid(0, 0, nx, ny, 10, 7, 20), Measurements(PLACES[:count], DATA.ln_k[:count])
    simulator = FieldSimulator(grid, Covariance(), data, np.random.default_rng(0))
    points, neighbours = simulator.points, simulator.neighbours
    offsets = (points[neighbours] - points[count:, None]) * (neighbours >= 0)[..., None]
    np.testing.assert_allclose(offsets[simulator.examples[simulator.stencil]], offsets, atol=1e-9)
