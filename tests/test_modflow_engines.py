import os

import flopy
import numpy as np
import pytest
from scipy.special import erfc

from plumewise.batch import Batch
from plumewise.engines import mf6_install, mt3dms
from plumewise.engines.schedule import plan
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.errors import EngineError, PlumewiseError, StudyError
from plumewise.study.schema.settings import EngineSection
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
    schedule = plan(model, s.key_times, None)
    mt3dms.write_input(model, schedule.intervals, tmp_path)
    flow = flopy.modflow.Modflow.load("flow.nam", model_ws=tmp_path, exe_name=None, check=False)
    plume = flopy.mt3d.Mt3dms.load("plume.nam", model_ws=tmp_path, exe_name=None, modflowmodel=flow)
    np.testing.assert_allclose(flow.lpf.hk.array[0, ::-1].ravel(), k, rtol=1e-6)
    assert flow.dis.perlen.array.tolist() == [100, 20, 80]
    assert (plume.adv.mixelm, plume.rct.rc1[0].array.max()) == (-1, pytest.approx(0.004))
    (during,), (after,) = (plume.ssm.stress_period_data[period] for period in (0, 2))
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


def fake_mf6(folder, monkeypatch, script):
    (folder / "mf6").write_text(f"#!/bin/sh\necho 'the listing' > mfsim.lst\n{script}\n")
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
    s, engine = study(), make_engine(EngineSection(name="mf6", timeout=1), tmp_path / "failed")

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
