"""Statistics of each sampled parameter."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.inference.posterior import best_draw, has_converged
from plumewise.parameters.space import Parameter
from plumewise.site.sources import PRESENT, parameter_name
from plumewise.site.units import Units

QUANTILES = {
    f"q{name}": int(name) / 10 ** len(name)
    for name in ("025", "05", "10", "25", "50", "75", "90", "95", "975")
}
LEAST_PRESENT_SHARE = 0.05  # A less likely suspect has too few draws to describe.
OPTIMAL_BINS = 25
COLUMNS = [
    *("scenario", "parameter", "mean", "sd", "q05", "q50", "q95", "r_hat", "ess", "converged"),
    *("unit", "truth", "map", "optimal", "skew", "kurtosis", "min", "max"),
    *("q025", "q10", "q25", "q75", "q90", "q975", "gelman_rubin", "draws"),
]


def summarise(
    posteriors: dict[str, xr.DataTree],
    parameters: dict[str, Parameter],
    units: Units,
    truth: dict[str, float],
) -> pd.DataFrame:
    """Make the summary. Where the chains did not converge, only the diagnostics are filled in."""
    rows = []
    for scenario, posterior in posteriors.items():
        names = list(posterior["posterior"].data_vars)
        best = dict(zip(names, best_draw(posterior, names)))
        for name, draws in posterior["posterior"].data_vars.items():
            checks, values = posterior["diagnostics"].sel(parameter=name), draws.values.ravel()
            row = {
                "scenario": scenario,
                "parameter": name,
                "unit": units.spelt(parameters[name].unit),
            }
            estimates = _estimates(posterior, name, parameters[name], best[name])
            rows.append(
                row
                | {key: float(checks[key]) for key in ("r_hat", "ess", "gelman_rubin")}
                | {"converged": has_converged(posterior), "draws": values.size}
                | {"truth": truth.get(name)}
                | (estimates if has_converged(posterior) else {})
            )
    summary = pd.DataFrame(rows, columns=COLUMNS)
    dated = summary.parameter.map(lambda name: units.is_date(parameters[name].unit)).astype(bool)
    return with_dates(summary, units, dict.fromkeys(["q05", "q50", "q95"], dated))


def with_dates(table: pd.DataFrame, units: Units, rows: dict[str, Any]) -> pd.DataFrame:
    """Add a column of dates for these rows of each of these columns, if the study has dates."""
    for column, wanted in rows.items() if units.time_zero else ():
        times = table[column].astype(float)
        name = "date" if column == "time" else f"{column}_date"
        table = table.assign(**{name: times[wanted & np.isfinite(times)].map(units.when)})
    return table


def given_presence(posterior: xr.DataTree, name: str, source: str | None) -> np.ndarray:
    """Give a parameter's draws. Those of a suspect's count only where it is present."""
    draws = posterior["posterior"]
    values, present = draws[name].values.ravel(), draws.get(parameter_name(str(source), PRESENT))
    return values if source is None or present is None else values[present.values.ravel() > 0]


def _estimates(
    posterior: xr.DataTree, name: str, parameter: Parameter, best: float
) -> dict[str, float]:
    values = posterior["posterior"][name].values.ravel()
    if parameter.key == PRESENT:
        return {"mean": (values > 0).mean(), "sd": (values > 0).std()}
    kept = given_presence(posterior, name, parameter.source)
    if len(kept) < LEAST_PRESENT_SHARE * len(values):
        return {}
    return _statistics(kept) | {"map": best, "draws": len(kept)}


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
