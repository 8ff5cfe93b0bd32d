"""Boundaries, turned grids, and sources with an extent, against closed forms."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import erfc

from plumewise.engines.builtin.balance import mass_error
from plumewise.engines.simulator import Simulator
from plumewise.forecast.released import released_mass
from plumewise.responses.response import predict_all
from plumewise.responses.table import table_response
from plumewise.site.grid import Grid
from plumewise.site.trend import fit_trend
from tests.analytic import wilson_miller
from tests.studies import SYNTHETIC, receptors_of, study, table_of
from tests.test_builtin_engine import maps

UNIFORM_FLOW = {"velocity": 0.25, "dispersivity": (10, 2), "water": 3}


@pytest.mark.parametrize("refine", [1, 3])
def test_a_general_head_adds_its_resistance(refine):
    leaky = {"aquifer.general_heads": [{"side": "east", "head": 0, "conductance": 1.5}]}
    s = study(
        leaky, {"aquifer.fixed_heads": [{"side": "west", "head": 1}], "aquifer.grid.refine": refine}
    )
    flux = 1 / (200 / 150 + 1 / 1.5)
    assert maps(s).head[:40] == pytest.approx(1 - flux / 150 * 5 * np.arange(40), abs=3e-3)


def test_a_perched_river_leaks_at_a_fixed_rate():
    river = {"side": "west", "stage": 9, "bottom": 8, "conductance": 0.3}
    s = study({"aquifer.rivers": [river], "aquifer.fixed_heads": [{"side": "east", "head": 0}]})
    assert maps(s).head[0] == pytest.approx(0.3 * 200 / 150)


def test_mass_is_kept_beside_a_gaining_river():
    river = {"line": [[90, -10], [110, 140]], "stage": -0.3, "bottom": -2, "conductance": 5}
    s = study({"aquifer.rivers": [river], "sources.0.radius": 9})
    model = Simulator(s.aquifer).model(s.k, s.reference_releases())
    assert abs(mass_error(model, 400)) < 1e-5


@given(st.floats(-180, 180))
def test_turning_the_whole_site_changes_nothing(rotation):
    x, y = Grid(5e5, 5e6, 41, 25, 5, 5, rotation).on_map(10.3, 12.6)
    turned = {"aquifer.grid.rotation": rotation, "aquifer.grid.origin": [5e5, 5e6]}
    found = maps(study(turned, {"sources.0.x": x, "sources.0.y": y})).concentration
    plain = maps(study({"sources.0.x": 51.5, "sources.0.y": 63})).concentration
    np.testing.assert_allclose(found, plain, atol=1e-6 * plain.max())


def test_a_held_source_follows_ogata_and_banks():
    strip = {"name": "s", "area": [[50, 0], [55, 0], [55, 125], [50, 125]], "concentration": 9}
    s = study({"sources.0": strip, "aquifer.background": 1})
    x, spread = 5.0 * np.arange(25), np.sqrt(4 * 2.5 * 200)
    exact = 4 * (erfc((x - 50) / spread) + np.exp(x / 10) * erfc((x + 50) / spread))
    assert maps(s).concentration[1, 10:35] == pytest.approx(exact, abs=0.1)


def test_an_area_source_is_the_sum_of_its_points():
    area = {"name": "a", "area": [[40, 45], [60, 45], [60, 80], [40, 80]], "mass_rate": 1000}
    s = study({"sources.0": area, "aquifer.grid.refine": 3})
    nodes, weights = np.polynomial.legendre.leggauss(8)
    plumes = [
        [wilson_miller(42.5 - 10 * a, 15 - 17.5 * b, 200, rate=250, **UNIFORM_FLOW) for b in nodes]
        for a in nodes
    ]
    found = maps(s).concentration[1, s.aquifer.grid.cell_at(92.5, 77.5)]
    assert found == pytest.approx(weights @ plumes @ weights, rel=0.01)


def test_tables_follow_discs_and_areas_on_a_turned_grid():
    area = {"name": "a", "area": [[30, 70], [50, 70], [40, 95]], "mass_rate": 700}
    s = study(SYNTHETIC, {"aquifer.grid.rotation": 8, "sources.0.radius": 10})
    s = study(
        SYNTHETIC,
        {
            "aquifer.grid.rotation": 8,
            "aquifer.grid.refine": 2,
            "sources": [s.file.sources[0], area],
        },
    )
    draws = s.space.draw(s.aquifer, np.random.default_rng(0), 5)
    forward = [Simulator(s.aquifer).samples(s.k, s.space.releases(d), s.sampling) for d in draws]
    assert predict_all(table_response(table_of(s), s.space), s.space.at(draws)) == pytest.approx(
        np.array(forward), rel=0.01
    )


def test_a_source_keeps_to_its_search_area():
    bent = [[20, 20], [90, 20], [90, 40], [40, 40], [40, 100], [20, 100]]
    s = study({"sources.0": {"name": "t", "within": bent, "mass_rate": 1}})
    draws = s.space.draw(s.aquifer, np.random.default_rng(0), 3000)
    assert shapely.contains_xy(shapely.Polygon(bent), draws).all()
    assert (draws[:, 0] > 40).mean() == pytest.approx(1000 / 2600, abs=0.03)


def test_a_trend_holds_the_true_direction_as_often_as_it_says():
    rng, held = np.random.default_rng(0), []
    for places in rng.uniform(0, 100, (400, 6, 2)):
        trend = fit_trend(places, 9 - places @ [0.012, -0.016] + rng.normal(0, 0.03, 6))
        held.append(abs(trend.direction - 143.13) < 1.645 * trend.errors[1])
    assert np.mean(held) == pytest.approx(0.9, abs=0.04)


def test_first_arrival_at_a_well_and_a_line(tmp_path):
    receptors = {
        "well": [112.5, 72.5],
        "fence": {"line": [[112.5, 0], [112.5, 125]]},
        "far": [200, 5],
    }
    s = study(
        {
            "forecast": {"times": [400], "threshold": 5, "receptors": receptors},
            "aquifer.grid.refine": 2,
        }
    )
    arrivals = receptors_of(s, tmp_path).xs("arrival", level="quantity").q50
    well, fence, far = arrivals[list(receptors)]
    for across, time in ((10, well), (0, fence)):
        assert wilson_miller(60, across, time, rate=1000, **UNIFORM_FLOW) == pytest.approx(
            5, rel=0.03
        )
    assert far == np.inf


def test_released_mass_is_rate_times_duration():
    s = study({"sources.0.start": {"uniform": [0, 100]}, "sources.0.end": 150})
    draws = s.space.draw(s.aquifer, np.random.default_rng(0), 10_000)
    row = released_mass(s.space, draws, 200).iloc[0]
    assert [row.q05, row["mean"], row.q95] == pytest.approx([55e3, 100e3, 145e3], rel=0.01)
