"""Training the three surrogates and measuring their errors."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from plumewise.errors import PlumewiseError
from plumewise.parameters.space import Block, Effect
from plumewise.responses import regressors
from plumewise.responses.design import Runs, follows_rate
from plumewise.responses.misses import LEAST_DENOMINATOR, LINEAR, Misses, knees, misses_of
from plumewise.responses.response import MANY_SAMPLES, predict_all
from plumewise.responses.surrogate import Layer, Part, Surrogate, assemble
from plumewise.site.misfit import FLOOR
from plumewise.site.releases import CONCENTRATION
from plumewise.site.samples import LEAST_ABSOLUTE_ERROR
from plumewise.site.space import SiteSpace

KINDS = ("mlp", "kriging", "svr")
MOST_COMPONENTS = 40


class Trained(NamedTuple):
    surrogate: Surrogate
    misses: Misses  # on the test runs
    relative_error: np.ndarray  # (test run, sample)


def train_surrogates(
    space: SiteSpace,
    runs: Runs,
    count: int,
    wanted: str,
    mlp: regressors.MlpSettings,
    rng: np.random.Generator,
) -> dict[str, Trained]:
    """Train on the first `count` runs, and test on the rest.

    All three kinds are tried, but for many samples or where each source needs its own network.
    """
    training, tests = runs.take(slice(count)), runs.take(slice(count, None))
    if (peak := training.samples.max()) <= 0:
        raise PlumewiseError(
            "no source within the priors reaches any well: check the flow and times"
        )
    trained, samples = {}, runs.samples.shape[1]
    knee = knees(training.observations, samples)
    for kind in (
        [usual_kind(wanted)] if space.has_history_or_suspect or samples > MANY_SAMPLES else KINDS
    ):
        surrogate = fit_surrogate(kind, space, training, mlp, rng)
        predicted = predict_all(surrogate, space.at(tests.points))
        apart = np.abs(predicted[:, :samples] - tests.samples)
        trained[kind] = Trained(
            surrogate,
            misses_of(predicted, tests.observations, knee),
            apart / np.maximum(tests.samples, LEAST_DENOMINATOR * peak),
        )
    return trained


def usual_kind(wanted: str) -> str:
    """Kriging is the closest where runs lie densely, and by far the quickest to train."""
    return wanted if wanted in KINDS else "kriging"


def fit_surrogate(
    kind: str, space: SiteSpace, runs: Runs, mlp: regressors.MlpSettings, rng: np.random.Generator
) -> Surrogate:
    values = space.at(runs.points)

    def part(names: list[str], outputs: np.ndarray, knee: np.ndarray) -> Part:
        places, logged = space.places(*names), np.array([space.priors[n].log for n in names], bool)
        x = np.log(values[:, places], out=values[:, places], where=logged)
        scaling = np.c_[logged, (x.max(axis=0) + x.min(axis=0)) / 2, np.ptp(x, axis=0) / 2]
        x, y = (x - scaling[:, 1]) / scaling[:, 2].clip(1e-300), np.arcsinh(outputs / knee)
        return Part(places, scaling, _fit_network(kind, x, y, mlp, rng), knee)

    if space.has_history_or_suspect:
        parts = []
        for number, source in enumerate(space.sources):
            units = runs.units[:, space.owners == number]
            outputs = units.reshape(len(values), -1) if follows_rate(space, number) else units[:, 0]
            own = part(_inputs_of_source(space, source), outputs, _typical_knees(outputs, space))
            parts.append(own._replace(source=number if follows_rate(space, number) else None))
    else:
        parts = [part(list(space.modelled), runs.samples, _typical_knees(runs.samples, space))]
    if heads := runs.heads.shape[1]:
        own = part(list(space.priors_with(Effect.FLOW)), runs.heads, np.full(heads, LINEAR))
        parts.append(own._replace(observation=runs.samples.shape[1]))
    return assemble(parts, space, runs.observations.shape[1])


def _typical_knees(outputs: np.ndarray, space: SiteSpace) -> np.ndarray:
    """Give a typical run's knees. Under wide priors, the strongest runs would hide the rest.

    An inferred error is relative down to its floor, so the surrogate's must be too.
    """
    peaks = outputs.max(axis=1, keepdims=True).clip(1e-300)
    shares = knees(outputs / peaks)
    if FLOOR in space.priors:
        shares[:] = LEAST_ABSOLUTE_ERROR
    return shares * max(np.median(peaks), LEAST_DENOMINATOR * peaks.max())


def _inputs_of_source(space: SiteSpace, source: str) -> list[str]:
    """List what a source's part depends on. A source that holds its cells takes others' solute."""
    dissolved = np.array(space.sources)[space.spans()[:, CONCENTRATION, 1] > 0]
    inputs = []
    for name in space.modelled:
        parameter = space.parameters[name]
        if parameter.source == source:
            matters = not space.is_linear_in(name)
        else:
            matters = parameter.block == Block.MEDIUM or parameter.source in dissolved
            matters &= parameter.key != "concentration"
        inputs += [name] * matters
    return inputs


def _fit_network(
    kind: str, x: np.ndarray, y: np.ndarray, mlp: regressors.MlpSettings, rng: np.random.Generator
) -> list[Layer]:
    if not (x.size and np.ptp(y, axis=0).any()):
        return [Layer(np.zeros((2 * x.shape[1], y.shape[1])), y.mean(axis=0))]
    scores, decoder = _principal_components(y)
    if kind == "mlp":
        return [*regressors.fit_mlp(x, scores, mlp, int(rng.integers(2**31))), decoder]
    return [*(regressors.fit_svr if kind == "svr" else regressors.fit_kriging)(x, scores), decoder]


def chosen(trained: dict[str, Trained], name: str) -> str:
    return name if name in trained else min(trained, key=lambda n: trained[n].relative_error.mean())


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
