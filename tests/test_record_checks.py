"""The hindcast, the check that a source has stopped, and each well's trend."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau, norm, theilslopes

from plumewise.densities import log_density
from plumewise.inference.hindcast import holding_back, scores
from plumewise.inference.trends import trend_table
from plumewise.report.record_checks import hindcast_sentences, record_cautions
from plumewise.responses.misses import no_error
from plumewise.site.samples import LabResults, Sampling
from tests.analytic import wilson_miller
from tests.studies import inversion_of, plumewise, study, with_samples, write

WELLS = [(80, 62), (100, 70), (120, 55), (140, 64)]


def one_well(values, below=False, times=None):
    values = np.array(values, float)
    times = np.arange(len(values), dtype=float) if times is None else times
    sampling = Sampling(("A",), np.array([[90.0, 60]]), np.zeros(len(values), int), times)
    return sampling, LabResults(values, np.broadcast_to(below, values.shape), 0, 0)


@given(st.integers(0, 10_000), st.integers(6, 40))
def test_without_non_detects_the_trend_is_scipys(seed, count):
    rng = np.random.default_rng(seed)
    times = np.sort(rng.choice(1000, count, replace=False)).astype(float)
    values = (rng.normal(20, 3, count) + rng.normal(0, 0.005) * times).round()
    row, exact = (
        trend_table(*one_well(values, times=times)).iloc[0],
        kendalltau(times, values, method="asymptotic"),
    )
    assert row.slope == pytest.approx(theilslopes(values, times).slope, abs=1e-8)
    assert np.sign(row.s) == np.sign(exact.statistic)
    if abs(row.s) > 1:  # scipy makes no correction for continuity.
        z = norm.isf(row.p_value / 2) * abs(row.s) / (abs(row.s) - 1)
        assert z == pytest.approx(norm.isf(exact.pvalue / 2))


def test_a_falling_limit_is_no_trend_but_a_fall_below_the_limit_is():
    limits = trend_table(*one_well([50, 50, 20, 20, 10, 5, 5, 1, 1], True)).iloc[0]
    assert (limits.s, limits.trend) == (0, "no trend")
    assert np.isnan(limits.slope)
    true = 100 - 10 * np.arange(10.0)
    fall = trend_table(*one_well(true.clip(35), true < 35)).iloc[0]
    assert (fall.s, fall.trend, fall.non_detects) == (3 - 45, "decreasing", 3)
    assert fall.slope == pytest.approx(-10)


def test_samples_that_are_held_back_say_nothing():
    sampling, results = one_well(np.arange(1, 10))
    inversion = holding_back(inversion_of(with_samples(study(), sampling, results)))
    errors = inversion.observations(no_error(9)).samples
    errors.sizes[:] = 0.2, 0.5, 0.3, 0.1
    fitted, off_late, off_early = np.ones((3, 9)) * results.concentration
    off_late[7:] *= 100
    off_early[5:7] *= 100
    assert log_density(errors, off_late) == pytest.approx(log_density(errors, fitted), abs=1e-3)
    assert log_density(errors, off_early) < log_density(errors, fitted) - 5


def test_the_rivals_are_scored_on_the_same_samples_as_the_model():
    sampling, results = one_well(10.0 ** np.arange(8))
    band = np.array([[1e5, 1e5], [1e6, 1e6], [2e6, 2e6]])
    found = scores(sampling, results, 5.5, sampling.time > 5.5, band).set_index("method")
    assert found.error.to_dict() == pytest.approx({"model": 0.5, "repeating": 3, "trend": 0})
    assert (found.held["model"], found.width["model"]) == pytest.approx((0.5, np.log10(20)))


def test_the_answer_says_when_the_model_loses_and_when_it_is_too_sure():
    sampling, results = one_well(np.full(40, 10.0))
    scored = scores(
        sampling,
        results,
        25.5,
        sampling.time > 25.5,
        np.array([[15.0], [20], [30]]).repeat(14, axis=1),
    )
    findings = SimpleNamespace(
        study=study(), rows=lambda table, _: scored if table == "hindcast" else pd.DataFrame()
    )
    test, verdict = hindcast_sentences(findings, "base")
    assert "a factor of 2.00 on average, against 1.00" in test
    assert verdict.startswith("So here the model loses to repeating")
    assert "held only 0%" in record_cautions(findings, "base")[0]


def run_record(folder, left):
    """Sample a source that falls to this share of its rate at 500 d, and fit a study to that."""
    site = {"velocity": 0.25, "dispersivity": (10, 2), "water": 3, "rate": 1000}
    rng, lines = np.random.default_rng(0), ["well,x,y,time,conc"]
    for (x, y), t in ((well, t) for well in WELLS for t in range(550, 1301, 50)):
        whole, ended = (wilson_miller(x - 52.5, y - 62.5, t - lag, **site) for lag in (0, 500))
        seen = (whole - (1 - left) * ended) * rng.lognormal(0, 0.1)
        lines.append(f"{x},{x},{y},{t},{seen if seen > 0.01 else '<0.01'}")
    (folder / "samples.csv").write_text("\n".join(lines))
    tank = {"sources.0.end": 500, "sources.0.mass_rate": {"loguniform": [100, 10_000]}}
    asked = {"observations": "samples.csv", "forecast": None, "sampler": {"steps": 8000}}
    write(folder, tank, asked, {"aquifer.grid.refine": 1})
    answer = " ".join(plumewise(folder, "run", "study.yaml").split())
    return answer, pd.read_csv(folder / "results/plain/hindcast.csv").set_index("method")


def test_a_right_model_beats_the_rivals_and_its_source_is_found_to_have_stopped(tmp_path):
    answer, scored = run_record(tmp_path, 0)
    assert scored.error["model"] < min(0.08, scored.error["repeating"] / 2)
    assert scored.held["model"] >= 0.8
    assert scored.width["model"] < 0.5
    assert "the samples rise at 0 and fall at 4 of 4 wells" in answer
    assert "it has not" not in answer


def test_the_answer_says_that_a_source_has_not_stopped(tmp_path):
    answer, _ = run_record(tmp_path, 0.2)
    assert "tank has stopped, but the samples say that it has not" in answer
    assert "Do not rely" in answer
    assert 0.1 < pd.read_csv(tmp_path / "results/plain/leaks.csv").fraction.item() < 0.4
