"""What a surrogate does to a posterior, against the exact table."""

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.inference.posterior import has_converged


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
