"""An inferred error, and priors on the aquifer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import t as student

from plumewise.densities import log_density
from plumewise.inference.sample_errors import sample_errors
from plumewise.site.samples import LabResults, Sampling
from tests.analytic import wilson_miller
from tests.studies import plumewise, write
from validation.unknown_error import trial


def density(observed, non_detect, simulated, unknown, over_range=False):
    count = len(observed)
    sampling = Sampling(
        ("A",), np.zeros((1, 2)), np.zeros(count, int), np.arange(count, dtype=float)
    )
    results = LabResults(np.array(observed), np.array(non_detect), 0.0, 0.0, over_range=over_range)
    errors = sample_errors(sampling, results)
    errors.unknown[:] = unknown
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


@pytest.mark.parametrize("count", [5, 50])
def test_intervals_hold_on_sites_with_omitted_heterogeneity(count):
    """A small form of `python -m validation.unknown_error`."""
    found = pd.concat(trial(seed, 0.5, 40, 6, count) for seed in range(5))
    assert found.held.mean() >= 0.8
    assert found.width.mean() < 0.7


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
    settings = {"emulator": {"training": 60, "testing": 20}, "sampler": {"steps": 8000}}
    write(
        tmp_path,
        priors,
        settings,
        {"observations": observed, "aquifer.background": 2, "forecast": None},
    )
    plumewise(tmp_path, "run", "study.yaml", "--until", "summary")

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
