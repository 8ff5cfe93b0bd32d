"""Training the three surrogates and measuring their errors."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.errors import PlumewiseError
from plumewise.responses import regressors
from plumewise.responses.error import LEAST_DENOMINATOR, error_model, knees
from plumewise.responses.response import predict_all
from plumewise.responses.surrogate import Layer, Surrogate, assemble
from plumewise.site.sources import Sources
from plumewise.study.schema.settings import MlpSection

KINDS = ("mlp", "kriging", "svr")
MOST_COMPONENTS = 40


class Trained(NamedTuple):
    surrogate: Surrogate
    relative_error: np.ndarray  # (test run, sample)


def train_surrogates(
    sources: Sources,
    runs: xr.Dataset,
    count: int,
    mlp: MlpSection,
    rng: np.random.Generator,
) -> dict[str, Trained]:
    """The first `count` runs train, and the rest test."""
    points, simulated = runs.points.values, runs.simulated.values
    if (peak := simulated[:count].max()) <= 0:
        raise PlumewiseError(
            "no source within the priors reaches any well: check the flow and times"
        )
    trained, true = {}, simulated[count:]
    for name in KINDS:
        surrogate = fit_surrogate(name, sources, points[:count], simulated[:count], mlp, rng)
        predicted = predict_all(surrogate, sources.at(points[count:]))
        trained[name] = Trained(
            surrogate._replace(
                error=error_model(predicted, true, surrogate.knee, not sources.infer_error)
            ),
            np.abs(predicted - true) / np.maximum(true, LEAST_DENOMINATOR * peak),
        )
    return trained


def fit_surrogate(
    kind: str,
    sources: Sources,
    points: np.ndarray,
    simulated: np.ndarray,
    mlp: MlpSection,
    rng: np.random.Generator,
) -> Surrogate:
    """With no error yet. Its domain is the range of the priors."""
    priors, used = sources.modelled.values(), np.isin([*sources.priors], [*sources.modelled])
    logged, x = np.array([prior.log for prior in priors]), points[:, used]
    x = np.log(x, out=x.copy(), where=logged)
    scaling = np.c_[logged, (x.max(axis=0) + x.min(axis=0)) / 2, np.ptp(x, axis=0) / 2]
    x, knee = (x - scaling[:, 1]) / scaling[:, 2], knees(simulated)
    scores, decoder = _principal_components(np.arcsinh(simulated / knee))
    if kind == "mlp":
        layers = regressors.fit_mlp(x, scores, mlp, int(rng.integers(2**31)))
    else:
        layers = (regressors.fit_svr if kind == "svr" else regressors.fit_kriging)(x, scores)
    domain = np.array([(prior.low, prior.high) for prior in priors], float)
    return assemble(sources.template()[1][used], scaling, domain, [*layers, decoder], knee)


def chosen(trained: dict[str, Trained], name: str) -> str:
    return min(trained, key=lambda n: trained[n].relative_error.mean()) if name == "auto" else name


def error_table(trained: dict[str, Trained], used: str, times: np.ndarray) -> pd.DataFrame:
    """Relative errors over all samples (no `time`) and, where times are few, at each."""
    groups = {np.nan: np.ones(len(times), bool)}
    if len(np.unique(times)) <= 12:
        groups |= {time: times == time for time in np.unique(times)}
    shares = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95, "max": 1}
    return pd.DataFrame(
        {"surrogate": name, "used": name == used, "time": time, "mean": errors.mean()}
        | dict(zip(shares, np.quantile(errors, list(shares.values()))))
        for name, each in trained.items()
        for time, samples in groups.items()
        for errors in [each.relative_error[:, samples]]
    )


def _principal_components(outputs: np.ndarray) -> tuple[np.ndarray, Layer]:
    """Scores, the first with unit variance, and the layer that turns them back."""
    mean = outputs.mean(axis=0)
    left, sizes, right = np.linalg.svd(outputs - mean, full_matrices=False)
    kept = max(1, min(MOST_COMPONENTS, int((sizes > 1e-5 * sizes[0]).sum())))
    scale = sizes[0] / np.sqrt(len(outputs)) or 1.0
    return (left * sizes)[:, :kept] / scale, Layer(scale * right[:kept], mean)
