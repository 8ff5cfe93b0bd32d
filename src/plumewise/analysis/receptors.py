"""The forecast at named points and lines."""

from pathlib import Path

import numpy as np
import pandas as pd

from plumewise.analysis.intervals import QUANTILES, statistics
from plumewise.analysis.stored import read
from plumewise.study.receptor import Receptor

COLUMNS = ["receptor", "time", "quantity", "source", "mean", *QUANTILES]


def receptor_table(
    batches: list[Path], receptors: dict[str, Receptor], sources: tuple[str, ...]
) -> pd.DataFrame:
    """Rows with no time are over the whole forecast."""
    times, moments = read(batches[:1], "time"), read(batches[:1], "moment")
    histories, rows = read(batches, "history"), list[tuple]()
    parts = read(batches, "parts").sum(axis=2) if sources else None
    # Shares count only where something arrives; below this lies the solver's own noise.
    nothing = 1e-100 if parts is None else max(1e-6 * parts.max(), 1e-100)
    for number, (name, receptor) in enumerate(receptors.items()):
        values, threshold = histories[..., number], receptor.threshold
        at_times = values[:, np.searchsorted(moments, times)].T
        for time, at_time in [*zip(times, at_times), (np.nan, values.max(axis=1))]:
            rows.append((name, time, "concentration", None, *statistics(at_time)))
            if threshold:
                rows.append((name, time, "exceedance", None, (at_time > threshold).mean()))
        if threshold:
            arrivals = first_arrivals(values, moments, threshold)
            ranks = np.quantile(arrivals, list(QUANTILES.values()), method="inverted_cdf")
            rows.append((name, np.nan, "arrival", None, np.nan, *ranks))
        if parts is not None and (reached := parts[..., number].sum(axis=1) > nothing).any():
            arriving = parts[reached, :, number]
            shares = (arriving / arriving.sum(axis=1, keepdims=True)).T.round(9)
            rows += [(name, np.nan, "share", s, *statistics(v)) for s, v in zip(sources, shares)]
        rows += [(name, t, "breakthrough", None, *statistics(v)) for t, v in zip(moments, values.T)]
    return pd.DataFrame([dict(zip(COLUMNS, row)) for row in rows], columns=COLUMNS)


def first_arrivals(values: np.ndarray, moments: np.ndarray, threshold: float) -> np.ndarray:
    """When each (realization, moment) first passes the threshold; infinite if it never does."""
    after, rows = (values > threshold).argmax(axis=1), np.arange(len(values))
    before = np.maximum(after - 1, 0)
    low, high = values[rows, before], values[rows, after]
    share = np.divide(threshold - low, high - low, out=0 * low, where=high > low)
    return np.where(
        high > threshold, moments[before] + share * (moments[after] - moments[before]), np.inf
    )
