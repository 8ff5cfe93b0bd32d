import os
from dataclasses import replace

import flopy
import numpy as np
import pytest
from scipy.special import erfc

from plumewise.batch import Batch
from plumewise.engines import mf6_install, mt3dms
from plumewise.engines.schedule import plan
from plumewise.engines.settings import EngineSettings
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.errors import EngineError, PlumewiseError, StudyError
from tests.studies import study
from tests.test_builtin_engine import OBLIQUE, rough_k

SITES = {
    "unconfined": {"aquifer.confined": False, "aquifer.top": 5, "aquifer.recharge": 0.001},
    "reactive": {"aquifer.retardation": 1.5, "aquifer.decay": 0.004, "sources.0.end": 120},
    "oblique": OBLIQUE,
    "rivers": {
        "aquifer.confined": False,
        "aquifer.top": 5,
        "aquifer.fixed_heads": None,
        "aquifer.general_heads": [{"side": "west", "head": 1.5, "conductance": 4}],
        "aquifer.rivers": [
            {"line": [[110, 0], [130, 125]], "stage": [0.2, 0], "bottom": -1, "conductance": 3},
            {"line": [[20, 110], [70, 118]], "stage": 4, "bottom": 3, "conductance": 0.2},
        ],
        "sources.0.radius": 12,
    },
    "held": {
        "aquifer.grid.refine": 2,
        "sources.0": {
            "name": "h",
            "area": [[40, 50], [60, 50], [60, 75], [40, 75]],
            "concentration": 7,
            "start": 20,
        },
    },
    "wells": {
        "aquifer.pumping": [{"name": "P", "x": 100, "y": 55, "rate": 20}],
        "sources.0": {"name": "w", "x": 51, "y": 64, "water_rate": 2, "concentration": 1e-4},
    },
}


@pytest.fixture(params=["mf6", "mt3dms"])
def engine(request, tmp_path):
    try:
        return make_engine(study({"engine": request.param}).engine, tmp_path)
    except StudyError as absent:
        pytest.skip(str(absent))


@pytest.mark.parametrize("confined", [True, False])
def test_a_step_in_head_spreads_as_the_heat_equation_says(engine, confined):
    storage = {"specific_storage": 0.02 if confined else 1e-9, "specific_yield": 0.2}
    heads = [{"side": "west", "head": {"by_period": [0, 0.05]}}, {"side": "east", "head": 0}]
    changes = {"periods": [0, 10], "storage": storage, "fixed_heads": heads, "confined": confined}
    changes |= {"top": 0 if confined else 5, "grid": {"nx": 100, "ny": 2, "dx": 5, "dy": 40}}
    s = study({f"aquifer.{key}": value for key, value in changes.items()}, {"sources.0.start": 11})
    head = Simulator(s.aquifer, engine).maps(s.k, s.reference_releases(), np.array([20.0])).head
    exact = 0.05 * erfc((s.aquifer.grid.x - 2.5) / np.sqrt(4 * 150 / 0.2 * 10))
    np.testing.assert_allclose(head[:100], exact, atol=5e-4)


def test_the_plume_follows_pumping_and_recharge_that_change(engine):
    """With little storage, each period's flow is the steady one."""
    well = {"name": "P", "x": 100, "y": 55}
    storage = {"aquifer.periods": [-20, 50], "aquifer.storage": {"specific_storage": 1e-7}}
    late = {"sources.0.start": 60, "forecast.times": [30, 200]}
    changing = {"aquifer.pumping": [well | {"rate": {"by_period": [0, 20]}}]}
    changing["aquifer.recharge"] = {"by_period": [0.01, 0.001]}
    steady = {"aquifer.pumping": [well | {"rate": 20}], "aquifer.recharge": 0.001}
    a, b = (
        Simulator(s.aquifer, engine).maps(s.k, s.reference_releases(), s.key_times)
        for s in (study(late, storage, changing), study(late, steady))
    )
    assert not a.concentration[0].any()
    np.testing.assert_allclose(a.head, b.head, atol=1e-4)
    np.testing.assert_allclose(a.concentration, b.concentration, atol=0.01 * b.concentration.max())


def test_the_mt3dms_input_loads_back(tmp_path):
    s = study(SITES["reactive"])
    k = rough_k(s, 0.5, 1)
    model = Simulator(s.aquifer).model(k, s.reference_releases())
    schedule = plan(model, s.key_times, 200, None)
    mt3dms.write_input(model, schedule, tmp_path)
    flow = flopy.modflow.Modflow.load("flow.nam", model_ws=tmp_path, exe_name=None, check=False)
    plume = flopy.mt3d.Mt3dms.load("plume.nam", model_ws=tmp_path, exe_name=None, modflowmodel=flow)
    np.testing.assert_allclose(flow.lpf.hk.array[0, ::-1].ravel(), k, rtol=1e-6)
    assert {100, 120, 200} <= set(flow.dis.perlen.array.cumsum().round(3))
    assert (plume.adv.mixelm, plume.rct.rc1[0].array.max()) == (-1, pytest.approx(0.004))
    (during,), (after,) = (plume.ssm.stress_period_data[period] for period in (0, flow.nper - 1))
    assert (during.i, during.j, during.itype, after.css) == (12, 10, 15, 0)
    assert during.css * schedule.scale == pytest.approx(1000, rel=1e-5)


@pytest.mark.parametrize("site", SITES)
def test_agrees_with_the_builtin_engine(site, engine):
    s = study(SITES[site])
    run = (rough_k(s, 0.5, 1), s.reference_releases(), s.key_times)
    ours, theirs = Simulator(s.aquifer).maps(*run), Simulator(s.aquifer, engine).maps(*run)
    np.testing.assert_allclose(theirs.head, ours.head, atol=1e-3)
    for mine, other in zip(ours.concentration, theirs.concentration):
        assert np.linalg.norm(mine - other) < 0.08 * np.linalg.norm(other)
        assert mine.sum() == pytest.approx(other.sum(), rel=0.015)


STRIP = {
    "aquifer.grid": {"nx": 20, "ny": 7, "dx": 10, "dy": 10, "refine": 1},
    "aquifer.top": 5,
    "aquifer.bottom": 0,
    "aquifer.porosity": 0.25,
    "aquifer.fixed_heads": [{"side": "west", "head": 11}, {"side": "east", "head": 9}],
    "sources.0": {"name": "tank", "x": 45, "y": 35, "end": 25_920_000, "mass_rate": 0.001},
}
# Each has the mass that the built-in engine leaves in the aquifer.
ODD_NUMBERS = {
    "seconds": (
        {"units": {"time": "s"}, "aquifer.conductivity": 1e-4, "forecast.times": [43_200_000]},
        18_050,
    ),
    "silt": (
        {"aquifer.conductivity": 0.01, "forecast.times": [7300], "sources.0.radius": 25}
        | {"sources.0.end": 3000, "sources.0.mass_rate": 1},
        3001,
    ),
}


@pytest.mark.parametrize("case", ODD_NUMBERS)
def test_no_mass_is_lost_to_very_small_or_large_numbers(case, engine):
    s = study(STRIP, ODD_NUMBERS[case][0])
    maps = Simulator(s.aquifer, engine).maps(s.k, s.reference_releases(), s.key_times)
    assert maps.concentration.sum() * 125 == pytest.approx(ODD_NUMBERS[case][1], rel=0.01)


@pytest.mark.parametrize("case", ODD_NUMBERS)
def test_every_number_for_mt3dms_fits_its_field(case, tmp_path):
    """The input is read back by its columns, as MT3DMS reads it."""
    s = study(STRIP, ODD_NUMBERS[case][0])
    model = Simulator(s.aquifer).model(s.k, s.reference_releases())
    schedule = plan(model, s.key_times, s.key_times[-1], None)
    mt3dms.write_input(model, schedule, tmp_path)
    timing = (tmp_path / "plume.btn").read_text().splitlines()[-2 * len(schedule.steady) :: 2]
    lengths = np.array([float(line[:10]) for line in timing])
    entries = (tmp_path / "plume.ssm").read_text().splitlines()
    loads = np.array([float(line[30:40]) for line in entries if line[40:].strip() == "15"])
    mass = lengths @ loads.reshape(len(lengths), -1).sum(axis=1) * schedule.scale
    assert lengths.sum() == pytest.approx(s.key_times[-1], rel=1e-6)
    assert mass == pytest.approx(s.file.sources[0].mass_rate * s.file.sources[0].end, rel=1e-4)


def test_a_rising_water_table_keeps_the_mass(engine):
    heads = [{"side": "west", "head": {"by_period": [6, 9]}}]
    changes = {"aquifer.confined": False, "aquifer.top": 10, "aquifer.fixed_heads": heads}
    changes |= {"aquifer.storage": {"specific_storage": 1e-6, "specific_yield": 0.05}}
    changes |= {"aquifer.periods": [-1, 100], "aquifer.retardation": 2, "forecast.times": [300]}
    s = study(STRIP, changes, {"sources.0.x": 125, "sources.0.end": 50, "sources.0.mass_rate": 100})
    maps = Simulator(s.aquifer, engine).maps(s.k, s.reference_releases(), s.key_times)
    assert maps.concentration[0] @ maps.head * 50 == pytest.approx(5000, rel=0.01)


def test_a_spill_of_a_day_is_resolved_in_thirty_years(engine):
    """The built-in engine is exact in time."""
    s = study(STRIP, {"aquifer.conductivity": 25, "sources.0.end": 1})
    times = np.r_[np.linspace(1, 300, 3000), 11_000]
    run = (s.k, s.reference_releases(), times, np.array([[105.0, 35], [132, 41]]))
    exact, seen = Simulator(s.aquifer).at_points(*run), Simulator(s.aquifer, engine).at_points(*run)
    assert seen.max(axis=0) == pytest.approx(exact.max(axis=0), rel=0.05)
    assert times[seen.argmax(axis=0)] == pytest.approx(times[exact.argmax(axis=0)], rel=0.1)


def test_a_run_that_takes_in_half_of_the_release_is_stopped(engine, monkeypatch):
    def halved(*given):
        schedule = plan(*given)
        return replace(schedule, rates=schedule.rates / 2)

    monkeypatch.setattr(f"{type(engine).__module__}.plan", halved)
    s = study(STRIP)
    with pytest.raises(EngineError, match=r"fails its mass balance.*-50\.0%"):
        Simulator(s.aquifer, engine).maps(s.k, s.reference_releases(), s.key_times)


def fake_mf6(folder, monkeypatch, script):
    version = '[ "$1" = --version ] && exec echo mf6: 6.8.1'
    (folder / "mf6").write_text(f"#!/bin/sh\n{version}\necho 'the listing' > mfsim.lst\n{script}\n")
    (folder / "mf6").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo 'ERROR REPORT: no convergence'; exit 2", "no convergence"),
        ("echo stopped half-way", "stopped half-way"),
        ("exec sleep 60", "stopped after 1 s"),
    ],
)
def test_a_failed_run_is_named_and_keeps_its_listing(script, message, tmp_path, monkeypatch):
    fake_mf6(tmp_path, monkeypatch, script)
    s, engine = study(), make_engine(EngineSettings(name="mf6", timeout=1), tmp_path / "failed")

    def run(row, rng):
        return Simulator(s.aquifer, engine).maps(s.k, s.reference_releases(), s.key_times)

    with pytest.raises(
        EngineError, match=f"(?s)2 of 2 .*realization 7: .*{message}.*realization 8"
    ):
        Batch(1, "base", 7, 9).each("runs", run)
    assert [p.read_text() for p in tmp_path.glob("failed/*/*.lst")] == ["the listing\n"] * 2


def test_says_how_to_get_mf6_when_it_cannot_be_installed(tmp_path, monkeypatch):
    async def offline(package, prefix):
        raise ConnectionError("no route")

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLUMEWISE_CACHE", str(tmp_path))
    monkeypatch.setattr(mf6_install, "install", offline)
    with pytest.raises(PlumewiseError, match=r"no route.*conda install -c conda-forge modflow6"):
        mf6_install.find_mf6()
