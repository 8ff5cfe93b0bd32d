"""Receptors against the closed form of a plume in uniform flow."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq, minimize_scalar

from plumewise.engines.simulator import Simulator
from plumewise.errors import StudyError
from plumewise.forecast.moments import first_arrival, interpolated, moments_for, stored_moments
from tests.analytic import wilson_miller
from tests.studies import plumewise, receptors_of, study, write

COARSE = {
    "aquifer.grid": {"nx": 31, "ny": 13, "dx": 10, "dy": 10},
    "aquifer.fixed_heads.0.head": 1.5,
}
NARROW = {"aquifer.dispersivity": {"longitudinal": 1, "transverse": 0.1}}
PUMP = {"aquifer.pumping": [{"name": "PW-1", "x": 150, "y": 60, "rate": 250}]}


def exact(s, place, velocity):
    """The concentration at a place through time, from the study's one source."""
    source, aquifer = s.file.sources[0], s.aquifer
    plume = {"rate": source.mass_rate, "velocity": velocity, "water": 3}
    plume["dispersivity"] = aquifer.longitudinal, aquifer.transverse
    x, y = np.subtract(place, (source.x, source.y))
    ages = (source.start, np.inf if source.end is None else source.end)
    return lambda t: np.dot([wilson_miller(x, y, t - age, **plume) for age in ages], [1, -1])


def narrow_plume_trial(rng, refine, folder, dispersivity=1, count=30):
    """Receptors at random on the axis, flanks and edge of a plume, out to 3.3 sd."""
    source, way = rng.uniform((45, 60), (55, 70)), rng.uniform(20, 220, count)
    across = rng.uniform(-3.3, 3.3, count) * np.sqrt(0.2 * dispersivity * way).clip(max=9)
    places = {f"R{n}": place.tolist() for n, place in enumerate(source + np.c_[way, across])}
    changes = {"sources.0.x": float(source[0]), "sources.0.y": float(source[1])}
    changes["aquifer.dispersivity"] = {
        "longitudinal": dispersivity,
        "transverse": dispersivity / 10,
    }
    changes["forecast"] = {"times": [1500], "threshold": 0.1, "receptors": places}
    s = study(COARSE, changes, {"aquifer.grid.refine": refine})
    table, rows = receptors_of(s, folder), []
    for name, place in places.items():
        curve = exact(s, place, 0.25)
        truths = {"concentration": curve(1500)}
        if curve(1500) > 0.2:
            truths["arrival"] = brentq(lambda t, curve=curve: curve(t) - 0.1, 1, 1500)
        for quantity, true in truths.items():
            low, middle, high = overall(table, name, quantity)[["q05", "q50", "q95"]]
            rows.append(
                (quantity, low <= true <= high, abs(middle / true - 1), (high - low) / true)
            )
    return pd.DataFrame(rows, columns=["quantity", "held", "error", "width"])


def overall(table, name, quantity):
    rows = table.loc[[(name, quantity)]]
    return rows[rows.time.isna()].iloc[0]


@pytest.mark.parametrize("end", [365, 10_950, 365_000])
def test_a_one_day_spill_has_its_peak_and_arrival_whatever_the_forecasts_length(end, tmp_path):
    forecast = {"times": [end], "threshold": 5, "receptors": {"well": [152.5, 62.5]}}
    spill = {"sources.0.end": 1, "sources.0.mass_rate": 1e5, "aquifer.conductivity": 100}
    s = study(COARSE, spill, {"forecast": forecast})
    curve, table = exact(s, (152.5, 62.5), 5 / 3), receptors_of(s, tmp_path)
    peak = minimize_scalar(lambda t: -curve(t), bounds=(10, 100))
    assert overall(table, "well", "concentration").q50 == pytest.approx(-peak.fun, rel=0.02)
    assert overall(table, "well", "exceedance")["mean"] == 1
    arrival = brentq(lambda t: curve(t) - 5, 5, peak.x)
    assert overall(table, "well", "arrival").q50 == pytest.approx(arrival, rel=0.02)
    assert table.loc[("well", "breakthrough")].q50.max() == pytest.approx(-peak.fun, rel=0.02)


def test_the_arrival_of_a_spill_is_not_blurred_by_the_decades_of_an_older_leak(tmp_path):
    spill = {
        "name": "spill",
        "x": 52.5,
        "y": 62.5,
        "start": 14_000,
        "end": 14_001,
        "mass_rate": 1e6,
    }
    leak = {"name": "leak", "x": 52.5, "y": 62.5, "mass_rate": 50}
    forecast = {"times": [15_000], "threshold": 20, "receptors": {"well": [102.5, 62.5]}}
    s = study(COARSE, {"sources": [spill, leak], "forecast": forecast})
    steady = wilson_miller(50, 0, 14_000, rate=50, velocity=0.25, dispersivity=(10, 2), water=3)
    arrival = brentq(lambda t: exact(s, (102.5, 62.5), 0.25)(t) + steady - 20, 14_002, 14_130)
    found = overall(receptors_of(s, tmp_path), "well", "arrival")
    assert arrival - 5 < found.q05 <= found.q95 < arrival + 5


def test_a_low_threshold_is_first_passed_at_the_foot_of_the_front(tmp_path):
    forecast = {"times": [10_950], "threshold": 0.005, "receptors": {"well": [252.5, 62.5]}}
    s = study(COARSE, {"aquifer.conductivity": 100, "forecast": forecast})
    arrival = brentq(lambda t: exact(s, (252.5, 62.5), 5 / 3)(t) - 0.005, 5, 200)
    found = overall(receptors_of(s, tmp_path), "well", "arrival")
    assert found.q50 == pytest.approx(arrival, rel=0.02)


@pytest.mark.parametrize("refine", [None, 2])
def test_ranges_hold_the_closed_form_with_nothing_but_the_grid_uncertain(refine, tmp_path):
    rng = np.random.default_rng(0)
    # The receptors of one site share much of their grid error, so coarse cells need several.
    found = pd.concat(narrow_plume_trial(rng, refine, tmp_path) for _ in range(4 if refine else 1))
    assert found.groupby("quantity").held.mean().min() >= 0.8
    assert refine or found.width.quantile(0.9) < 0.3


def test_a_narrow_plume_does_not_pass_between_the_points_of_a_line(tmp_path):
    forecast = {"times": [600], "receptors": {"fence": {"line": [[80, 30], [80, 90]]}}}
    s = study(COARSE, NARROW, {"forecast": forecast, "sources.0.y": 60})
    found = overall(receptors_of(s, tmp_path), "fence", "concentration")
    assert found.q50 == pytest.approx(exact(s, (80, 60), 0.25)(600), rel=0.06)


def test_a_source_that_may_move_is_followed_backward_with_the_forward_answer(tmp_path):
    forecast = {"times": [400], "realizations": 3, "receptors": {"well": [140, 70]}}
    moving = {"sources.0.x": {"uniform": [52.49, 52.51]}, "sources.0.end": 150}
    fixed = {"aquifer.grid.refine": 2, "forecast": forecast, "sources.0.end": 150}
    forward = study(fixed)
    times = np.linspace(1, 400, 400)
    run = Simulator(forward.aquifer).at_points(
        forward.k, forward.reference_releases(), times, np.array([[140.0, 70]])
    )
    found = overall(receptors_of(study(fixed, moving), tmp_path), "well", "concentration")
    assert found.q50 == pytest.approx(run.max(), rel=0.01)


@pytest.mark.parametrize("receptor", [{"supply": {"pump": "PW-1"}}, {"pw-1": [153, 63]}])
def test_a_pumping_well_that_catches_the_plume_gives_its_rate_over_the_water(receptor, tmp_path):
    s = study(COARSE, PUMP, {"forecast": {"times": [5000], "receptors": receptor}})
    found = overall(receptors_of(s, tmp_path), *receptor, "concentration")
    assert found.q50 == pytest.approx(1000 / 250, rel=0.01)


@pytest.mark.parametrize(
    ("receptor", "message"),
    [({"supply": {"pump": "PW-2"}}, "there are: PW-1"), ({"PW-1": [250, 63]}, "lies 100 from it")],
)
def test_a_receptor_that_is_no_pumping_well_is_not_taken_for_one(receptor, message):
    with pytest.raises(StudyError, match=message):
        study(COARSE, PUMP, {"forecast.receptors": receptor})


@pytest.mark.parametrize("times", [[10_950], [300, 2000, 10_950]])
def test_shares_are_of_the_mass_that_arrives_and_not_of_the_maps_dates(times, tmp_path):
    sources = [
        {"name": "refinery", "x": 50, "y": 60, "end": 1000, "mass_rate": 90},
        {"name": "garage", "x": 80, "y": 65, "end": 10_000, "mass_rate": 1},
    ]
    forecast = {"times": times, "receptors": {"supply": {"pump": "PW-1"}}}
    s = study(COARSE, PUMP, {"sources": sources, "forecast": forecast})
    shares = receptors_of(s, tmp_path).loc[("supply", "share")].set_index("source").q50
    assert shares.to_dict() == pytest.approx({"refinery": 0.9, "garage": 0.1}, abs=0.003)


def test_a_lines_shares_go_by_the_water_that_crosses_it(tmp_path):
    np.savetxt(tmp_path / "k.txt", np.repeat([40.0, 4], [6, 7])[:, None] * np.ones(31))
    sources = [
        {"name": "gravel", "x": 50, "y": 105, "end": 100, "mass_rate": 30},
        {"name": "sand", "x": 50, "y": 25, "end": 100, "mass_rate": 10},
    ]
    forecast = {"times": [20_000], "receptors": {"fence": {"line": [[150, 0], [150, 130]]}}}
    changes = {
        "sources": sources,
        "forecast": forecast,
        "aquifer.conductivity": {"raster": "k.txt"},
    }
    table = receptors_of(study(COARSE, changes, folder=tmp_path), tmp_path)
    shares = table.loc[("fence", "share")].set_index("source").q50
    assert shares.to_dict() == pytest.approx({"gravel": 0.75, "sand": 0.25}, abs=0.01)


@given(st.floats(0.1, 3000), st.floats(0.04, 0.4), st.floats(1.5, 1000))
def test_the_stored_moments_keep_any_pulse(travel, width, longer):
    releases = study({"sources.0.end": travel / 100}).reference_releases()
    given = np.array([0, 3 * travel * longer])
    moments = moments_for(releases, given)

    def pulse(t):
        return np.exp(-((np.log(t / travel + 1e-300) / width) ** 2) / 2)

    kept = moments[stored_moments(moments, pulse(moments), given)]
    times = travel * np.exp(width * np.linspace(-4, 2.5, 50))
    np.testing.assert_allclose(interpolated(times, kept, pulse(kept)), pulse(times), rtol=0.03)
    arrival = first_arrival(kept, pulse(kept), np.exp(-2))
    assert arrival == pytest.approx(travel * np.exp(-2 * width), rel=0.003)


def test_the_answer_covers_every_receptor_and_the_worst_first(tmp_path):
    receptors = {name: [10, 5 + n] for n, name in enumerate("abcde")}
    receptors |= {"flank": [120, 100], "town supply": [120, 62.5]}
    forecast = {"times": [20_000], "threshold": 5, "receptors": receptors}
    write(tmp_path, COARSE, {"forecast": forecast, "sources.0.end": 1000})
    said = " ".join(plumewise(tmp_path, "run", "study.yaml").split())
    assert said.index("At town supply") < said.index("At flank") < said.index("a, b, c, d and e")
    assert "measured at" not in said  # The plume has gone, and its map has no grid error to tell.
