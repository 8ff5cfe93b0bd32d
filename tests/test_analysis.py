import numpy as np
import pytest
import xarray as xr

from plumewise.engines.simulator import Maps
from plumewise.experiments.metrics import forecast_metrics
from plumewise.forecast import maps
from plumewise.forecast.ensemble import stack_maps
from plumewise.forecast.maps import reduce_ensemble
from plumewise.forecast.regions import regions
from plumewise.inference.summary import summarise
from plumewise.report.numbers import estimate
from plumewise.site.units import Units
from tests.studies import ensemble, study
from tests.test_samplers import WIDE, sample, space_of


def test_reduction_in_chunks_gives_the_papers_metrics(tmp_path, monkeypatch):
    aquifer, rng, times = study().aquifer, np.random.default_rng(0), np.array([1.0, 2.0])
    runs = [Maps(rng.random(1025), rng.lognormal(size=(2, 1025)), 1, 0.0) for _ in range(31)]
    paths = [tmp_path / "a.nc", tmp_path / "b.nc"]
    stack_maps(runs[1:12], times).assign(grid_error=0.0).to_netcdf(paths[0])
    stack_maps(runs[12:], times).to_netcdf(paths[1])
    monkeypatch.setattr(maps, "VALUES_IN_MEMORY", 10_000)
    thresholds = {"head": 0.5, "concentration": 2.0}
    forecast = reduce_ensemble(paths, aquifer, thresholds, stack_maps(runs[:1], times))

    true, *values = (run.concentration[1] for run in runs)
    values, last = np.array(values), forecast.isel(time=1)
    low, high = np.quantile(values, [0.025, 0.975], axis=0)
    np.testing.assert_allclose(last.concentration_q975.values.ravel(), high, rtol=1e-6)
    np.testing.assert_allclose(last.concentration_exceedance.values.ravel(), (values > 2).mean(0))
    np.testing.assert_allclose(last.peak, values.max(1), rtol=1e-6)
    metrics = forecast_metrics("s", forecast, 2.0, 25).query("time == 2").set_index("metric").value
    assert metrics.to_dict() == pytest.approx(
        {
            "I1": ((values - values.mean(0)) ** 2).mean(),
            "I2": (values - true).mean(),
            "I2_absolute": np.abs(values - true).mean(),
            "I3": ((values - true) ** 2).mean(),
            "band_area": 25 * ((low <= 2) & (high > 2)).sum(),
            "area_above": 25 * (values > 2).sum(1).mean(),
            **{
                f"area_above_q{n:02}": 25 * np.percentile((values > 2).sum(1), n)
                for n in (5, 50, 95)
            },
        },
        rel=1e-5,
    )


def test_a_realization_does_not_depend_on_its_batch():
    s = study({"sources.0.x": {"uniform": [30, 70]}})
    whole, part = (ensemble(s, first, 4)[0] for first in (0, 2))
    xr.testing.assert_identical(whole.drop_vars("grid_error").isel(realization=[2, 3]), part)
    assert (whole.concentration[0] != whole.concentration[1]).any()


def test_the_summary_of_a_gaussian_and_of_unconverged_chains():
    good, _ = sample([1], [[3.0]], np.array([[4.0]]), name="metropolis")
    bad, _ = sample([1], [[3.0]], np.array([[4.0]]), name="metropolis", steps=100, max_steps=100)
    summary = summarise(
        {"good": good, "bad": bad}, space_of(WIDE, 1).parameters, Units(), {}
    ).set_index("scenario")
    expected = {"mean": 3, "sd": 2, "q95": 6.29, "q025": -0.92, "skew": 0, "kurtosis": 3, "map": 3}
    assert summary.loc["good", list(expected)].to_dict() == pytest.approx(expected, abs=0.12)
    assert summary.loc["good", "optimal"] == pytest.approx(3, abs=0.7)
    assert summary.loc["bad", list(expected)].isna().all()
    assert summary.loc["bad", "ess"] < 1000


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ((128.253, 122.3, 134.19), "128 m (122 to 134)"),
        ((5412345.67, 5412344.1, 5412347.2), "5,412,345.7 m (5,412,344.1 to 5,412,347.2)"),
        ((12.3, 0.0456, 2345), "12 m (0.046 to 2,300)"),
    ],
)
def test_estimates_show_the_digits_that_are_known(values, text):
    assert estimate(*values, unit="m") == text


def test_a_sources_regions_keep_to_its_search_area():
    points = np.random.default_rng(0).random((2, 4000))
    x, y = points[:, points.sum(axis=0) < 1]
    triangle = np.array([[0, 0, 1, 0], [1, 0, 0, 1], [0, 1, 0, 0]], float)
    found = regions(x, y, 300, np.array([[0, 1], [0, 1]]), triangle)
    rows, columns = np.nonzero(found.density >= found.levels[0])
    assert min(found.x.min(), found.y.min()) >= 0
    assert (found.x[columns] + found.y[rows]).max() <= 1
    assert len(rows) / found.density.size == pytest.approx(0.495, abs=0.02)
