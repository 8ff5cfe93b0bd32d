"""A study and its results of the first release, commit b20cad5, in cases/first-release."""

import shutil

import pytest

from plumewise.api import Results
from tests.studies import CASES, plumewise

STORED = CASES / "first-release"


def test_its_results_open_whole():
    results = Results(STORED / "stored")
    summary = results.table().set_index("parameter")
    draws = results.posterior()["posterior"]
    assert list(draws) == list(summary.index) == ["tank.y", "tank.mass_rate"]
    assert float(draws["tank.y"].mean()) == pytest.approx(summary["mean"]["tank.y"])
    assert results.forecast().concentration_exceedance.max() == 1
    assert set(results.table("receptors").quantity) > {"concentration", "exceedance", "arrival"}


def test_its_study_runs_over_its_results_to_the_same_answer(tmp_path):
    shutil.copytree(STORED / "stored", tmp_path / "results/first-release")
    plumewise(tmp_path, "run", STORED / "study.yaml")
    then, now = Results(STORED / "stored"), Results(tmp_path / "results/first-release")
    for name in ("summary", "mass", "metrics", "receptors"):
        assert list(then.table(name)) == list(now.table(name))
    assert set(then.forecast()) == set(now.forecast())
    before, after = then.table(), now.table()
    assert ((after["mean"] - before["mean"]).abs() < 0.3 * before.sd).all()
    assert after.sd.values == pytest.approx(before.sd.values, rel=0.15)
