from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.ndimage import gaussian_filter
from scipy.sparse.linalg import expm_multiply

from plumewise.engines.builtin import flow as flow_module
from plumewise.engines.builtin import propagator
from plumewise.engines.builtin.balance import mass_error
from plumewise.engines.builtin.engine import Builtin, prepare
from plumewise.engines.builtin.modes import Modes, Resolvent
from plumewise.engines.builtin.propagator import Propagator
from plumewise.engines.simulator import Simulator
from plumewise.errors import EngineError
from plumewise.study.load import load_study
from tests.analytic import wilson_miller
from tests.studies import CASES, study, with_active

OBLIQUE = {
    "aquifer.grid": {"nx": 30, "ny": 30, "dx": 5, "dy": 5},
    "aquifer.fixed_heads": [
        {"side": "west", "head": [2, 1]},
        {"side": "south", "head": [2, 1]},
        {"side": "east", "head": [1, 0]},
        {"side": "north", "head": [1, 0]},
    ],
    "sources.0.x": 37.5,
    "sources.0.y": 37.5,
}


def maps(s, k=None):
    return Simulator(s.aquifer).maps(s.k if k is None else k, s.reference_releases(), s.key_times)


def model(s, k=None):
    return Simulator(s.aquifer).model(s.k if k is None else k, s.reference_releases())


def rough_k(s, sd, seed, smoothing=2):
    noise = gaussian_filter(
        np.random.default_rng(seed).normal(size=s.aquifer.grid.shape), smoothing
    )
    return np.exp(2 + sd * noise / noise.std()).ravel()


@pytest.mark.parametrize("reactions", [{}, {"retardation": 2, "decay": 0.003}])
def test_converges_to_wilson_miller_at_second_order(reactions):
    places = np.array([[82.5, 62.5], [92.5, 72.5], [107.5, 52.5]])
    site = {"rate": 1000, "velocity": 0.25, "dispersivity": (10, 2), "water": 3}
    exact = [wilson_miller(x - 52.5, y - 62.5, 200, **site, **reactions) for x, y in places]
    errors = []
    for refine in (1, 5):
        s = study(
            {"aquifer.grid.refine": refine}, {f"aquifer.{k}": v for k, v in reactions.items()}
        )
        found = Builtin().solve(model(s), np.array([200.0]), places).concentration[0]
        errors.append(np.abs(found / exact - 1).max())
    assert errors[1] < 0.005
    assert errors[0] / errors[1] > 5**1.8


def test_oblique_flow_needs_the_full_tensor():
    s = study(OBLIQUE, {"aquifer.grid.refine": 3})
    places = np.array([[62.5, 62.5], [72.5, 57.5], [67.5, 82.5]])
    along, across = ((places - 37.5) @ np.array([[1, 1], [1, -1]]) / np.sqrt(2)).T
    site = {"rate": 1000, "velocity": 50 * np.sqrt(2) / 145, "dispersivity": (10, 2), "water": 3}
    exact = [wilson_miller(x, y, 100, **site) for x, y in zip(along, across)]
    found = Builtin().solve(model(s), np.array([100.0]), places).concentration[0]
    np.testing.assert_allclose(found, exact, rtol=0.02)


@pytest.mark.parametrize("refine", [1, 2, 3])
def test_water_table_with_recharge_follows_dupuit(refine):
    heads = [{"side": "west", "head": -2}, {"side": "east", "head": -6}]
    changes = {"confined": False, "fixed_heads": heads, "recharge": 0.002, "grid.refine": refine}
    s = study({f"aquifer.{key}": value for key, value in changes.items()})
    x = s.aquifer.grid.x - 2.5
    exact = np.sqrt(64 - 48 * x / 200 + 0.002 / 15 * x * (200 - x)) - 10
    np.testing.assert_allclose(maps(s).head[:41], exact, atol=1e-3)


@pytest.mark.parametrize("case", ["plume-moderate", "plume-strong"])
def test_as_accurate_as_mt3dms_on_the_same_grid(case):
    s = load_study(CASES / case / "study.yaml")
    expected = yaml.safe_load((CASES / case / "expected.yaml").read_text())["plume"]
    far = np.hypot(*(s.aquifer.grid.centres() - 155).T) > expected["beyond"]
    for found, (time, peer) in zip(maps(s).concentration, expected["mt3dms_error"].items()):
        fine = np.loadtxt(CASES / case / f"fine_{time}.csv", delimiter=",")[::-1].ravel()
        error = np.linalg.norm((found - fine)[far]) / np.linalg.norm(fine[far])
        assert error < expected["allowed_ratio"] * peer


@given(st.integers(0, 1000), st.floats(0, 2.5), st.booleans(), st.sampled_from([0, 0.004]))
def test_mass_closes(seed, sd, confined, decay):
    s = study(
        {"aquifer.top": 3, "aquifer.confined": confined, "aquifer.decay": decay},
        {"aquifer.retardation": 1.5, "sources.0.end": 300, "sources.0.x": 41.3},
        {"aquifer.pumping": [{"name": "P", "x": 120, "y": 60, "rate": 0.5}]},
    )
    assert abs(mass_error(model(s, rough_k(s, sd, seed)), 900.0)) < 1e-6


@given(st.integers(0, 1000), st.sampled_from([0.0, 0.3, 10.0]), st.floats(1, 3000))
def test_the_series_is_the_matrix_exponential(seed, dispersivity, duration):
    s = study({"aquifer.dispersivity": {"longitudinal": dispersivity, "transverse": 0}})
    _, operator = prepare(model(s, rough_k(s, 1.5, seed)))
    bands = [np.roll(rates, offset) for rates, offset in zip(operator.rates, operator.offsets)]
    matrix = sparse.dia_array((bands, list(operator.offsets)), shape=[operator.rates.shape[1]] * 2)
    start = operator.padded(np.random.default_rng(seed).random(s.aquifer.grid.size))
    for mine, theirs in ((operator, matrix), (operator.transposed(), matrix.T)):
        found = Propagator(mine).step_response(theirs @ start, np.array([duration]), mix=np.eye(1))
        np.testing.assert_allclose(
            start + found.mixed[0], expm_multiply(duration * theirs.tocsr(), start), atol=1e-5
        )


@given(st.integers(0, 1000), st.sampled_from([1.0, 10.0]), st.floats(100, 20_000))
@settings(max_examples=8)
def test_the_modes_agree_with_the_series(seed, dispersivity, duration):
    s = study(
        {"aquifer.dispersivity": {"longitudinal": dispersivity, "transverse": dispersivity / 5}},
        {"aquifer.pumping": [{"name": "P", "x": 150, "y": 70, "rate": 40}]},
    )
    run = model(s, rough_k(s, 1, seed))
    _, operator = prepare(run)
    load = operator.padded(run.load(0) / operator.storage)
    lags = duration * np.array([0, 1e-3, 0.02, 0.3, 1])
    modes = Modes(Resolvent(operator, duration), load, duration, 1e-6)
    with mock.patch.object(propagator, "MOST_TERMS", np.inf):
        series = Propagator(operator).step_response(load, lags, mix=np.eye(len(lags))).mixed
    np.testing.assert_allclose(modes.weights(lags) @ modes.basis, series, atol=2e-6 * series.max())


def test_the_work_of_a_run_does_not_grow_with_its_years_or_its_pumping():
    s = study({"aquifer.pumping": [{"name": "P", "x": 150, "y": 70, "rate": 300}]})
    run = model(s, rough_k(s, 1, 0))
    with (
        mock.patch.object(Resolvent, "solve", autospec=True, side_effect=Resolvent.solve) as solves,
        mock.patch.object(propagator, "fill_terms", wraps=propagator.fill_terms) as blocks,
    ):
        pumped = (
            Builtin()
            .solve(run, np.array([365_000.0]), s.aquifer.hydraulics.pump_places)
            .concentration
        )
    assert solves.call_count + blocks.call_count < 200
    assert pumped.item() == pytest.approx(1000 / 300, rel=1e-3)


def test_cell_peclet_20_at_45_degrees_is_refined_until_it_hardly_undershoots():
    s = study(OBLIQUE, {"aquifer.dispersivity": {"longitudinal": 0.25, "transverse": 0.025}})
    result = maps(s)
    assert result.refine > 1
    assert result.undershoot <= 0.01
    assert result.concentration.min() == 0
    assert result.concentration[0].sum() * 25 * 3 == pytest.approx(1000 * 100, rel=0.05)


def test_a_strongly_heterogeneous_field_stays_bounded():
    s = study()
    result = maps(s, rough_k(s, 3, seed=0, smoothing=0.5))
    assert result.undershoot <= 0.01
    assert 0 < result.concentration[-1].sum() * 25 * 3 < 1000 * 200 * 1.02


def test_a_stated_refinement_is_kept():
    s = study({"aquifer.grid.refine": 1, "aquifer.dispersivity.longitudinal": 0.2})
    assert (maps(s).refine, maps(s).undershoot > 0.01) == (1, True)


def test_refining_keeps_the_concentration_in_an_outflow_cell():
    coarse, fine = (
        maps(study({"aquifer.grid.refine": n, "forecast.times": [2000]})).concentration[0]
        for n in (1, 4)
    )
    np.testing.assert_allclose(fine[12 * 41 + 40], coarse[12 * 41 + 40], rtol=0.02)


def test_multigrid_agrees_with_the_band_solver(monkeypatch):
    s = study()
    banded = maps(s, rough_k(s, 2, 0))
    monkeypatch.setattr(flow_module, "WIDEST_BAND", 0)
    np.testing.assert_allclose(maps(s, rough_k(s, 2, 0)).head, banded.head, atol=1e-7)


def test_times_before_the_release_are_clean_and_the_clock_may_start_anywhere():
    shifted = study({"sources.0.start": -500, "forecast.times": [-600, -400, -300]})
    assert not maps(shifted).concentration[0].any()
    np.testing.assert_allclose(maps(shifted).concentration[1:], maps(study()).concentration)


def test_no_solute_enters_cells_outside_the_aquifer():
    s = study()
    x, y = s.aquifer.grid.centres().T
    active = np.hypot(x - 80, y - 62) > 12
    result = maps(replace(s, aquifer=with_active(s.aquifer, active)))
    assert result.concentration[:, ~active].max() < 1e-100
    assert np.isnan(result.head[~active]).all()
    assert result.concentration[0].sum() * 25 * 3 == pytest.approx(1000 * 100, rel=0.02)


def test_pumping_dry_is_an_error():
    well = {"name": "P", "x": 100, "y": 60, "rate": 5000}
    with pytest.raises(EngineError, match="runs dry near"):
        maps(study({"aquifer.confined": False, "aquifer.pumping": [well]}))
