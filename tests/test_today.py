"""Questions that count from today, and the plume as a whole."""

import numpy as np
import pandas as pd
import pytest

from plumewise.errors import StudyError
from plumewise.forecast.plume import plume_table
from plumewise.report.receptor_answer import _from_today
from plumewise.site.units import Units
from tests.analytic import wilson_miller
from tests.studies import ensemble, receptors_of, study

SITE = {"velocity": 0.25, "dispersivity": (10, 2), "water": 3}


def plume_of(s, folder):
    ensemble(s)[0].to_netcdf(folder / "runs.nc")
    threshold = s.file.forecast.threshold
    table = plume_table([folder / "runs.nc"], s.aquifer, s.units, s.receptors, threshold)
    return table.fillna({"place": ""}).set_index(["quantity", "place", "time"])["mean"].sort_index()


def test_a_receptor_that_the_plume_has_left_differs_from_one_that_it_has_yet_to_reach(tmp_path):
    places = {"left": [70, 62.5], "ahead": [160, 62.5]}
    asked = {"times": [1200], "today": 250, "threshold": 2, "receptors": places}
    rows = receptors_of(study({"sources.0.end": 60, "forecast": asked}), tmp_path)
    times = np.arange(250, 600, 2.0)
    exact = {
        name: np.array(
            [
                np.subtract(
                    *(wilson_miller(x - 52.5, 0, t - lag, rate=1000, **SITE) for lag in (0, 60))
                )
                for t in times
            ]
        )
        for name, (x, _) in places.items()
    }
    for name, curve in exact.items():
        assert rows.loc[name, "now"].q50.item() == pytest.approx(curve[0], rel=0.04)
        assert rows.loc[name, "peak_from_now"].q50.item() == pytest.approx(curve.max(), rel=0.04)
        assert rows.loc[name, "peak_time"].q50.item() == pytest.approx(times[curve.argmax()], abs=9)
        assert rows.loc[name, "exceedance_now"]["mean"].item() == (curve[0] > 2)
        assert rows.loc[name, "exceedance_from_now"]["mean"].item() == (curve.max() > 2)
    assert exact["ahead"][0] < 2 < exact["ahead"].max()


def test_a_peak_past_the_forecasts_end_is_not_given_as_a_time(tmp_path):
    asked = {"times": [300], "today": 100, "receptors": {"well": [160, 62.5]}}
    rows = receptors_of(study({"forecast": asked}), tmp_path)
    assert np.isinf(rows.loc["well", "peak_time"].q05.item())


@pytest.mark.parametrize(
    ("peak_times", "words"),
    [
        ((100, 100, 100), "rises no further"),
        ((100, 150, np.inf), "may or may not rise"),
        ((150, 200, np.inf), "It peaks at"),
        ((150, np.inf, np.inf), "likely still rising"),
        ((np.inf, np.inf, np.inf), "It is still rising"),
    ],
)
def test_the_answer_is_as_sure_of_a_rise_as_the_peaks_times_are(peak_times, words):
    ranges = {"now": (1, 2, 3), "peak_from_now": (6, 9, 13), "peak_time": peak_times}
    rows = pd.DataFrame(ranges, ["q05", "q50", "q95"]).T.assign(time=100, mean=np.nan)
    assert words in _from_today(rows, None, 300, Units())[-1]


def test_a_receptor_within_a_held_source_has_its_concentration(tmp_path):
    held = {"name": "pool", "x": 52.5, "y": 62.5, "radius": 15, "concentration": 1000}
    rows = receptors_of(
        study({"sources.0": held, "forecast.receptors": {"in": [52.5, 62.5]}}), tmp_path
    )
    assert rows.loc["in", "concentration"].q95.max() == pytest.approx(1000)
    assert rows.loc["in", "concentration"].q05.min() > 900


def test_today_cannot_lie_after_the_forecast():
    with pytest.raises(StudyError, match="after the forecast's end"):
        study({"forecast.today": 201})


def test_mass_area_and_length_are_those_of_the_closed_form(tmp_path):
    asked = {"times": [150], "today": 100, "threshold": 5}
    found = plume_of(study({"forecast": asked, "aquifer.retardation": 2}), tmp_path)
    assert found["mass", ""].to_dict() == pytest.approx({100: 1e5, 150: 1.5e5}, rel=0.01)
    x, y = np.meshgrid(np.arange(-29, 80, 2.0), np.arange(1, 30, 2.0))
    # Retardation by 2 is the same plume in half the time.
    above = np.vectorize(lambda x, y: wilson_miller(x, y, 75, rate=1000, **SITE))(x, y) > 5
    assert found["area", "", 150] == pytest.approx(8 * above.sum(), rel=0.08)
    assert found["length", "", 150] == pytest.approx(x[above].max(), abs=5)
    assert (found["growing", "", 100], found["shrinking", "", 100]) == (1, 0)


def test_a_plume_whose_source_is_gone_shrinks_and_a_steady_one_does_not(tmp_path):
    site = {"aquifer.decay": 0.01, "forecast": {"times": [2000], "today": 1100, "threshold": 1}}
    steady, gone = (plume_of(study(site, {"sources.0.end": e}), tmp_path) for e in (None, 1000))
    assert (steady["growing", "", 1100], steady["shrinking", "", 1100]) == (0, 0)
    assert gone["shrinking", "", 1100] == 1
    assert steady["at_boundary", "", 1100] == 0
    lasting = plume_of(study(site, {"aquifer.decay": 0}), tmp_path)
    assert lasting["at_boundary", "", 1100] == 1


@pytest.mark.parametrize("line", [[[120, 1], [120, 124]], [[150, 124], [100, 1]]])
def test_a_steady_plume_carries_its_whole_release_across_a_line_and_into_the_river(tmp_path, line):
    river = {"line": [[202.5, 0], [202.5, 125]], "stage": 0, "bottom": -1, "conductance": 500}
    site = {"aquifer.fixed_heads": [{"side": "west", "head": 1}], "aquifer.rivers": [river]}
    asked = {"times": [20, 5000], "receptors": {"fence": {"line": line}}}
    found = plume_of(study(site, {"forecast": asked}), tmp_path)["discharge"]
    for place in ("fence", "rivers"):
        assert found[place, 20] < 1
        assert found[place, 5000] == pytest.approx(1000, rel=0.05)
