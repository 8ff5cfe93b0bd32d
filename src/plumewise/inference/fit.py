"""How well a posterior fits the samples."""

import numpy as np
import xarray as xr
from scipy.special import chdtrc, log_ndtr, ndtri_exp

from plumewise.inference.sample_errors import FREEDOM, SampleErrors, spreads
from plumewise.site.samples import Sampling


def sample_fit(
    simulated: np.ndarray,
    unknown: np.ndarray,
    errors: SampleErrors,
    sampling: Sampling,
    rng: np.random.Generator,
) -> xr.Dataset:
    """`simulated` is (draw, sample), and `unknown` holds each draw's error parameters, if any."""
    judge = _against_inferred_error if unknown.shape[1] else _against_stated_error
    remeasured, attrs = judge(simulated, unknown, errors, rng)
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


def _against_stated_error(
    simulated: np.ndarray, unknown: np.ndarray, errors: SampleErrors, rng: np.random.Generator
) -> tuple[np.ndarray, dict]:
    """`p_value` is the chance of a worse misfit if the model and the error were right."""
    sd, count = spreads(errors, simulated, unknown), simulated.shape[1]
    residual = (errors.observed - simulated) / sd
    # A censored sample's residual is drawn from what its limit allows.
    beyond = ndtri_exp(
        log_ndtr(-errors.censoring * residual) - rng.standard_exponential(residual.shape)
    )
    squares = (np.where(errors.censoring, beyond, residual) ** 2).sum(axis=1)
    attrs = {"misfit": np.sqrt(squares.mean() / count), "p_value": chdtrc(count, squares).mean()}
    return simulated + sd * rng.standard_normal(sd.shape), attrs


def _against_inferred_error(
    simulated: np.ndarray, unknown: np.ndarray, errors: SampleErrors, rng: np.random.Generator
) -> tuple[np.ndarray, dict]:
    """An inferred error grows to fit anything, so what counts is how much the model explains."""
    floor = np.median(unknown[:, -1])
    made, seen = np.arcsinh(simulated / floor), np.arcsinh(errors.observed / floor)
    scale = spreads(errors, simulated, unknown) / np.hypot(simulated, unknown[:, -1:])
    remeasured = floor * np.sinh((made + scale * rng.standard_t(FREEDOM, made.shape)).clip(-50, 50))
    squares = np.where(errors.censoring * (made - seen) > 0, 0, seen - made) ** 2
    left = squares.mean(axis=1).min()  # The draws spread wider than the fit alone would make them.
    return remeasured, {"factor": np.exp(np.sqrt(left)), "explained": 1 - left / (seen.var() or 1)}
