import functools
from dataclasses import replace

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from plumewise.densities import log_density
from plumewise.engines.simulator import Simulator
from plumewise.inference.infer import infer
from plumewise.inference.inversion import with_fit
from plumewise.inference.posterior import has_converged
from plumewise.responses.response import predict_all
from plumewise.responses.table import table_response
from plumewise.samplers.settings import SamplerSettings
from plumewise.site.samples import LabResults
from plumewise.study.load import load_study
from tests.studies import CASES, inversion_of, study, table_of, table_problem, with_active
from tests.test_builtin_engine import rough_k

ANYWHERE = {"x": {"uniform": [0, 100]}, "y": {"uniform": [0, 125]}}
TWO_SOURCES = {
    "sources": [
        {"name": "a", **ANYWHERE, "start": {"uniform": [0, 300]}, "end": {"uniform": [100, 500]}}
        | {"mass_rate": {"loguniform": [10, 1000]}},
        {"name": "b", "x": 40, "y": 40, "water_rate": 1, "concentration": {"uniform": [0, 10]}},
    ],
    "synthetic": {
        "truth": {"a.x": 20, "a.y": 20, "a.start": 0, "a.end": 200, "a.mass_rate": 50}
        | {"b.concentration": 5},
        "wells": {"A": [90, 60], "B": [121, 77], "C": [204, 124], "D": [30, 31]},
        "times": [50, 300, 310, 900],
        "noise_levels": [0.1],
    },
    "aquifer.decay": 0.001,
}


@functools.cache
def awkward_site(refine):
    s = study(TWO_SOURCES, {"aquifer.grid.refine": refine})
    x, y = s.aquifer.grid.centres().T
    s = replace(s, aquifer=with_active(s.aquifer, np.hypot(x - 60, y - 90) > 15))
    return s, rough_k(s, 1, 0), table_of(s, rough_k(s, 1, 0))


@given(st.integers(0, 10_000), st.sampled_from([1, 2]))
def test_tables_match_forward_runs(seed, refine):
    s, k, table = awkward_site(refine)
    draw = s.space.draw(s.aquifer, np.random.default_rng(seed), 1)
    forward = Simulator(s.aquifer).samples(k, s.space.releases(draw[0]), s.sampling)
    tabulated = predict_all(table_response(table, s.space), s.space.at(draw))[0]
    np.testing.assert_allclose(tabulated, forward, atol=1e-3 * forward.max())


@given(st.integers(0, 10_000))
def test_one_table_serves_every_porosity_retardation_decay_and_uniform_k(seed):
    s, table = rescaled_site()
    draw = s.space.draw(s.aquifer, np.random.default_rng(seed), 1)[0]
    simulator, k = Simulator(s.aquifer).at(s.k, s.space.named(draw))
    forward = simulator.samples(k, s.space.releases(draw), s.sampling)
    tabulated = predict_all(table_response(table, s.space), s.space.at(draw[None]))[0]
    np.testing.assert_allclose(tabulated, forward, atol=2e-3 * forward.max())


@functools.cache
def rescaled_site():
    priors = {
        "porosity": [0.1, 0.4],
        "retardation": [1, 3],
        "decay": [0, 0.02],
        "conductivity": [5, 80],
    }
    changes = {f"aquifer.{key}": {"uniform": ends} for key, ends in priors.items()}
    s = study(
        changes,
        {"sources": TWO_SOURCES["sources"][:1], "aquifer.grid.refine": 1, "forecast.times": [900]},
    )
    s = replace(s, sampling=awkward_site(1)[0].sampling)
    assert s.plan.emulator == "table"
    return s, table_of(s)


def test_the_likelihood_is_gaussian_with_censoring():
    s, _, table = awkward_site(1)
    rng = np.random.default_rng(0)
    over_range = np.arange(16) % 6 == 1
    results = LabResults(
        rng.random(16) * 5, np.arange(16) % 3 == 0, 0.2, 0.3, over_range=over_range
    )
    likelihood = table_problem(s, results, table).likelihood
    values = s.space.at(s.space.draw(s.aquifer, rng, 10))
    for row, simulated in zip(values, predict_all(table_response(table, s.space), values)):
        error = norm(simulated, np.hypot(0.2 * simulated, 0.3))
        detected = error.logpdf(results.concentration) + np.log(2 * np.pi) / 2
        censored = [error.logcdf(results.concentration), error.logsf(results.concentration)]
        exact = np.select([results.non_detect, over_range], censored, detected).sum()
        assert log_density(likelihood, row) == pytest.approx(exact)
    assert log_density(likelihood, s.space.at(np.array([60, 90, 0, 200, 50, 5]))) == -np.inf
    assert log_density(likelihood, s.space.at(np.array([20, 20, 250, 200, 50, 5]))) == -np.inf


def identify(s, results, sampler=None, stand_in=None, **settings):
    rng = np.random.default_rng(0)
    problem = inversion_of(s, results).problem(stand_in) if stand_in else table_problem(s, results)
    return with_fit(
        infer(problem, SamplerSettings(name=sampler, **settings), rng), problem, s.sampling, rng
    )


@pytest.mark.parametrize("sampler", ["dream", "metropolis", "emcee"])
@pytest.mark.parametrize("case", ["point-source", "non-detects"])
def test_matches_the_posterior_of_the_analytical_plume(case, sampler):
    s = load_study(CASES / case / "study.yaml")
    expected = yaml.safe_load((CASES / case / "expected.yaml").read_text())["posterior"]
    posterior = identify(s, s.results, sampler)
    assert has_converged(posterior)
    assert posterior["fit"].p_value > 0.05
    for name, exact in expected["parameters"].items():
        draws = posterior["posterior"][name].values
        assert abs(draws.mean() - exact["mean"]) < expected["mean_within_sd"] * exact["sd"]
        assert draws.std() == pytest.approx(exact["sd"], rel=expected["sd_within"])


def test_samples_that_no_source_explains_are_flagged():
    s = load_study(CASES / "point-source/study.yaml")
    backwards = replace(s.results, concentration=s.results.concentration[::-1].copy())
    assert identify(s, backwards)["fit"].p_value < 1e-6
