import numpy as np
import pytest
import xarray as xr
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from plumewise.experiments.surrogate_effects import local_error
from plumewise.jobs.artifacts import pack
from plumewise.jobs.emulators import stored_emulator
from plumewise.responses import regressors
from plumewise.responses.design import design
from plumewise.responses.response import predict_all
from plumewise.responses.surrogate import assemble
from plumewise.responses.training import chosen, train_surrogates
from plumewise.study.load import load_study
from plumewise.study.schema.settings import MlpSection
from tests.studies import CASES
from tests.test_source_identification import identify, table_of

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.xdist_group("surrogates"),
]


@pytest.fixture(scope="module")
def site():
    s = load_study(CASES / "point-source/study.yaml")
    table, points = table_of(s), design(s.sources, s.aquifer, (300, 100), seed=1)
    simulated = predict_all(table, s.sources.at(points))
    runs = xr.Dataset({"points": (("run", "p"), points), "simulated": (("run", "s"), simulated)})
    trained = train_surrogates(s.sources, runs, 300, MlpSection(), np.random.default_rng(0))
    return s, runs, trained


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
def test_the_compiled_network_is_scikit_learns(activation):
    x = np.random.default_rng(0).uniform(-1, 1, (50, 2))
    y = np.c_[3 + x[:, 0] * x[:, 1], 3 + x[:, 0]]
    settings = MlpSection(hidden=(10, 10, 10, 10), activation=activation, iterations=50)
    layers = regressors.fit_mlp(x, y, settings, seed=0)
    surrogate = assemble(
        np.arange(2), np.tile([0.0, 0, 1], (2, 1)), np.zeros((2, 2)), layers, np.ones(2)
    )
    theirs = MLPRegressor(hidden_layer_sizes=settings.hidden, activation=activation, solver="lbfgs")
    theirs.set_params(max_iter=50, tol=1e-9, random_state=0).fit(x, y)
    np.testing.assert_allclose(np.arcsinh(predict_all(surrogate, x)), theirs.predict(x))


def test_auto_is_the_most_accurate_and_all_beat_a_quadratic(site):
    errors = {name: each.relative_error.mean() for name, each in site[2].items()}
    assert errors[chosen(site[2], "auto")] == min(errors.values())
    x, y = site[1].points.values, site[1].simulated.values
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
    pack(trained[kind].surrogate).to_netcdf(tmp_path / "surrogate.nc")
    surrogate = stored_emulator(tmp_path / "surrogate.nc")
    assert surrogate.error.min() > 0
    exact, found = identify(s, s.results), identify(s, s.results, sampler, surrogate)
    for name, draws in found["posterior"].data_vars.items():
        assert abs(draws.mean() - exact["posterior"][name].mean()) < 0.7 * draws.std()
        assert draws.std() > 0.93 * exact["posterior"][name].std()


def test_an_error_of_one_sd_at_every_sample_counts_as_one(site):
    s, runs, trained = site
    surrogate = trained["kriging"].surrogate._replace(error=np.zeros((25, 2)))
    predicted = predict_all(surrogate, s.sources.at(runs.points.values))
    off = runs.assign(simulated=(("run", "sample"), predicted + np.hypot(0.1 * predicted, 2)))
    assert local_error(surrogate, s.sources, off, s.sampling, s.results, 0) == pytest.approx(1)
