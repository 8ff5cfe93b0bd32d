"""Removing results that an earlier form of the study made and the present one does not."""

import shutil
from pathlib import Path

OPTIONAL_TABLES = (
    "drilling",
    "hindcast",
    "history",
    "leaks",
    "mass",
    "metrics",
    "plume",
    "receptors",
    "relative_entropy",
    "sensitivity",
    "surrogates",
    "surrogate_shift",
    "trends",
)
OF_A_SCENARIO = (
    "drilling.nc",
    "fields.nc",
    "forecast.nc",
    "maps",
    "posterior.nc",
    "posterior-surrogate.nc",
)


def remove_leftovers(folder: Path, scenarios: list[str], current: list[str]) -> None:
    """`current` holds the paths of all that the study now makes."""
    optional = {folder / f"{name}.csv" for name in OPTIONAL_TABLES}
    optional |= {folder / scenario / name for scenario in scenarios for name in OF_A_SCENARIO}
    for path in optional - set(map(Path, current)):
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
