"""An inferred error, and priors on the aquifer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import multivariate_normal
from scipy.stats import t as student

from plumewise.densities import log_density
from plumewise.inference.errors.density import sample_errors, slopes
from plumewise.responses.misses import CarriedError, no_error
from plumewise.site.samples import LabResults, Sampling
from tests.analytic import wilson_miller
from tests.studies import plumewise, write
from validation.sites import Kind
from validation.unknown_error import trial


def density(observed, non_detect, simulated, unknown, over_range=False):
    count = len(observed)
    sampling = Sampling(
        ("A",), np.zeros((1, 2)), np.zeros(count, int), np.arange(count, dtype=float)
    )
    results = LabResults(np.array(observed), np.array(non_detect), 0.0, 0.0, over_range=over_range)
    errors = sample_errors(sampling, results, no_error(count), 1.0)
    errors.sizes[:] = np.insert(unknown, 2, 1 / 3)
    # The constant of Student's density is left out for each detection.
    return (
        np.exp(log_density(errors, np.array(simulated))) * (3 / 8) ** (results.censoring == 0).sum()
    )


@given(st.floats(0.01, 1e4), st.floats(0, 1e4), st.floats(0.05, 1), st.floats(0.05, 2))
def test_one_sample_follows_students_t(seen, made, own, shared):
    error = student(4, np.arcsinh(made / 3), np.hypot(own, shared))
    detected, below = (density([seen], [flag], [made], [own, shared, 3]) for flag in (False, True))
    assert detected == pytest.approx(error.pdf(np.arcsinh(seen / 3)) / np.hypot(seen, 3))
    assert below == pytest.approx(error.cdf(np.arcsinh(seen / 3)))
    above = density([seen], [False], [made], [own, shared, 3], over_range=True)
    assert above == pytest.approx(error.sf(np.arcsinh(seen / 3)))


def test_a_second_sample_has_a_density_that_leans_to_the_first():
    def given_first(scaled):
        pair = density([30.0, np.sinh(scaled)], [False, False], [10.0, 10.0], [0.1, 0.8, 1])
        return pair * np.cosh(scaled) / density([30.0], [False], [10.0], [0.1, 0.8, 1])

    assert quad(given_first, -12, 18)[0] == pytest.approx(1, abs=1e-3)
    assert given_first(np.arcsinh(20)) > 2 * given_first(np.arcsinh(5))


def test_a_stated_error_with_carried_patterns_is_a_multivariate_normal():
    rng = np.random.default_rng(0)
    sampling = Sampling(("A",), np.zeros((1, 2)), np.zeros(9, int), np.arange(9.0))
    seen, made, patterns = rng.uniform(5, 9, 9), rng.uniform(5, 9, 9), rng.normal(size=(3, 9))
    carried = CarriedError(patterns, np.full(9, 0.1))
    errors = sample_errors(sampling, LabResults(seen, seen < 0, 0.1, 0.3), carried, np.inf)
    covariance = patterns.T @ patterns + np.diag((0.1 * made) ** 2 + 0.3**2 + 0.1)
    exact = multivariate_normal(made, covariance).logpdf(seen) + 9 * np.log(2 * np.pi) / 2
    assert log_density(errors, made) == pytest.approx(exact)


def test_ranges_hold_and_narrow_on_sites_with_omitted_heterogeneity():
    """A small form of `python -m validation.unknown_error`. The priors have a width of 1."""
    found = pd.concat(trial(seed, Kind(0.5, 40, 8)) for seed in range(8))
    assert found.held.mean() >= 0.8
    assert found.width.mean() < 0.55


def test_more_wells_narrow_the_answer_in_a_uniform_aquifer():
    few, many = (pd.concat(trial(seed, Kind(0, 40, n)) for seed in range(2)) for n in (9, 34))
    assert many.held.mean() >= 0.8
    assert many.width.mean() < 0.7 * few.width.mean() < 0.1


def test_priors_on_the_aquifer_give_the_analytical_posterior(tmp_path):
    wells = [(x, y, t) for x, y in ((90, 62), (125, 72), (150, 55)) for t in (200, 400, 800)]

    def plume(k, decay):
        site = {"velocity": k / 60, "dispersivity": (10, 2), "water": 3, "decay": decay}
        return [wilson_miller(x - 52.5, y - 62.5, t, rate=1000, **site) for x, y, t in wells]

    seen = np.array(plume(17, 0.001)) * np.random.default_rng(0).normal(1, 0.1, len(wells))
    lines = [f"{x},{x},{y},{t},{c + 2}" for (x, y, t), c in zip(wells, seen)]
    (tmp_path / "samples.csv").write_text("\n".join(["well,x,y,time,conc", *lines]))
    priors = {
        "aquifer.conductivity": {"loguniform": [1, 100]},
        "aquifer.decay": {"uniform": [0, 0.01]},
    }
    observed = {"table": "samples.csv", "error": {"relative": 0.1, "absolute": 0.3}}
    settings = {"sampler": {"steps": 8000}}
    write(
        tmp_path,
        priors,
        settings,
        {"observations": observed, "aquifer.background": 2, "forecast": None},
    )
    plumewise(tmp_path, "run", "study.yaml", "--until", "table")

    nodes = np.stack(np.meshgrid(np.geomspace(11, 26, 30), np.linspace(0, 0.003, 24)), -1).reshape(
        -1, 2
    )
    made = np.array([plume(*node) for node in nodes])
    sd = np.hypot(0.1 * (made + 2), 0.3)
    weights = np.exp((-(((seen - made) / sd) ** 2) / 2 - np.log(sd)).sum(axis=1))
    mean = np.average(nodes, 0, weights)
    exact_sd = np.sqrt(np.average((nodes - mean) ** 2, 0, weights))
    summary = pd.read_csv(tmp_path / "results/plain/summary.csv")
    assert (np.abs(summary["mean"] - mean) < 0.5 * exact_sd).all()
    assert summary.sd.values == pytest.approx(exact_sd, rel=0.2)


@given(st.integers(0, 1000), st.sampled_from([0.0, 0.2]))
def test_the_slopes_are_those_of_the_whole_density(seed, stated):
    rng = np.random.default_rng(seed)
    sampling = Sampling(
        tuple("ABCD"), rng.random((4, 2)), np.arange(4).repeat(3), np.tile([1.0, 2, 4], 4)
    )
    seen, made = rng.lognormal(1, 1, (2, 12))
    results = LabResults(seen, (rng.random(12) < 0.3) & (not stated), stated, stated)
    errors = sample_errors(sampling, results, CarriedError(rng.normal(size=(2, 12)), 0 * seen), 3)
    errors.sizes[:] = [0.2, 0.5, 0.4, 0.3][: len(errors.sizes)]
    steps = 1e-6 * np.eye(12)
    exact = [(log_density(errors, made + h) - log_density(errors, made - h)) / 2e-6 for h in steps]
    assert slopes(errors, made, steps.diagonal().copy()) == pytest.approx(exact, rel=2e-3, abs=2e-3)
