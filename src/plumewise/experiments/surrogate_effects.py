"""What a surrogate does to a posterior: against the exact table, or against the engine."""

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.inference.errors.density import spreads
from plumewise.inference.inversion import Inversion, StandIn
from plumewise.inference.posterior import has_converged
from plumewise.responses.design import Runs
from plumewise.responses.response import predict_all


def posterior_shift(exact: xr.DataTree, approximate: dict[str, xr.DataTree]) -> pd.DataFrame:
    """`shift` is the change in the mean, in exact sd. `approximate` is keyed by its treatment."""
    rows = []
    for error, posterior in approximate.items():
        known = 1 if has_converged(exact) and has_converged(posterior) else np.nan
        for name, draws in exact["posterior"].data_vars.items():
            other = posterior["posterior"][name]
            shift, ratio = (other.mean() - draws.mean()) / draws.std(), other.std() / draws.std()
            rows.append((name, error, known * float(shift), known * float(ratio)))
    return pd.DataFrame(rows, columns=["parameter", "surrogate_error", "shift", "sd_ratio"])


def local_error(inversion: Inversion, stand_in: StandIn, runs: Runs) -> float:
    """Give the response's error at posterior draws, as a root mean square of the samples' sd."""
    response, observations = stand_in.response, inversion.observations(stand_in.error)
    # The engine ran on the cells of the fit, and not on infinitely fine ones.
    correction = response.correction._replace(grid_shift=0 * response.correction.grid_shift)
    values = inversion.space.at(runs.points)
    predicted = predict_all(response._replace(correction=correction), values)
    simulated = observations.with_background(values, predicted)
    sd = spreads(observations.samples, simulated, values[:, observations.size_places])
    misses = simulated - observations.with_background(values, runs.samples)
    return float(np.sqrt(((misses / sd) ** 2).mean()))
