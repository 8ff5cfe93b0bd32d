"""The field and the sources together."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plumewise.engines.builtin import expansions
from plumewise.engines.mesh import split
from plumewise.engines.simulator import Simulator
from plumewise.inference.inversion import Inversion
from plumewise.inference.joint import joint_posterior, restore_pair, run_pair
from plumewise.inference.joint_field import JointField
from plumewise.inference.joint_target import JointTarget
from plumewise.inference.observations import NO_RESULTS, NO_SAMPLING
from plumewise.inference.posterior import draws_of, has_converged
from plumewise.responses.misses import no_error
from plumewise.samplers import checkpoint
from plumewise.site.conductivity import Measurements
from plumewise.site.samples import Heads, LabResults, Sampling
from plumewise.site.space import SiteSpace
from plumewise.site.trend import Trend
from plumewise.study.reading.aquifer import trend_parameters
from tests.studies import study, with_samples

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


def target_for(s, refine=1, sampled=True):
    data = Measurements(PLACES + 5, np.array([2.4, 3.1]))
    samples = (SAMPLING, s.results or RESULTS) if sampled else (NO_SAMPLING, NO_RESULTS)
    inversion = Inversion(s.space, s.aquifer, *samples, HEADS, cell=18 / refine)
    field = s.field and JointField(s.aquifer.grid, s.field, data, 1)
    return JointTarget(
        inversion, split(s.aquifer, refine), no_error(inversion.network.size), field, s.k
    )


def target_of(*changes, **options):
    return target_for(study(SMALL, *changes), **options)


@given(st.integers(0, 1000))
def test_the_gradient_covers_the_aquifers_priors_and_an_unknown_error(seed):
    river = {"line": [[150, 0], [160, 126]], "bottom": -1}
    river |= {"stage": {"uniform": [0, 0.3]}, "conductance": {"loguniform": [1, 10]}}
    priors = {
        "porosity": [0.2, 0.4],
        "decay": [0, 0.003],
        "background": [0, 2],
        "dispersivity.longitudinal": [10, 30],
        "recharge": [0, 5e-4],
        "pumping.0.rate": [1, 9],
    }
    changes = {"aquifer.pumping": [{"name": "P", "x": 120, "y": 40}], "aquifer.rivers": [river]}
    changes |= {f"aquifer.{key}": {"uniform": ends} for key, ends in priors.items()}
    changes |= {"sources.0.radius": 10, "sources.0.history": {"steps": 3}}
    if seed % 2:
        fading = {"loguniform": [50, 500]}
        changes |= {"sources.0.half_life": fading, "sources.0.end": {"uniform": [180, 260]}}
        changes |= {"sources.0.residual": {"fraction": {"uniform": [0, 1]}, "half_life": fading}}
    s = study(SMALL, changes)
    trend = Trend(np.array([100, 60]), 0.5, 0.005, 90.0, (0.001, 5.0), 0.1)
    flow = s.aquifer.hydraulics
    aquifer = replace(
        s.aquifer, flow=replace(flow, trend=trend, trend_cells=np.flatnonzero(flow.fixed))
    )
    s = replace(
        s, aquifer=aquifer, space=SiteSpace(s.space.parameters | trend_parameters(trend, 1))
    )
    target = target_for(
        with_samples(s, SAMPLING, replace(RESULTS, relative_error=0.0, absolute_error=0.0))
    )
    point = np.random.default_rng(seed).normal(0, 0.7, len(target.glides))
    found = target(point).gradient()[7 : target.count]
    steps = 1e-3 * np.eye(len(point))[7 : target.count]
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
    point, way = rng.standard_normal((2, len(target.glides)))
    gradient = target(point).gradient()
    # Shorter steps would measure where the series is cut off.
    ahead, behind = (target(point + step * way).log_likelihood for step in (2e-3, -2e-3))
    assert gradient @ way == pytest.approx(
        (ahead - behind) / 4e-3, abs=0.01 * np.linalg.norm(gradient)
    )


def test_a_series_too_large_to_store_gives_the_same_likelihood_and_gradient(monkeypatch):
    target = target_of({"aquifer.pumping": [{"name": "P", "x": 150, "y": 60, "rate": 30}]})
    point = np.random.default_rng(0).standard_normal(len(target.glides))
    stored = target(point)
    gradient = stored.gradient()
    monkeypatch.setattr(expansions, "MOST_STORED_VALUES", 1)
    assert target(point).log_likelihood == pytest.approx(stored.log_likelihood, abs=1e-3)
    np.testing.assert_allclose(target(point).gradient(), gradient, atol=1e-3)


def test_the_nugget_is_in_the_cells_and_in_the_gradient():
    rng = np.random.default_rng(0)
    smooth = {"mean": 2.7, "variance": 0.01, "length": 200, "nugget": 0.5}
    target = target_of({"aquifer.conductivity": smooth})
    fields = [target(rng.standard_normal(len(target.glides))).record["ln_k"] for _ in range(40)]
    assert np.var(fields, axis=1).mean() == pytest.approx(0.5, rel=0.1)

    target = target_of({"aquifer.conductivity.nugget": {"uniform": [0, 0.5]}})
    point = rng.standard_normal(len(target.glides))
    differences = [
        (target(point + step).log_likelihood - target(point - step).log_likelihood) / 2e-3
        for step in 1e-3 * np.eye(4, len(target.glides))
    ]
    assert target(point).gradient()[:4] == pytest.approx(differences, abs=0.02)


def test_its_samples_are_the_engines():
    target = target_of()
    record = target(target.start(np.random.default_rng(0))).record
    releases = target.site.releases(record["values"][3:])
    forward = Simulator(target.inversion.aquifer).samples(
        np.exp(record["ln_k"]), releases, SAMPLING
    )
    np.testing.assert_allclose(record["predicted"][:3], forward, atol=1e-4 * forward.max())


SUSPECT = {"name": "b", "x": {"uniform": [40, 60]}, "y": 70, "probability": 0.5}
EVERYTHING = {
    "sources": [
        {
            "name": "a",
            "x": 50,
            "y": 60,
            "end": 300,
            "history": {"steps": 3},
            "mass_rate": {"loguniform": [300, 1500]},
        },
        SUSPECT | {"mass_rate": {"loguniform": [200, 1000]}},
    ],
    "aquifer.recharge": {"uniform": [0, 1e-3]},
}
FLOW_ALONE = {
    "aquifer.conductivity": {"loguniform": [3, 30]},
    "aquifer.recharge": {"uniform": [0, 0.01]},
}


@pytest.mark.parametrize(
    ("changes", "sampled"), [({}, True), (EVERYTHING, True), (FLOW_ALONE, False)]
)
def test_the_posterior_matches_importance_sampling_from_the_prior(changes, sampled):
    target, rng = target_of(changes, sampled=sampled), np.random.default_rng(0)
    prior = [target(rng.standard_normal(len(target.glides))) for _ in range(8000)]
    weights = np.exp([each.log_likelihood for each in prior])
    assert weights.sum() ** 2 / (weights @ weights) > 100
    values = np.array([[*each.record["values"], *each.record["ln_k"][40:41]] for each in prior])
    mean = np.average(values, 0, weights)
    sd = np.sqrt(np.average((values - mean) ** 2, 0, weights))

    pairs = [restore_pair(target, run_pair(target, 2, 1000, rng).arrays()) for _ in range(2)]
    for pair in pairs:
        pair.extend(target, 150, rng)
    posterior = joint_posterior(target, pairs, 1000, rng)
    draws = draws_of(posterior, target.space.priors)
    draws = np.c_[draws, posterior["fields"].ln_k[:, 40]] if target.field else draws
    assert has_converged(posterior)
    assert not posterior["sample_stats"].failed.any()
    assert not pairs[0].tuning.frame.directions[:, ~target.glides].any()
    assert (np.abs(draws.mean(0) - mean) < 0.25 * sd).all()
    np.testing.assert_allclose(draws.std(0), sd, rtol=0.2)


def test_a_pair_resumes_with_the_same_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "LEAST_SECONDS_BETWEEN", 0)
    target, saved = target_of(sampled=False), checkpoint.Checkpoint(tmp_path / "saved.npz", "key")
    whole = run_pair(target, 2, 100, np.random.default_rng(0), saved)
    resumed = run_pair(target, 2, 100, np.random.default_rng(99), saved)
    np.testing.assert_array_equal(resumed.records["values"], whole.records["values"])


def test_a_collapsed_ensemble_is_caught():
    target, rng = target_of(sampled=False), np.random.default_rng(0)
    pairs = [run_pair(target, 2, 100, rng) for _ in range(2)]
    assert has_converged(joint_posterior(target, pairs, 400, rng))
    for pair in pairs:
        pair.tuning, pair.records = replace(pair.tuning, step=1e-4), {}
        pair.walkers = [pairs[0].walkers[0]] * 2
        pair.extend(target, 10, rng)
    assert not has_converged(joint_posterior(target, pairs, 10, rng))


def test_runs_that_fail_are_counted():
    pump = {"name": "P", "x": 110, "y": 60, "rate": {"uniform": [0, 3000]}}
    drying = {"aquifer.conductivity": 15, "aquifer.confined": False, "aquifer.top": 2}
    target = target_of(drying, {"aquifer.pumping": [pump]}, sampled=False)
    target.observations.heads.variance[:] = 100  # The heads then allow any rate.
    rng = np.random.default_rng(0)
    posterior = joint_posterior(target, [run_pair(target, 1, 60, rng)], 60, rng)
    assert posterior["sample_stats"].failed.any()
    assert posterior["posterior"]["P.rate"].max() < 2000
