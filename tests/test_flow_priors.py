"""Priors on recharge, pumping, boundary heads and conductances, and the routes that studies get."""

import numpy as np
import pandas as pd
import pytest

from plumewise.engines.simulator import Simulator
from plumewise.errors import StudyError
from plumewise.report.overview import overview
from plumewise.site.medium import varied
from tests.studies import FIELD, SYNTHETIC, plumewise, study, write

RIVER = {"line": [[150, 0], [160, 125]], "bottom": -1}


def stresses(recharge, rate, west, head, leak, stage, bed):
    return {
        "aquifer.recharge": recharge,
        "aquifer.pumping": [
            {"name": n, "x": 99, "y": 40, "rate": r} for n, r in (("A", 2), ("B", rate))
        ],
        "aquifer.fixed_heads": [{"side": "west", "head": west}, {"points": [[2, 2]], "head": 0.9}],
        "aquifer.general_heads": [{"side": "south", "head": head, "conductance": leak}],
        "aquifer.rivers": [RIVER | {"stage": stage, "conductance": bed}],
    }


@pytest.mark.parametrize("refine", [1, 2])
def test_a_draw_gives_the_aquifer_of_a_study_that_states_its_values(refine):
    values = [3e-4, 7.0, 1.2, 0.4, 0.5, 0.1, 3.0]
    uncertain = study(stresses(*({"uniform": [value / 2, 3 * value]} for value in values)))
    assert list(uncertain.priors) == [
        *("aquifer.recharge", "B.rate", "fixed_head_1.head"),
        *("general_head_1.head", "general_head_1.conductance"),
        *("river_1.stage", "river_1.conductance"),
    ]
    stated, places = study(stresses(*values)), np.array([[30.0, 30], [120, 80], [190, 10]])
    found, exact = (
        Simulator(aquifer, least_refine=refine).heads(stated.k, stated.reference_releases(), places)
        for aquifer in (
            varied(uncertain.aquifer, dict(zip(uncertain.priors, values))),
            stated.aquifer,
        )
    )
    np.testing.assert_allclose(found, exact)


def test_heads_alone_give_the_recharge_of_the_parabola(tmp_path):
    x = np.array([42.5, 102.5, 152.5])
    mound = (x - 2.5) * (202.5 - x) / (2 * 150)  # for a unit recharge
    heads = 1 - (x - 2.5) / 200 + 0.01 * mound
    pd.DataFrame({"x": x, "y": 60, "head": heads}).to_csv(tmp_path / "heads.csv", index=False)
    observed = {"heads": {"table": "heads.csv", "error": 0.03}}
    prior = {"aquifer.recharge": {"uniform": [0, 0.03]}, "forecast.realizations": 4}
    write(tmp_path, prior, {"observations": observed, "sampler": {"chains": 12}})
    assert "the recharge is" in " ".join(plumewise(tmp_path, "run", "study.yaml").split())
    (row,) = pd.read_csv(tmp_path / "results/plain/summary.csv").itertuples()
    sd = 0.03 / np.linalg.norm(mound)
    assert (row.mean, row.sd) == (pytest.approx(0.01, abs=0.3 * sd), pytest.approx(sd, rel=0.2))


TRUTH = SYNTHETIC["synthetic"]["truth"]
PRIOR = {"uniform": [1, 20]}


@pytest.mark.parametrize(
    ("changes", "truth", "words"),
    [
        ({"aquifer.conductivity": PRIOR}, {"conductivity.k": 5}, "A response table"),
        (
            {"aquifer.conductivity": PRIOR, "aquifer.recharge": 1e-4},
            {"conductivity.k": 5},
            "A surrogate .* the flow depends on conductivity.k",
        ),
        (
            {"aquifer.conductivity": FIELD | {"mean": 2, "variance": 1}, "sampler": None},
            {},
            "Hamil",
        ),
        (
            {"aquifer.conductivity": FIELD | {"mean": 2, "variance": 1}, "sampler": "emcee"},
            {},
            "A response table.* main patterns, as the study names a sampler",
        ),
    ],
)
def test_check_says_which_route_a_study_gets_and_why(changes, truth, words):
    s = study(SYNTHETIC, changes, {"synthetic.truth": TRUTH | truth})
    assert pd.Series([dict(overview(s))["Route"]]).str.match(words).all()


def test_a_prior_that_could_put_a_river_below_its_bed_is_refused():
    with pytest.raises(StudyError, match="at least -1"):
        study({"aquifer.rivers": [RIVER | {"stage": {"uniform": [-2, 1]}, "conductance": 1}]})
