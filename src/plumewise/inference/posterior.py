"""A posterior as a tree that ArviZ opens."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import xarray as xr


def open_posterior(path: str | Path) -> xr.DataTree:
    return xr.load_datatree(path, engine="netcdf4")


def draws_of(posterior: xr.DataTree, priors: Iterable[str], as_fitted: bool = False) -> np.ndarray:
    """Give (draw, parameter), with the chains end to end. `as_fitted` is for running the model."""
    group = "apparent" if as_fitted and "apparent" in posterior else "posterior"
    count = posterior["sample_stats"].lp.size
    columns = [posterior[group][name].values.ravel() for name in priors]
    return np.column_stack(columns) if columns else np.empty((count, 0))


def thinned(draws: np.ndarray, most: int) -> np.ndarray:
    return draws[:: -(-len(draws) // most)]


def best_draw(posterior: xr.DataTree, priors: Iterable[str], as_fitted: bool = False) -> np.ndarray:
    return draws_of(posterior, priors, as_fitted)[posterior["sample_stats"].lp.values.argmax()]


def has_converged(posterior: xr.DataTree) -> bool:
    return bool(posterior["diagnostics"].attrs["converged"])
