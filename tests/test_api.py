import re

import pytest

from plumewise import api
from tests.studies import ROOT, SYNTHETIC, plumewise, study


def test_the_documented_example_runs(tmp_path, monkeypatch):
    plumewise(tmp_path, "new", "site")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/results.md").read_text())[1], names)
    assert names["plume"].concentration.sum() * 25 * 3 == pytest.approx(1500 * 370, rel=1e-3)
    assert names["results"].table().parameter.tolist() == list(names["study"].priors)
    assert 0 < names["chance"].mean() < 1


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"tank.x": 50}, "give a value for tank.mass_rate"),
        ({"tank.x": 50, "tank.mass_rate": -5}, "cannot be negative"),
        ({"tank.z": 1}, "not a source parameter"),
        ({"tank.x": -5, "tank.mass_rate": 1}, "outside the aquifer"),
    ],
)
def test_simulate_refuses_what_it_cannot_run(values, message):
    with pytest.raises(api.PlumewiseError, match=message):
        api.simulate(study(SYNTHETIC), values)
