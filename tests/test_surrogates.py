import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from plumewise.engines.simulator import Simulator
from plumewise.jobs.responses import pack_surrogate, stored_stand_in
from plumewise.responses import regressors
from plumewise.responses.design import Runner, Runs, design
from plumewise.responses.response import Network, predict_all
from plumewise.responses.surrogate import Part, assemble
from plumewise.responses.table import table_response
from plumewise.responses.training import chosen, train_surrogates
from plumewise.study.load import load_study
from plumewise.study.schema.settings import MlpSection
from tests.studies import CASES, SYNTHETIC, inversion_of, study, table_of
from tests.test_source_identification import identify

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.xdist_group("surrogates"),
]


@pytest.fixture(scope="module")
def site():
    s = load_study(CASES / "point-source/study.yaml")
    table, points = table_of(s), design(s.space, s.aquifer, (300, 100), seed=1)
    simulated = predict_all(table_response(table, s.space), s.space.at(points))
    runs = Runs(points, simulated, np.empty((400, 0)), np.empty((400, 0, 0)))
    trained = train_surrogates(s.space, runs, 300, "auto", MlpSection(), np.random.default_rng(0))
    return s, runs, trained


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
def test_the_compiled_network_is_scikit_learns(activation):
    x = np.random.default_rng(0).uniform(-1, 1, (50, 2))
    y = np.c_[3 + x[:, 0] * x[:, 1], 3 + x[:, 0]]
    settings = MlpSection(hidden=(10, 10, 10, 10), activation=activation, iterations=50)
    layers = regressors.fit_mlp(x, y, settings, seed=0)
    space = study().space  # Its first two values are the inputs.
    surrogate = assemble(
        [Part(np.arange(2), np.tile([0.0, 0, 1], (2, 1)), layers, np.ones(2))], space, 2
    )
    values = np.c_[x, space.at(np.empty((50, 0)))[:, 2:]]
    theirs = MLPRegressor(hidden_layer_sizes=settings.hidden, activation=activation, solver="lbfgs")
    theirs.set_params(max_iter=50, tol=1e-9, random_state=0).fit(x, y)
    np.testing.assert_allclose(np.arcsinh(predict_all(surrogate, values)), theirs.predict(x))


def test_auto_is_the_most_accurate_and_all_beat_a_quadratic(site):
    errors = {name: each.relative_error.mean() for name, each in site[2].items()}
    assert errors[chosen(site[2], "auto")] == min(errors.values())
    x, y = site[1].points, site[1].samples
    quadratic = make_pipeline(StandardScaler(), PolynomialFeatures(2), LinearRegression())
    misses = np.abs(quadratic.fit(x[:300], y[:300]).predict(x[300:]) - y[300:])
    assert max(errors.values()) < (misses / np.maximum(y[300:], 1e-3 * y.max())).mean() / 5


@pytest.mark.parametrize(
    ("kind", "sampler"), [("mlp", "emcee"), ("kriging", "metropolis"), ("svr", "dream")]
)
def test_a_stored_surrogate_gives_a_posterior_that_holds_the_exact_one(
    site, kind, sampler, tmp_path
):
    s, _, trained = site
    pack_surrogate(*trained[kind][:2]).to_netcdf(tmp_path / "surrogate.nc")
    surrogate = stored_stand_in(inversion_of(s), tmp_path / "surrogate.nc")
    assert surrogate.error.total_variance.min() > 0
    exact, found = identify(s, s.results), identify(s, s.results, sampler, surrogate, max_steps=1)
    for name, draws in found["posterior"].data_vars.items():
        assert abs(draws.mean() - exact["posterior"][name].mean()) < 0.7 * draws.std()
        assert draws.std() > 0.93 * exact["posterior"][name].std()


def test_an_error_of_one_sd_at_every_sample_counts_as_one(site):
    s, runs, trained = site
    stand_in = inversion_of(s).stand_in(trained["kriging"].surrogate)
    predicted = predict_all(stand_in.response, s.space.at(runs.points))
    off = runs._replace(samples=predicted + np.hypot(0.1 * predicted, 2))
    assert inversion_of(s).sample_error(stand_in, off) == pytest.approx(1)


def test_a_surrogate_of_each_source_follows_a_history_a_suspect_and_a_held_source():
    rate = {"loguniform": [200, 4000]}
    sources = [
        {"name": "a", "x": 50, "y": 60, "end": 200, "history": {"steps": 4}, "mass_rate": rate},
        {"name": "b", "x": {"uniform": [30, 60]}, "y": 75, "probability": 0.5, "mass_rate": rate},
        {"name": "c", "x": 70, "y": 65, "concentration": {"uniform": [5, 50]}},
    ]
    changes = {"sources": sources, "aquifer.dispersivity.longitudinal": {"uniform": [8, 20]}}
    s, rng = study(changes, {"aquifer.grid.refine": 1}), np.random.default_rng(0)
    network = Network(study(SYNTHETIC).sampling, np.empty((0, 2)))
    runner = Runner(Simulator(s.aquifer), s.space, network, by_source=True)
    runs = runner.run(design(s.space, s.aquifer, (40, 15), seed=1), s.k)
    (trained,) = train_surrogates(s.space, runs, 40, "auto", MlpSection(), rng).values()
    assert trained.relative_error.mean() < 0.01
