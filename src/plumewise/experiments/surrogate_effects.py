"""What a surrogate does to a posterior: against the exact table, or against the engine."""

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.inference.posterior import has_converged
from plumewise.inference.sample_errors import sample_errors, spreads
from plumewise.responses.response import Emulator, predict_all
from plumewise.site.samples import LabResults, Sampling
from plumewise.site.sources import Sources


def posterior_shift(exact: xr.DataTree, approximate: dict[str, xr.DataTree]) -> pd.DataFrame:
    """`shift` is the change in the mean, in exact sd. `approximate` is keyed by its treatment."""
    rows = []
    for error, posterior in approximate.items():
        known = 1 if has_converged(exact) and has_converged(posterior) else np.nan
        for name, draws in exact.get("apparent", exact["posterior"]).data_vars.items():
            other = posterior["posterior"][name]
            shift, ratio = (other.mean() - draws.mean()) / draws.std(), other.std() / draws.std()
            rows.append((name, error, known * float(shift), known * float(ratio)))
    return pd.DataFrame(rows, columns=["parameter", "surrogate_error", "shift", "sd_ratio"])


def local_error(
    emulator: Emulator,
    sources: Sources,
    runs: xr.Dataset,
    sampling: Sampling,
    results: LabResults,
    background: float,
) -> float:
    """The emulator's error at posterior draws, as a root mean square of the likelihood's sd."""
    points = runs.points.values
    predicted = predict_all(emulator, sources.flat_releases(points))
    sd = spreads(
        sample_errors(sampling, results, emulator.error),
        predicted + background,
        sources.errors(points),
    )
    return float(np.sqrt((((predicted - runs.simulated.values) / sd) ** 2).mean()))
