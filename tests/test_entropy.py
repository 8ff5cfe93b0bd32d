import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import truncnorm

from plumewise.experiments.entropy import density_of, fitted_density, relative_entropy
from plumewise.parameters.priors import Prior
from tests.test_samplers import mixture

FLAT = np.array([[1e12]])


def gaussian(mean, covariance):
    rng, problem = (
        np.random.default_rng(0),
        mixture([1], [mean], covariance, prior=Prior(-200, 200)),
    )
    return density_of(problem, rng.multivariate_normal(mean, covariance, 40_000), rng)


def prior_alone(prior):
    rng, problem = np.random.default_rng(0), mixture([1], [[0]], FLAT, prior=prior)
    return density_of(problem, problem.draw_prior(rng, 40_000), rng)


def closed_form(mean, covariance, other_mean, other):
    shift, inverse = np.subtract(mean, other_mean), np.linalg.inv(other)
    volume = np.log(np.linalg.det(other) / np.linalg.det(covariance))
    return (np.trace(inverse @ covariance) + shift @ inverse @ shift - len(shift) + volume) / 2


@pytest.mark.parametrize(("shift", "sd"), [(0, 10), (5, 1), (5, 10), (0, 0.1), (0.5, 1.2), (0, 1)])
def test_gaussians(shift, sd):
    p, q = ([shift], np.array([[sd**2]])), ([0], np.eye(1))
    found = relative_entropy(gaussian(*p), gaussian(*q))
    exact = closed_form(*p, *q)
    assert found == pytest.approx({"p0": exact, "joint": exact}, rel=0.04, abs=0.01)


def test_the_joint_value_sees_a_correlation_that_marginals_miss():
    p, q = ([0, 0], np.eye(2)), ([0, 0], np.array([[1, 0.99], [0.99, 1]]))
    found = relative_entropy(gaussian(*p), gaussian(*q))
    assert found == pytest.approx(
        {"p0": 0, "p1": 0, "joint": closed_form(*p, *q)}, rel=0.04, abs=0.01
    )


def test_a_narrower_support_is_finite_one_way_and_infinite_the_other():
    narrow, wide = prior_alone(Prior(1, 2)), prior_alone(Prior(0, 4))
    assert relative_entropy(narrow, wide) == pytest.approx(
        {"p0": np.log(4), "joint": np.log(4)}, abs=0.02
    )
    assert relative_entropy(wide, narrow) == {"p0": np.inf, "joint": np.inf}


def test_a_normal_at_its_bound_against_a_log_uniform():
    density = truncnorm(-4.5, 0, 10, 2).pdf
    exact = quad(lambda x: density(x) * np.log(density(x) * x * np.log(10)), 1, 10)[0]
    p, q = prior_alone(Prior(1, 10, centre=10, sd=2)), prior_alone(Prior(1, 10, log=True))
    assert relative_entropy(p, q) == pytest.approx({"p0": exact, "joint": exact}, abs=0.02)


def test_unbounded_normal_priors_share_their_support():
    p, q = prior_alone(Prior(-5, 7, centre=1, sd=1)), prior_alone(Prior(-6, 6, centre=0, sd=1))
    assert relative_entropy(p, q) == pytest.approx({"p0": 0.5, "joint": 0.5}, abs=0.03)


def test_fitted_normals_give_the_closed_form_without_a_log_density():
    rng, priors = np.random.default_rng(0), dict.fromkeys(("a", "b"), Prior(-200, 200))
    p, q = ([1, 0], np.eye(2)), ([0, 0], np.array([[2, 0.9], [0.9, 1]]))
    fitted = [fitted_density(priors, rng.multivariate_normal(*each, 20_000)) for each in (p, q)]
    assert relative_entropy(*fitted)["joint"] == pytest.approx(closed_form(*p, *q), rel=0.06)
