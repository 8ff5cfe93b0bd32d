"""Reading what earlier stages stored. Each takes the rule's input, which may be empty."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.inference.posterior import has_converged, open_posterior
from plumewise.site.conductivity import Measurements
from plumewise.site.samples import LabResults, Noise

NAMES = "scenario", "control", "priors", "receptor", "source", "place", "well"


def load(path: Any) -> xr.Dataset | None:
    return xr.load_dataset(str(path), engine="netcdf4") if path else None


def open_lazily(path: str) -> xr.Dataset:
    return xr.open_dataset(path, engine="netcdf4", cache=False)


def load_table(path: Any) -> pd.DataFrame | None:
    if not path:
        return None
    names = dict.fromkeys(NAMES, str)
    table = pd.read_csv(str(path), dtype=names, keep_default_na=False, na_values=[""])
    return table.replace("^'", "", regex=True)  # which kept a name from passing for a formula


def by_scenario(paths: Iterable[str]) -> dict[str, str]:
    return {Path(path).parent.name: path for path in paths}


def is_answer(posterior: Any) -> bool:
    return not posterior or has_converged(open_posterior(str(posterior)))


def stored_k(path: Any, known: np.ndarray) -> np.ndarray:
    stored = load(path)
    return known if stored is None else np.exp(stored.ln_k.values.astype(float))


def stored_measurements(path: Any, known: Measurements) -> Measurements:
    stored = load(path)
    return known if stored is None else Measurements(stored.places.values, stored.measured.values)


def stored_results(resolution: Any, given: LabResults | Noise | None) -> Any:
    """Give a scenario's samples. A synthetic study makes them from its reference run."""
    if not isinstance(given, Noise):
        return given
    return given.results(unpack(dict, resolution)["reference_samples"])


def stored_posterior(path: Any) -> xr.DataTree | None:
    return open_posterior(str(path)) if path else None


def pack(arrays: Any) -> xr.Dataset:
    """A dict or named tuple of arrays as a data set."""
    named = arrays if isinstance(arrays, dict) else arrays._asdict()
    return xr.Dataset(
        {name: ([f"{name}_{n}" for n in range(np.ndim(v))], v) for name, v in named.items()}
    )


def unpack(kind: Any, path: Any) -> Any:
    stored = load(path)
    return stored and kind(**{name: values.values for name, values in stored.items()})
