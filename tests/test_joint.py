"""The field and the sources together."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewise.engines.builtin import expansions
from plumewise.engines.mesh import split
from plumewise.engines.simulator import Simulator
from plumewise.inference.joint import joint_posterior, restore_island, run_island
from plumewise.inference.joint_target import JointTarget, Site
from plumewise.inference.posterior import draws_of, has_converged
from plumewise.samplers import checkpoint
from plumewise.site.conductivity import Measurements
from plumewise.site.samples import Heads, LabResults, Sampling
from plumewise.site.trend import Trend
from plumewise.study.reading.aquifer import trend_priors
from plumewise.study.reading.samples import error_priors
from tests.studies import study

PLACES = np.array([[90.0, 61], [133, 74]])
SAMPLING = Sampling(("A", "B"), PLACES, np.array([0, 0, 1]), np.array([150.0, 400, 400]))
RESULTS = LabResults(np.array([14.0, 20, 9]), np.array([False, False, True]), 0.4, 4.0)
HEADS = Heads(PLACES, np.array([0.6, 0.3]), 0.08)
SMALL = {
    "aquifer.grid": {"nx": 12, "ny": 7, "dx": 17, "dy": 18},
    "aquifer.dispersivity": {"longitudinal": 20, "transverse": 6},
    "aquifer.conductivity": {
        "mean": {"normal": [2.7, 0.4]},
        "variance": {"uniform": [0.1, 1]},
        "length": {"loguniform": [20, 200]},
    },
    "sources.0.x": {"uniform": [30, 70]},
    "sources.0.y": {"uniform": [40, 80]},
    "sources.0.start": {"uniform": [0, 100]},
    "sources.0.end": {"uniform": [200, 350]},
    "sources.0.mass_rate": {"loguniform": [500, 2000]},
}


def target_of(*changes, refine=1, sampled=True):
    s, data = study(SMALL, *changes), Measurements(PLACES + 5, np.array([2.4, 3.1]))
    samples = (SAMPLING, RESULTS) if sampled else (None, None)
    return JointTarget(
        Site(s.aquifer, s.field, data, s.sources, *samples, HEADS), split(s.aquifer, refine), 1
    )


@given(st.integers(0, 1000))
def test_the_gradient_covers_the_aquifers_priors_and_an_unknown_error(seed):
    river = {"line": [[150, 0], [160, 126]], "stage": 0.1, "bottom": -1, "conductance": 3}
    priors = {
        "porosity": [0.2, 0.4],
        "decay": [0, 0.003],
        "background": [0, 2],
        "dispersivity.longitudinal": [10, 30],
    }
    changes = {f"aquifer.{key}": {"uniform": ends} for key, ends in priors.items()}
    s = study(SMALL, changes, {"aquifer.rivers": [river], "sources.0.radius": 10})
    results = replace(RESULTS, relative_error=0.0, absolute_error=0.0)
    trend = Trend(np.array([100, 60]), 0.5, 0.005, 90.0, (0.001, 5.0), 0.1)
    more = trend_priors(trend, 1) | error_priors(results)
    sources = replace(
        s.sources, values=s.sources.values | more, companions=(*s.sources.companions, *more)
    )
    aquifer = replace(s.aquifer, trend=trend, trend_cells=np.flatnonzero(s.aquifer.fixed))
    site = Site(
        aquifer,
        s.field,
        Measurements(PLACES, np.array([2.4, 3.1])),
        sources,
        SAMPLING,
        results,
        HEADS,
    )
    target = JointTarget(site, split(aquifer, 1), 1)
    point = np.random.default_rng(seed).normal(0, 0.7, target.size)
    found = target(point).gradient()[8 : len(target.places)]
    steps = 1e-3 * np.eye(target.size)[8 : len(target.places)]
    exact = [
        (target(point + h).log_likelihood - target(point - h).log_likelihood) / 2e-3 for h in steps
    ]
    assert found == pytest.approx(exact, rel=0.03, abs=0.02)


@given(st.integers(0, 1000), st.sampled_from([1, 2]), st.booleans())
def test_the_gradient_is_that_of_finite_differences(seed, refine, sampled):
    pumping = {
        "aquifer.pumping": [{"name": "P", "x": 150, "y": 40, "rate": 3}],
        "aquifer.decay": 0.001,
    }
    target, rng = target_of(pumping, refine=refine, sampled=sampled), np.random.default_rng(seed)
    point, way = rng.standard_normal((2, target.size))
    gradient = target(point).gradient()
    ahead, behind = (target(point + step * way).log_likelihood for step in (3e-4, -3e-4))
    assert gradient @ way == pytest.approx(
        (ahead - behind) / 6e-4, abs=0.01 * np.linalg.norm(gradient)
    )


def test_a_series_too_large_to_store_gives_the_same_likelihood_and_gradient(monkeypatch):
    target = target_of({"aquifer.pumping": [{"name": "P", "x": 150, "y": 60, "rate": 30}]})
    point = np.random.default_rng(0).standard_normal(target.size)
    stored = target(point)
    gradient = stored.gradient()
    monkeypatch.setattr(expansions, "MOST_STORED_VALUES", 1)
    assert target(point).log_likelihood == pytest.approx(stored.log_likelihood, abs=1e-3)
    np.testing.assert_allclose(target(point).gradient(), gradient, atol=1e-3)


def test_the_nugget_is_in_the_cells_and_in_the_gradient():
    rng = np.random.default_rng(0)
    smooth = {"mean": 2.7, "variance": 0.01, "length": 200, "nugget": 0.5}
    target = target_of({"aquifer.conductivity": smooth})
    fields = [target(rng.standard_normal(target.size)).record["ln_k"] for _ in range(40)]
    assert np.var(fields, axis=1).mean() == pytest.approx(0.5, rel=0.1)

    target = target_of({"aquifer.conductivity.nugget": {"uniform": [0, 0.5]}})
    point = rng.standard_normal(target.size)
    differences = [
        (target(point + step).log_likelihood - target(point - step).log_likelihood) / 2e-3
        for step in 1e-3 * np.eye(4, target.size)
    ]
    assert target(point).gradient()[:4] == pytest.approx(differences, abs=0.02)


def test_its_samples_are_the_engines():
    target = target_of()
    record, site = target(np.random.default_rng(0).standard_normal(target.size)).record, target.site
    releases = site.sources.releases(record["values"][3:])
    forward = Simulator(site.aquifer).samples(np.exp(record["ln_k"]), releases, SAMPLING)
    np.testing.assert_allclose(record["samples"], forward, atol=1e-4 * forward.max())


@pytest.mark.parametrize("sampled", [True, False])
def test_the_posterior_matches_importance_sampling_from_the_prior(sampled):
    target, rng = target_of(sampled=sampled), np.random.default_rng(0)
    prior = [target(rng.standard_normal(target.size)) for _ in range(20_000)]
    weights = np.exp([each.log_likelihood for each in prior])
    assert weights.sum() ** 2 / (weights @ weights) > 200
    values = np.array([[*each.record["values"], each.record["ln_k"][40]] for each in prior])
    mean = np.average(values, 0, weights)
    sd = np.sqrt(np.average((values - mean) ** 2, 0, weights))

    islands = [restore_island(target, run_island(target, 2, 1000, rng).arrays()) for _ in range(2)]
    for island in islands:
        island.extend(target, 150, rng)
    posterior = joint_posterior(target, islands, 1000, rng)
    draws = np.c_[
        draws_of(posterior, target.site.parameters.priors), posterior["fields"].ln_k[:, 40]
    ]
    assert has_converged(posterior)
    assert (np.abs(draws.mean(0) - mean) < 0.25 * sd).all()
    np.testing.assert_allclose(draws.std(0), sd, rtol=0.2)


def test_an_island_resumes_with_the_same_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "LEAST_SECONDS_BETWEEN", 0)
    target, saved = target_of(sampled=False), checkpoint.Checkpoint(tmp_path / "saved.npz", "key")
    whole = run_island(target, 2, 100, np.random.default_rng(0), saved)
    resumed = run_island(target, 2, 100, np.random.default_rng(99), saved)
    np.testing.assert_array_equal(resumed.records["values"], whole.records["values"])


def test_a_collapsed_ensemble_is_caught():
    target, rng = target_of(sampled=False), np.random.default_rng(0)
    islands = [run_island(target, 2, 100, rng) for _ in range(2)]
    assert has_converged(joint_posterior(target, islands, 400, rng))
    for island in islands:
        island.tuning, island.records = replace(island.tuning, step=1e-4), {}
        island.walkers = [islands[0].walkers[0]] * 2
        island.extend(target, 10, rng)
    assert not has_converged(joint_posterior(target, islands, 10, rng))
