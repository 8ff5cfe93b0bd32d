"""What a surrogate does to a posterior: against the exact table, or against the engine."""

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.inference.posterior import has_converged
from plumewise.study.samples import Results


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


def local_error(
    predicted: np.ndarray, simulated: np.ndarray, carried: np.ndarray, results: Results
) -> float:
    """The surrogate's error at posterior draws, as a root mean square of the likelihood's sd."""
    variance = carried + results.variances()
    sd = np.sqrt(variance[:, 0] * predicted**2 + variance[:, 1])
    return float(np.sqrt((((predicted - simulated) / sd) ** 2).mean()))
