import os

import numpy as np
import pytest

from plumewise.batch import Batch
from plumewise.engines import mf6_install
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.errors import EngineError, PlumewiseError
from plumewise.study.schema.settings import EngineSection
from tests.studies import study
from tests.test_builtin_engine import OBLIQUE, rough_k

SITES = {
    "unconfined": {"aquifer.confined": False, "aquifer.top": 5, "aquifer.recharge": 0.001},
    "reactive": {"aquifer.retardation": 1.5, "aquifer.decay": 0.004, "sources.0.end": 120},
    "oblique": OBLIQUE,
    "wells": {
        "aquifer.pumping": [{"name": "P", "x": 100, "y": 55, "rate": 20}],
        "sources.0": {"name": "w", "x": 51, "y": 64, "water_rate": 2, "concentration": 1e-4},
    },
}


@pytest.mark.parametrize("site", SITES)
def test_agrees_with_the_builtin_engine(site, mf6):
    s = study(SITES[site])
    run = (rough_k(s, 0.5, 1), s.reference_releases(), s.key_times)
    ours, theirs = Simulator(s.aquifer).maps(*run), Simulator(s.aquifer, mf6).maps(*run)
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
    async def offline(prefix):
        raise ConnectionError("no route")

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLUMEWISE_CACHE", str(tmp_path))
    monkeypatch.setattr(mf6_install, "_install", offline)
    with pytest.raises(PlumewiseError, match=r"no route.*conda install -c conda-forge modflow6"):
        mf6_install.find_mf6()
