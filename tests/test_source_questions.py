"""Release histories, how many sources and which, grid error, and where to drill."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import entr
from scipy.stats import norm

from plumewise.engines.simulator import Simulator
from plumewise.forecast.drilling import about_event, about_parameters, best_places, information_gain
from plumewise.forecast.released import rate_histories
from plumewise.inference.posterior import draws_of, has_converged
from plumewise.report.cautions import _has_several_modes
from plumewise.responses.design import Runner
from plumewise.responses.probes import probe_runs
from plumewise.responses.resolution import grid_error_near, resolve
from plumewise.responses.response import Network, predict_all
from plumewise.responses.table import table_response
from plumewise.site.samples import LabResults, Sampling
from tests.analytic import wilson_miller
from tests.studies import study, table_of
from tests.test_source_identification import identify

SITE = {"velocity": 0.25, "dispersivity": (10, 2), "water": 3}
RATE = {"loguniform": [200, 4000]}


def sampled(s, places, times, releases, noise=0.05):
    """The study with noiseless samples of the analytical plumes of (x, y, start, end, rate)."""
    places = np.array(places, float)
    well, time = (
        np.repeat(range(len(places)), len(times)),
        np.tile(times, len(places)).astype(float),
    )
    exact = [
        sum(
            sign * wilson_miller(px - x, py - y, t - moment, rate=rate, **SITE)
            for x, y, start, end, rate in releases
            for sign, moment in ((1, start), (-1, end))
        )
        for (px, py), t in zip(places[well], time)
    ]
    sampling = Sampling(tuple(map(str, range(len(places)))), places, well, time)
    return replace(s, sampling=sampling, results=LabResults(np.array(exact), well < 0, noise, 0.3))


def test_three_pulses_are_recovered():
    history = {"end": 1400, "history": {"steps": 7}, "mass_rate": RATE}
    s = study({f"sources.0.{key}": value for key, value in history.items()})
    true = np.array([0, 2000, 0, 800, 0, 3000, 0])
    pulses = [
        (52.5, 62.5, 200 * step, 200 * step + 200, rate) for step, rate in enumerate(true) if rate
    ]
    s = sampled(s, [(87.5, 62.5)], range(150, 1700, 100), pulses)
    posterior = identify(s, s.results)
    history = rate_histories(s.space, draws_of(posterior, s.space.priors))
    assert has_converged(posterior)
    assert history.start.tolist() == list(range(0, 1400, 200))
    assert history.q05.min() >= 0
    np.testing.assert_allclose(history.q50, true, rtol=0.08, atol=100)


def test_a_symmetric_site_shows_both_modes_in_their_priors_proportion():
    s = study({"sources.0.y": {"normal": [72.5, 20], "bounds": [25, 100]}})
    s = sampled(s, [(102.5, 62.5), (132.5, 62.5)], [300, 500], [(52.5, 77.5, 0, np.inf, 1000)])
    posterior = identify(s, s.results)
    y = posterior["posterior"]["tank.y"].values.ravel()
    north, south = norm(72.5, 20).pdf([77.5, 47.5])
    assert has_converged(posterior)
    assert (y > 62.5).mean() == pytest.approx(north / (north + south), abs=0.03)
    assert _has_several_modes(y, 2000)
    assert not _has_several_modes(y[y > 62.5], 2000)


def test_suspects_have_the_probabilities_that_quadrature_gives():
    suspects = [
        {"name": "north", "x": 52.5, "y": 77.5, "mass_rate": RATE, "probability": 0.6},
        {"name": "south", "x": 52.5, "y": 47.5, "mass_rate": RATE, "probability": 0.2},
    ]
    s = sampled(
        study({"sources": suspects}), [(102.5, 62.5)], [300, 500], [(52.5, 77.5, 0, np.inf, 1000)]
    )
    table, posterior = table_of(s), identify(s, s.results)
    rates = 200 * 20 ** ((np.arange(150) + 0.5) / 150)
    nodes, exact = np.stack(np.meshgrid(rates, rates), -1).reshape(-1, 2), {}
    for present, chance in {(1, -1): 0.6 * 0.8, (-1, 1): 0.4 * 0.2, (1, 1): 0.6 * 0.2}.items():
        draws = np.c_[nodes, np.tile(present, (len(nodes), 1))][:, [0, 2, 1, 3]]
        simulated = predict_all(table_response(table, s.space), s.space.at(draws))
        fits = norm(simulated, np.hypot(0.05 * simulated, 0.3)).pdf(s.results.concentration)
        exact[present] = chance * fits.prod(axis=1).mean()
    found = np.sign(draws_of(posterior, s.space.suspects.values()))
    assert has_converged(posterior)
    for present, weight in exact.items():
        assert (found == present).all(axis=1).mean() == pytest.approx(
            weight / sum(exact.values()), abs=0.03
        )


@pytest.mark.parametrize("count", [1, 2])
def test_the_number_of_unnamed_sources_is_found(count):
    anywhere = {"x": {"uniform": [30, 70]}, "y": {"uniform": [30, 95]}, "mass_rate": RATE}
    s = study({"sources": [anywhere | {"name": name, "probability": 0.5} for name in "abc"]})
    wells = [(x, y) for x in (87.5, 122.5) for y in (32.5, 47.5, 62.5, 77.5, 92.5)]
    true = [(42.5, 42.5, 0, np.inf, 1000), (57.5, 82.5, 0, np.inf, 1500)][:count]
    s = sampled(s, wells, [150, 400], true, noise=0.1)
    posterior = identify(s, s.results)
    draws = posterior["posterior"]
    counts = sum(draws[f"{name}.present"].values > 0 for name in "abc")
    assert has_converged(posterior)
    assert np.bincount(counts.ravel()).argmax() == count == counts.min()
    places = sorted(float(draws[f"{name}.y"].median()) for name in "ab"[:count])
    assert places == pytest.approx([y for _, y, *_ in true], abs=2)


def test_the_shift_towards_finer_cells_lessens_grid_error_and_the_rest_is_carried():
    s = study({"aquifer.grid": {"nx": 21, "ny": 13, "dx": 10, "dy": 10}})
    s = sampled(s, [(90, 60), (120, 72)], [150, 300], [(52.5, 62.5, 0, np.inf, 1000)])
    probes, k = probe_runs(s.aquifer, s.space, s.k, None, None, np.random.default_rng(0))
    exact, errors = s.results.concentration, []
    for most_cells in (0, 20_000):
        found = resolve(Simulator(s.aquifer), probes[0][:2], k, probes, s.sampling, most_cells)
        simulator = Simulator(s.aquifer, least_refine=found.refine)
        runner = Runner(simulator, s.space, Network(s.sampling, np.empty((0, 2))))
        shift, left = grid_error_near(runner, k, found.paired, np.empty((1, 0)), found.knee)
        shifted = found.knee * np.sinh(np.arcsinh(found.reference_samples / found.knee) + shift)
        errors.append(np.linalg.norm(found.reference_samples - exact))
        assert np.linalg.norm(shifted - exact) < errors[-1]
        assert np.mean((shifted - exact) ** 2 / left.carried(shifted).total_variance) < 1.5
    assert errors[1] < errors[0] / 4
    stated = Simulator(replace(s.aquifer, refine=1))
    found = resolve(stated, probes[0][:2], k, probes, s.sampling, 20_000)
    assert (found.refine, found.misses.typical) == (1, 0)


def test_information_gain_against_closed_forms():
    rng, error = np.random.default_rng(0), LabResults(np.empty(0), np.empty(0), 0, 1.0)
    value, nuisance = rng.standard_normal((2, 4000))
    plumes = np.c_[3 * value, 3 * value + 2 * nuisance, 3 * nuisance, 100 * (value > 1)]
    gain = information_gain(plumes, about_parameters(value[:, None]), error, rng)
    assert gain[:3] == pytest.approx([np.log(10) / 2, np.log(1 + 9 / 5) / 2, 0], abs=0.04)
    chance = (value > 1).mean()
    gain = information_gain(plumes, about_event(value > 1), error, rng)
    assert gain[2:] == pytest.approx([0, entr(chance) + entr(1 - chance)], abs=0.04)


def test_the_best_places_stand_apart():
    aquifer = study().aquifer
    gain = np.exp(-np.hypot(*(aquifer.grid.centres() - (102.5, 62.5)).T) / 50)
    best = best_places(gain, aquifer)
    assert (best.x[0], best.y[0]) == (102.5, 62.5)
    assert np.hypot(best.x[1:] - 102.5, best.y[1:] - 62.5).min() >= 15
