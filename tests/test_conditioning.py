"""A forecast under an inferred error starts from the samples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import t as student

from plumewise.batch import Batch
from plumewise.engines.simulator import Simulator
from plumewise.forecast.ceilings import receptor_ceilings
from plumewise.forecast.ensemble import run_batch
from plumewise.forecast.misfit import record_of
from plumewise.forecast.realizations import realizations
from plumewise.forecast.receptors import receptor_table
from plumewise.inference.errors.density import sample_errors
from plumewise.inference.errors.prediction import well_misfits
from plumewise.jobs.division import watch
from plumewise.responses.misses import no_error
from plumewise.site.samples import LabResults, Sampling
from tests.analytic import wilson_miller
from tests.studies import study, with_samples
from tests.test_unknown_error import density

SIZES = {"error.sample": 0.05, "error.well": 1.0, "error.drift": 0.2, "error.floor": 0.01}
WELLS = {"A": [100, 62.5], "B": [150, 72.5], "C": [150, 45], "D": [20, 110]}
TIMES = np.linspace(300, 600, 7)


def plume(x, y, t):
    site = {"velocity": 0.25, "dispersivity": (10, 2), "water": 3}
    return wilson_miller(x - 52.5, y - 62.5, t, rate=1000, **site)


def forecast(folder, factors, *changes):
    """Forecast a known source whose samples are the model's times each well's factor."""
    receptors = WELLS | {"beside A": [103, 62.5], "far": [110, 10]}
    receptors["fence"] = {"line": [[150, 1], [150, 124]]}
    asked = {"times": [600, 700, 4000], "threshold": 60, "receptors": receptors}
    s = study({"aquifer.grid.refine": 1, "forecast": asked}, *changes)
    well, time = np.arange(4).repeat(len(TIMES)), np.tile(TIMES, 4)
    places = np.array([*WELLS.values()], float)
    seen = (
        np.array([plume(*places[n], t) for n, t in zip(well, time)])
        * np.broadcast_to(np.transpose(factors), (len(TIMES), 4)).T.ravel()
    )
    sampling = Sampling(tuple(WELLS), places, well, time)
    s = with_samples(s, sampling, LabResults(seen.clip(0.01), seen < 0.01, 0, 0))
    space, batch = s.space.replacing(SIZES), Batch(1, "base", 0, 60)
    runs = realizations(batch, Simulator(s.aquifer), s.k, space, None)
    record = record_of(np.empty((1, 0)), space, s.aquifer.cells, s.sampling, s.results)
    found = run_batch(batch, runs, space, s.forecast_times, watch(s), None, record, s.present)
    found.to_netcdf(folder / "runs.nc")
    table = receptor_table([folder / "runs.nc"], s.receptors, (), None)
    return s, found, table.set_index(["receptor", "quantity"]).sort_index()


def test_receptors_and_maps_start_from_wells_that_the_model_misses(tmp_path):
    s, runs, rows = forecast(tmp_path, [3, 1, 0.2, 1])
    sampled = {"A": 3 * plume(*WELLS["A"], 600), "C": 0.2 * plume(*WELLS["C"], 600)}
    for name, last in sampled.items():
        now = rows.loc[name].loc["now"]
        assert 0.7 * last < now.q05 < last < now.q95 < 1.4 * last
        mapped = runs.concentration[:, 0, s.aquifer.grid.cell_at(*WELLS[name])]
        assert np.median(mapped) == pytest.approx(last, rel=0.12)
    assert plume(*WELLS["A"], 600) < 60 < sampled["A"]
    assert rows.loc["A", "exceedance_now"]["mean"].item() > 0.95
    assert rows.loc["beside A", "now"].q50.item() > 2 * plume(103, 62.5, 600)
    later = rows.loc["A", "concentration"].dropna(subset="time")
    assert np.diff(later.q95 / later.q05).min() > 0
    far = rows.loc["far"].loc["now"]
    assert 2 * far.q05 < plume(110, 10, 600) < far.q95 / 2


@pytest.mark.parametrize(("high", "least", "most"), [(1, 2, 5), (3, 6, 10)])
def test_a_jump_in_the_last_samples_is_followed(tmp_path, high, least, most):
    factors = np.ones((4, len(TIMES)))
    factors[0, -high:] = 8
    _, _, rows = forecast(tmp_path, factors)
    now, level = rows.loc["A"].loc["now"], plume(*WELLS["A"], 600)
    assert least < now.q50 / level < most
    assert now.q95 > 8 * level


def test_what_a_well_has_over_the_model_does_not_come_before_the_plume(tmp_path):
    _, _, rows = forecast(tmp_path, [1, 5, 1, 1], {"forecast.threshold": 1})
    exact = next(t for t in range(1, 600) if 5 * plume(*WELLS["B"], t) > 1)
    assert rows.loc["B"].loc["arrival"].q50 == pytest.approx(exact, rel=0.2)


def test_the_discharge_across_a_line_follows_the_wells_on_it(tmp_path):
    fitting, low = (forecast(tmp_path, [1, each, each, 1])[1] for each in (1, 0.2))
    # The plume has nearly come to its steady state, in which the line carries the whole release.
    assert np.median(fitting.crossing[:, -1, 0]) == pytest.approx(900, rel=0.15)
    assert np.median(low.crossing[:, -1, 0]) < 400


def test_no_solute_comes_before_the_release_or_stays_long_after_the_plume(tmp_path):
    _, _, rows = forecast(tmp_path, [3, 1, 1, 1], {"sources.0.end": 600})
    for name in WELLS:
        curve = rows.loc[name, "breakthrough"]
        assert curve.q95.iloc[0] == 0
        assert curve.q95.iloc[-1] < 1e-3


def test_no_misfit_takes_the_water_past_the_concentration_of_its_source(tmp_path):
    held = {"name": "pool", "x": 52.5, "y": 62.5, "radius": 10, "concentration": 80}
    _, runs, rows = forecast(tmp_path, [3, 1, 1, 1], {"sources.0": held})
    assert runs.concentration.max() == pytest.approx(80, rel=1e-3)
    assert rows.loc["A", "concentration"].q95.max() == pytest.approx(80, rel=1e-3)


def test_a_pumping_well_holds_no_more_than_the_rates_over_its_water():
    pond = {"name": "pond", "x": 50, "y": 60, "water_rate": 5, "concentration": 200}
    pump = {"aquifer.pumping": [{"name": "P", "x": 150, "y": 60, "rate": 90}]}
    receptors = {"near": [60, 60], "supply": {"pump": "P"}}
    s = study(pump, {"sources.0": pond, "forecast.receptors": receptors})
    (run,) = realizations(Batch(1, "", 0, 1), Simulator(s.aquifer), s.k, s.space, None)
    assert receptor_ceilings(run, s.space, watch(s), 200) == pytest.approx([200, 5 * 200 / 90])


@given(st.lists(st.floats(7, 14), min_size=4, max_size=4), st.floats(0.05, 1))
def test_the_forecast_at_a_well_is_the_likelihood_of_one_more_sample(seen, shared):
    sampling = Sampling(("A",), np.zeros((1, 2)), np.zeros(3, int), np.arange(3.0))
    errors = sample_errors(
        sampling, LabResults(np.r_[seen[:3]], np.zeros(3, bool), 0, 0), no_error(3), 1
    )
    misfits = well_misfits(errors, sampling, np.array([0.2, shared, 1 / 3, 2]), np.full(3, 10.0))
    centre, scale = misfits.at(np.array(0), np.array(3.0))
    forecast = student(4, np.arcsinh(10 / 2) + centre, scale).pdf(np.arcsinh(seen[3] / 2))
    four, three = (density(seen[:n], [False] * n, [10.0] * n, [0.2, shared, 2]) for n in (4, 3))
    assert forecast / np.hypot(seen[3], 2) == pytest.approx(four / three)
