"""Random combinations of features on a tiny site: each gives a report, or a refusal by the table.

COMBINATIONS=40 runs more of them.
"""

import os
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from plumewise.engines.simulator import Simulator
from plumewise.errors import StudyError
from plumewise.report.cautions import _joint_coverage_cautions
from plumewise.study.capabilities import REFUSALS
from plumewise.study.load import load_study
from tests.studies import PLAIN, changed, plumewise, study, write

RATE = {"loguniform": [300, 3000]}
TINY = {
    "aquifer.grid": {"nx": 12, "ny": 7, "dx": 17, "dy": 18},
    "aquifer.dispersivity": {"longitudinal": 25, "transverse": 8},
    "sources": [
        {"name": "tank", "x": 50, "y": 60, "end": 400, "mass_rate": RATE},
        {"name": "yard", "x": 45, "y": 90, "mass_rate": 100},
    ],
    "observations": {"table": "samples.csv"},
    "forecast": {"times": [500], "threshold": 5, "realizations": 6, "receptors": {"R": [170, 60]}},
    "sampler": {"chains": 4},
    "emulator": {"training": 30, "testing": 10, "refining": 60, "correcting": 40},
}
RIVER = {"line": [[175, 0], [175, 126]], "bottom": -1}
# Each is taken with its own chance.
FEATURES = {
    "stated error": (0.5, {"observations.error": {"relative": 0.3, "absolute": 1}}),
    "unknown place": (0.4, {"sources.0.y": {"uniform": [45, 75]}}),
    "history": (0.3, {"sources.0.history": {"steps": 3}}),
    "suspect": (0.3, {"sources.1.probability": 0.5, "sources.1.mass_rate": {"uniform": [10, 300]}}),
    "held": (
        0.15,
        {"sources.1": {"name": "yard", "x": 45, "y": 90, "concentration": {"uniform": [1, 20]}}},
    ),
    "uncertain K": (0.3, {"aquifer.conductivity": {"loguniform": [8, 30]}}),
    "field": (
        0.35,
        {"aquifer.conductivity": {"mean": {"normal": [2.7, 0.2]}, "variance": 0.2, "length": 60}},
    ),
    "heads": (0.35, {"observations.heads": {"table": "heads.csv", "error": 0.1}}),
    "trend": (
        0.15,
        {
            "observations.heads": "heads.csv",
            "aquifer.fixed_heads": [{"side": "all", "head": "trend"}],
        },
    ),
    "decay": (0.3, {"aquifer.decay": {"uniform": [0, 0.002]}}),
    "background": (0.2, {"aquifer.background": {"uniform": [0, 0.5]}}),
    "dispersivity": (0.15, {"aquifer.dispersivity.longitudinal": {"uniform": [20, 30]}}),
    "recharge": (0.2, {"aquifer.recharge": {"uniform": [0, 3e-4]}}),
    "pumping": (
        0.2,
        {"aquifer.pumping": [{"name": "P", "x": 150, "y": 30, "rate": {"uniform": [0, 8]}}]},
    ),
    "river": (
        0.15,
        {
            "aquifer.rivers": [
                RIVER | {"stage": {"uniform": [0.1, 0.2]}, "conductance": {"loguniform": [0.1, 1]}}
            ]
        },
    ),
    "prior sets": (
        0.2,
        {"prior_sets": {"wide": {}, "near": {"tank.mass_rate": {"loguniform": [500, 2000]}}}},
    ),
    "sensitivity": (0.25, {"sensitivity": {"strata": 20}}),
    "drilling": (0.2, {"drilling": {}}),
    "metropolis": (0.1, {"sampler.name": "metropolis"}),
    "surrogate": (0.1, {"emulator.name": "svr"}),
    "table": (0.1, {"emulator.name": "table"}),
    "compare": (0.1, {"emulator.compare": "kriging"}),
    "fading": (0.25, {"sources.0.half_life": {"loguniform": [500, 5000]}}),
    "residual": (0.25, {"sources.0.residual": {"fraction": {"uniform": [0, 1]}}}),
    "long record": (0.2, {"forecast.today": 400}),
    "no samples": (
        0.1,
        {
            "observations": {"heads": {"table": "heads.csv", "error": 0.1}},
            "emulator": None,
            "drilling": None,
        },
    ),
}


def combination(seed, folder, also=()):
    """Write a study with some of the features, and data that any of them can fit."""
    rng = np.random.default_rng(seed)
    chosen = [name for name, (chance, _) in FEATURES.items() if rng.random() < chance]
    chosen += also
    times = np.linspace(200, 450, 12 if "long record" in chosen else 2)
    places = np.array([[90.0, 60], [110, 88], [135, 45], [150, 75], [70, 30]])
    true = study(TINY, {"observations": None, "emulator": None, "sources.0.mass_rate": 1000})
    rows = [(f"W{n}", *place, time) for n, place in enumerate(places) for time in times]
    samples = pd.DataFrame(rows, columns=["well", "x", "y", "time"])
    made = Simulator(true.aquifer).at_points(true.k, true.reference_releases(), times, places)
    noisy = made.T.ravel() * rng.lognormal(0, 0.2, len(rows))
    samples.assign(concentration=noisy).to_csv(folder / "samples.csv", index=False)
    heads = 1 - (places[:, 0] - 8.5) / 187 + rng.normal(0, 0.01, len(places))
    pd.DataFrame(places, columns=["x", "y"]).assign(head=heads).to_csv(
        folder / "heads.csv", index=False
    )
    print(chosen)
    return write(folder, TINY, *(FEATURES[name][1] for name in chosen))


def route_or_refusal(path):
    try:
        return load_study(path).plan.route
    except StudyError as error:
        message = str(error)
    assert any(refusal.reason in message for refusal in REFUSALS), message
    return "refused"


def test_every_combination_has_a_route_or_a_refusal_from_the_table(tmp_path):
    found = Counter(route_or_refusal(combination(seed, tmp_path)) for seed in range(150))
    assert min(found[route] for route in ("response", "joint", "refused")) > 10
    assert found["refused"] < 60


@pytest.mark.parametrize("seed", range(int(os.environ.get("COMBINATIONS", 5))))
def test_a_combination_runs_to_its_report(seed, tmp_path):
    path = combination(seed, tmp_path)
    refused = route_or_refusal(path) == "refused"
    said = plumewise(tmp_path, "run", "study.yaml", "--cores", "1", code=2 * refused)
    assert refused or "At R" in said
    assert (tmp_path / "results/plain/report.html").exists() != refused


@pytest.mark.parametrize(
    ("features", "cautioned"),
    [
        (["field", "unknown place"], True),
        (["field", "unknown place", "stated error"], False),
        (["field"], False),
        (["unknown place"], False),
    ],
)
def test_a_place_from_joint_inference_with_an_inferred_error_has_a_caution(
    features, cautioned, tmp_path
):
    combination(0, tmp_path)
    s = study(TINY, {"emulator": None}, *(FEATURES[name][1] for name in features), folder=tmp_path)
    assert bool(_joint_coverage_cautions(s)) == cautioned


def test_joint_chains_are_carried_on_for_a_hindcast(tmp_path):
    combination(0, tmp_path, ["long record"])
    write(
        tmp_path,
        *(FEATURES[name][1] for name in ("field", "fading")),
        base=changed(PLAIN, TINY, {"emulator": None}),
    )
    assert route_or_refusal(tmp_path / "study.yaml") == "joint"
    plumewise(tmp_path, "run", "study.yaml")
    model = pd.read_csv(tmp_path / "results/plain/hindcast.csv").iloc[0]
    # The samples' own noise is 0.087 decades, and the rate's prior is far wider than this band.
    assert (model.samples, model.held >= 0.7, model.error < 0.13, model.width < 0.6) == (
        15,
        True,
        True,
        True,
    )
