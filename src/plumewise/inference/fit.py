"""How well a posterior fits the observations."""

import numpy as np
import xarray as xr
from scipy.special import chdtrc, log_ndtr, ndtri_exp

from plumewise.inference.errors.density import Errors, spreads
from plumewise.inference.errors.inferred import FLOOR, FREEDOM
from plumewise.inference.observations import Observations
from plumewise.site.samples import Sampling


def add_fit(
    posterior: xr.DataTree,
    observations: Observations,
    sampling: Sampling,
    values: np.ndarray,
    predicted: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Add the groups `fit` and `head_fit`. `values` and `predicted` have a row for each draw."""
    count, sizes = len(sampling.time), values[:, observations.size_places]
    if count:
        simulated = observations.with_background(values, predicted)
        posterior["fit"] = _sample_fit(simulated, sizes, observations.samples, sampling, rng)
    if len(observations.heads.observed):
        heads = predicted[:, count:]
        _, attrs = _against_stated_error(heads, sizes[:, :0], observations.heads, rng)
        columns = {"observed": observations.heads.observed, "simulated": heads.mean(axis=0)}
        posterior["head_fit"] = xr.Dataset(
            {n: ("well", v) for n, v in columns.items()}, attrs=attrs
        )


def _sample_fit(
    simulated: np.ndarray,
    sizes: np.ndarray,
    errors: Errors,
    sampling: Sampling,
    rng: np.random.Generator,
) -> xr.Dataset:
    judge = _against_inferred_error if sizes.size else _against_stated_error
    remeasured, attrs = judge(simulated, sizes, errors, rng)
    low, high = np.quantile(remeasured, [0.05, 0.95], axis=0).clip(0)
    columns = {
        "well": np.array(sampling.wells)[sampling.well],
        "time": sampling.time,
        "observed": errors.observed,
        "non_detect": errors.censoring < 0,
        "over_range": errors.censoring > 0,
        "simulated": np.median(simulated, axis=0),
        "q05": low,
        "q95": high,
    }
    return xr.Dataset({name: ("sample", values) for name, values in columns.items()}, attrs=attrs)


def _residuals(simulated: np.ndarray, floor: np.ndarray, errors: Errors) -> np.ndarray:
    """Give the misses on the scale asinh(c / floor). A limit that the model keeps is no miss."""
    missed = np.arcsinh(errors.observed / floor) - np.arcsinh(simulated / floor)
    return np.where(errors.censoring * missed < 0, 0, missed)


def _against_stated_error(
    simulated: np.ndarray, sizes: np.ndarray, errors: Errors, rng: np.random.Generator
) -> tuple[np.ndarray, dict]:
    """`p_value` is the chance of a worse misfit if the model and the error were right."""
    sd, count = spreads(errors, simulated, sizes), simulated.shape[1]
    residual = (errors.observed - simulated) / sd
    # A censored sample's residual is drawn from what its limit allows.
    beyond = ndtri_exp(
        log_ndtr(-errors.censoring * residual) - rng.standard_exponential(residual.shape)
    )
    squares = (np.where(errors.censoring, beyond, residual) ** 2).sum(axis=1)
    attrs = {"misfit": np.sqrt(squares.mean() / count), "p_value": chdtrc(count, squares).mean()}
    return simulated + sd * rng.standard_normal(sd.shape), attrs


def _against_inferred_error(
    simulated: np.ndarray, sizes: np.ndarray, errors: Errors, rng: np.random.Generator
) -> tuple[np.ndarray, dict]:
    """An inferred error grows to fit anything, so what counts is how much the model explains."""
    floor = np.median(sizes[:, FLOOR])
    made, seen = np.arcsinh(simulated / floor), np.arcsinh(errors.observed / floor)
    scale = spreads(errors, simulated, sizes) / np.hypot(simulated, sizes[:, [FLOOR]])
    remeasured = floor * np.sinh((made + scale * rng.standard_t(FREEDOM, made.shape)).clip(-50, 50))
    left = np.median((_residuals(simulated, floor, errors) ** 2).mean(axis=1))
    return remeasured, {"factor": np.exp(np.sqrt(left)), "explained": 1 - left / (seen.var() or 1)}
