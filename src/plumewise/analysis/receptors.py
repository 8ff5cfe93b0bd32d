"""The forecast at named points."""

from pathlib import Path

import numpy as np
import pandas as pd

from plumewise.analysis.forecast import read
from plumewise.engines.mesh import split
from plumewise.study.aquifer import Aquifer

QUANTILES = {"q05": 0.05, "q50": 0.5, "q95": 0.95}
COLUMNS = ["receptor", "time", "quantity", "source", "mean", *QUANTILES]


def at_place(batches: list[Path], aquifer: Aquifer, place: tuple[float, float]) -> np.ndarray:
    """(realization, time)."""
    cells, weights = split(aquifer, 1).spread(np.array([place], float))
    distinct, which = np.unique(cells[0], return_inverse=True)
    return read(batches, "concentration", distinct)[..., which] @ weights[0]


def receptor_table(
    batches: list[Path],
    aquifer: Aquifer,
    receptors: dict[str, tuple[float, float]],
    threshold: float | None,
    sources: tuple[str, ...],
) -> pd.DataFrame:
    """Rows with no time are over all of the forecast's times."""
    times, rows = read(batches[:1], "time"), []
    parts = read(batches, "parts").sum(axis=2) if len(sources) > 1 else None
    # Shares count only where something arrives; below this lies the solver's own noise.
    nothing = 1e-100 if parts is None else max(1e-6 * parts.max(), 1e-100)
    for number, (name, place) in enumerate(receptors.items()):
        values = at_place(batches, aquifer, place)
        for time, at_time in [*zip(times, values.T), (np.nan, values.max(axis=1))]:
            rows.append((name, time, "concentration", None, *_statistics(at_time)))
            if threshold:
                rows.append((name, time, "exceedance", None, (at_time > threshold).mean()))
        if parts is not None and (reached := parts[..., number].sum(axis=1) > nothing).any():
            arriving = parts[reached, :, number]
            shares = (arriving / arriving.sum(axis=1, keepdims=True)).T.round(9)
            rows += [(name, np.nan, "share", s, *_statistics(v)) for s, v in zip(sources, shares)]
    return pd.DataFrame([dict(zip(COLUMNS, row)) for row in rows], columns=COLUMNS)


def _statistics(values: np.ndarray) -> list[float]:
    return [values.mean(), *np.quantile(values, list(QUANTILES.values()))]
