"""Sources that fade, leak on after their end, spill a mass, or have a history with no end."""

import numpy as np
import pytest
from scipy.integrate import quad

from plumewise.engines.settings import EngineSettings
from plumewise.engines.simulator import Simulator, make_engine
from plumewise.responses.design import Runner
from plumewise.responses.response import Network, predict_all
from plumewise.responses.table import table_response
from plumewise.site.releases import HISTORY_SD, MASS_RATE, released_by, strengths_at
from plumewise.site.samples import LabResults, Sampling
from tests.analytic import wilson_miller
from tests.studies import study, table_of, with_samples

FADING = {"half_life": 150, "end": 300, "residual": {"fraction": 0.4, "half_life": 60}}
SOURCE = {"name": "tank", "x": 52.5, "y": 62.5, "start": 20}
PLACES, TIMES = np.array([[82.5, 62.5], [122.5, 72.5]]), np.array([150.0, 310, 500, 900])
SAMPLING = Sampling(("A", "B"), PLACES, np.repeat([0, 1], 4), np.tile(TIMES, 2))


def share_at(time):
    """The strength of a source that is `FADING`, as a share of its first."""
    if time < 300:
        return 0.5 ** ((time - 20) / 150)
    return 0.4 * 0.5 ** (280 / 150 + (time - 300) / 60)


def closed_form(x, y, time):
    """Wilson and Miller's pulse, summed over the release."""
    site = {"rate": 1000, "velocity": 0.25, "dispersivity": (10, 2), "water": 3}

    def pulse(then):
        ahead, behind = (wilson_miller(x, y, time - then + d, **site) for d in (0.05, -0.05))
        return share_at(then) * (ahead - behind) / 0.1

    return quad(pulse, 20, time, points=[min(300, time)], epsrel=1e-3)[0]


def test_a_fading_source_follows_the_closed_form_at_points_and_on_maps():
    s = study({"sources.0": SOURCE | FADING | {"mass_rate": 1000}, "aquifer.grid.refine": 3})
    simulator, releases = Simulator(s.aquifer), s.reference_releases()
    exact = [[closed_form(x - 52.5, y - 62.5, time) for x, y in PLACES] for time in TIMES]
    np.testing.assert_allclose(simulator.at_points(s.k, releases, TIMES, PLACES), exact, 0.01)
    maps = simulator.maps(s.k, releases, TIMES).concentration
    np.testing.assert_allclose(maps[:, s.aquifer.grid.cell_at(*PLACES.T)], exact, 0.03)
    mass = 1000 * quad(share_at, 20, 900, points=[300])[0]
    assert released_by(releases, 900).sum() == pytest.approx(mass)


@pytest.mark.parametrize(
    "amount",
    [{"mass_rate": 1000}, {"concentration": 80}, {"concentration": 500, "water_rate": 2}],
    ids=["rate", "held", "injected"],
)
def test_modflow_agrees_on_a_fading_source(amount, tmp_path):
    s = study({"sources.0": SOURCE | FADING | amount, "aquifer.grid.refine": 1})
    engine = make_engine(EngineSettings("mf6"), tmp_path)
    ours, theirs = (
        simulator.samples(s.k, s.reference_releases(), SAMPLING)
        for simulator in (Simulator(s.aquifer), Simulator(s.aquifer, engine))
    )
    np.testing.assert_allclose(ours, theirs, rtol=0.06, atol=0.003 * ours.max())


def test_a_held_source_keeps_its_cell_at_the_fading_concentration():
    s = study({"sources.0": SOURCE | FADING | {"concentration": 80}, "aquifer.grid.refine": 1})
    maps = Simulator(s.aquifer).maps(s.k, s.reference_releases(), TIMES).concentration
    held = maps[:, s.aquifer.grid.cell_at(52.5, 62.5)]
    np.testing.assert_allclose(held, [80 * share_at(time) for time in TIMES], 1e-4)


UNCERTAIN = {
    "half_life": {"loguniform": [30, 3000]},
    "end": {"uniform": [200, 400]},
    "residual": {"fraction": {"uniform": [0, 1]}, "half_life": {"loguniform": [10, 1000]}},
    "mass_rate": {"uniform": [500, 2000]},
}
RESCALED = {"aquifer.decay": {"uniform": [0, 0.003]}, "aquifer.porosity": {"uniform": [0.2, 0.4]}}


@pytest.mark.parametrize("more", [{}, RESCALED, {"sources.0.history": {"steps": 3}}])
def test_a_table_and_unit_runs_give_what_the_engine_does(more):
    s = study({"sources.0": SOURCE | UNCERTAIN, "aquifer.grid.refine": 1}, more)
    s = with_samples(s, SAMPLING, LabResults(np.ones(8), np.zeros(8, bool), 0.1, 0.1))
    draws = s.space.draw(s.aquifer, np.random.default_rng(1), 5)
    runner = Runner(Simulator(s.aquifer), s.space, Network(SAMPLING, PLACES[:0]), by_source=True)
    runs = runner.run(draws, s.k)
    tabulated = predict_all(table_response(table_of(s), s.space), s.space.at(draws))
    added = np.einsum("dr,drs->ds", s.space.releases(draws)[..., MASS_RATE], runs.units)
    for found in (tabulated, added):
        np.testing.assert_allclose(found, runs.samples, 0.005, 2e-4 * runs.samples.max())


@pytest.mark.parametrize(
    ("timing", "share"), [({}, 1), ({"end": 60}, 0.5), ({"half_life": 20}, 0.5)]
)
def test_a_mass_is_released_whole(timing, share):
    source = SOURCE | {"mass": 5000} | timing
    releases = study({"sources.0": source, "units": {"time": "h"}}).reference_releases()
    assert released_by(releases, 1e6).sum() == pytest.approx(5000)
    assert released_by(releases, 40).sum() == pytest.approx(5000 * (share if timing else 20 / 24))


def test_a_history_with_no_end_goes_on_from_its_last_rate_less_and_less_surely():
    s = study({"sources.0.history": {"steps": 4}, "forecast.times": [200]})
    releases = s.space.releases(s.space.draw(s.aquifer, np.random.default_rng(1), 2000))
    np.testing.assert_allclose(released_by(releases, 200).sum(axis=1), 200 * 1000)
    last, *later = (
        np.log((strengths_at(releases, time) * releases[..., MASS_RATE]).sum(axis=1))
        for time in (199, 210, 500, 5000)
    )
    assert np.abs(np.mean(later - last, axis=1)).max() < 0.1
    spreads = np.std(later - last, axis=1)
    assert spreads[0] < spreads[1] < spreads[2] < 1.05 * HISTORY_SD
