"""scikit-learn's MLP, kriging and SVR, each fitted and returned as layers.

Inputs are (run, input) near [-1, 1]. Outputs are principal components, the largest first.
"""

import itertools
from typing import Protocol

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from plumewise.responses.surrogate import Layer

# Kernels are tuned on a part of the runs and components, since the cost grows as a cube.
TUNING_RUNS, TUNING_COMPONENTS = 300, 4


class MlpSettings(Protocol):
    @property
    def hidden(self) -> tuple[int, ...]: ...
    @property
    def activation(self) -> str: ...
    @property
    def solver(self) -> str: ...
    @property
    def iterations(self) -> int: ...


def fit_mlp(x: np.ndarray, y: np.ndarray, settings: MlpSettings, seed: int) -> list[Layer]:
    network = MLPRegressor(
        hidden_layer_sizes=settings.hidden,
        activation=settings.activation,
        solver=settings.solver,
        max_iter=settings.iterations,
        tol=1e-9,
        random_state=seed,
    ).fit(x, y.squeeze(axis=1) if y.shape[1] == 1 else y)
    first, *rest = network.coefs_
    activations = itertools.chain([settings.activation] * len(rest), ["identity"])
    weights = [np.vstack([first, 0 * first]), *rest]
    return list(map(Layer, weights, network.intercepts_, activations))


def fit_kriging(x: np.ndarray, y: np.ndarray) -> list[Layer]:
    kernel = ConstantKernel(1, (1e-2, 1e3)) * RBF(np.ones(x.shape[1]), (0.03, 100))
    kernel += WhiteKernel(1e-4, (1e-8, 1))
    tuned = GaussianProcessRegressor(kernel).fit(
        x[:TUNING_RUNS], y[:TUNING_RUNS, :TUNING_COMPONENTS]
    )
    fitted = GaussianProcessRegressor(tuned.kernel_, optimizer=None).fit(x, y)
    amplitude, shape = fitted.kernel_.k1.k1, fitted.kernel_.k1.k2
    dual = amplitude.constant_value * fitted.alpha_.reshape(y.shape)
    return [_kernel_layer(x, shape.length_scale), Layer(dual, np.zeros(y.shape[1]))]


def fit_svr(x: np.ndarray, y: np.ndarray) -> list[Layer]:
    choices = {"C": [3, 30], "gamma": np.array([0.3, 1, 3, 10]) / x.shape[1]}
    search = GridSearchCV(SVR(epsilon=2e-3), choices, cv=KFold(3))
    best = search.fit(x[:TUNING_RUNS], y[:TUNING_RUNS, 0]).best_estimator_
    dual, bias = np.zeros(y.shape), np.zeros(y.shape[1])
    for column, component in enumerate(y.T):
        best.fit(x, component)
        dual[best.support_, column], bias[column] = best.dual_coef_[0], best.intercept_[0]
    return [_kernel_layer(x, (2 * best.gamma) ** -0.5), Layer(dual, bias)]


def _kernel_layer(centres: np.ndarray, lengths: np.ndarray | float) -> Layer:
    precision = np.broadcast_to(np.power(lengths, -2.0), centres.shape)
    weights = np.vstack([(precision * centres).T, -precision.T / 2])
    return Layer(weights, -(precision * centres**2).sum(axis=1) / 2, "exp")
