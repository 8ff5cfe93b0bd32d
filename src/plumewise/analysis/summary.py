"""Statistics of each sampled parameter."""

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.inference.posterior import has_converged
from plumewise.study.units import Units

QUANTILES = {
    f"q{name}": int(name) / 10 ** len(name)
    for name in ("025", "05", "10", "25", "50", "75", "90", "95", "975")
}
OPTIMAL_BINS = 25
COLUMNS = [
    *("scenario", "parameter", "mean", "sd", "q05", "q50", "q95", "r_hat", "ess", "converged"),
    *("unit", "truth", "map", "optimal", "skew", "kurtosis", "min", "max"),
    *("q025", "q10", "q25", "q75", "q90", "q975", "gelman_rubin", "draws"),
]


def summarise(
    posteriors: dict[str, xr.DataTree], units: Units, truth: dict[str, float]
) -> pd.DataFrame:
    """Where the chains did not converge, only the diagnostics are filled in."""
    rows = []
    for scenario, posterior in posteriors.items():
        best = posterior["sample_stats"].lp.values.argmax()
        for name, draws in posterior["posterior"].data_vars.items():
            checks, values = posterior["diagnostics"].sel(parameter=name), draws.values.ravel()
            row = {"scenario": scenario, "parameter": name, "unit": units.of(name)}
            rows.append(
                row
                | {key: float(checks[key]) for key in ("r_hat", "ess", "gelman_rubin")}
                | {"converged": has_converged(posterior), "draws": values.size}
                | {"truth": truth.get(name)}
                | (_statistics(values) | {"map": values[best]} if has_converged(posterior) else {})
            )
    return pd.DataFrame(rows, columns=COLUMNS)


def _statistics(values: np.ndarray) -> dict[str, float]:
    standard = (values - values.mean()) / values.std()
    counts, edges = np.histogram(values, OPTIMAL_BINS)
    return {
        "mean": values.mean(),
        "sd": values.std(ddof=1),
        "optimal": edges[counts.argmax() : counts.argmax() + 2].mean(),
        "skew": (standard**3).mean(),
        "kurtosis": (standard**4).mean(),
        "min": values.min(),
        "max": values.max(),
        **dict(zip(QUANTILES, np.quantile(values, list(QUANTILES.values())))),
    }
