"""The forecast at named points and lines, with the grid error that is left."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from plumewise.engines.simulator import ITS_SD, STILL_TO_COME
from plumewise.forecast.intervals import QUANTILES, statistics
from plumewise.forecast.moments import (
    INTERPOLATION_ERROR,
    first_arrival,
    interpolated,
    travel_times,
)
from plumewise.forecast.receptor_cells import ReceptorCells
from plumewise.forecast.stored import read
from plumewise.site.receptor import Receptor

COLUMNS = ["receptor", "time", "quantity", "source", "mean", *QUANTILES]
FROM_TODAY = "now", "exceedance_now", "peak_from_now", "exceedance_from_now", "peak_time"
SCORES_FOR_ONE_RUN = 199
CURVE_TIMES = 101  # evenly spaced; as many again lie where the curves bend
# A curve is still rising at the forecast's end if it gains 1% in the last quarter of what is left.
NEARLY_PEAK, LAST_STRETCH = 0.99, 0.25
NOTHING_ARRIVES = 1e-6  # of the most at any receptor: below this lies the solver's own noise


class Curves(NamedTuple):
    """One receptor's concentration, as (realization, node)."""

    moments: np.ndarray
    concentration: np.ndarray

    def at(self, times: np.ndarray) -> np.ndarray:
        """Interpolate the curves, as (realization, time)."""
        return np.array(
            [interpolated(times, *curve) for curve in zip(self.moments, self.concentration)]
        )


def receptor_table(
    batches: list[Path],
    receptors: dict[str, Receptor],
    sources: tuple[str, ...],
    cells: ReceptorCells | None,
) -> pd.DataFrame:
    """Rows with no time are over the whole forecast."""
    times, rows = read(batches[:1], "time"), list[tuple]()
    arrived = read(batches, "arrived") if sources else np.empty((0, 0, len(receptors)))
    began, present = read(batches, "began"), read(batches[:1], "present")
    nothing = NOTHING_ARRIVES * arrived.max(initial=1e-100)
    for number, (name, receptor) in enumerate(receptors.items()):
        curves, delays = _with_grid_error(batches, number, cells)
        own = [
            *_concentration_rows(curves, times, receptor.threshold),
            *_arrival_rows(curves, began, delays, receptor.threshold),
            *(_rows_from(present[0], curves, receptor.threshold) if len(present) else ()),
            *_share_rows(arrived[..., number], sources, nothing),
            *_breakthrough_rows(curves, times),
        ]
        rows += [(name, *row) for row in own]
    return pd.DataFrame([dict(zip(COLUMNS, row)) for row in rows], columns=COLUMNS)


def peaks(batches: list[Path], number: int) -> np.ndarray:
    """One receptor's highest concentration in each realization."""
    return read(batches, "history", receptor=number).max(axis=1)


def _with_grid_error(
    batches: list[Path], number: int, cells: ReceptorCells | None
) -> tuple[Curves, np.ndarray]:
    """The curves, each with its own draw of the grid error, and a factor on each travel time."""
    moments, history, change = (
        read(batches, name, receptor=number) for name in ("moment", "history", "change")
    )
    scores = read(batches, "grid_score")
    if len(history) == 1:  # Grid error is all that is uncertain, and it gives the range.
        scores = ndtri(np.linspace(0, 1, SCORES_FOR_ONE_RUN + 2)[1:-1])
    level_error = time_error = 0.0
    if cells:
        measured, time_error = np.hypot(np.nan_to_num(cells.error[number]), INTERPOLATION_ERROR)
        # A paired run has its own change in place of the probes'.
        measured = INTERPOLATION_ERROR if cells.paired else measured
        level_error = np.hypot(measured, cells.least_error[number])
    sd = np.hypot(ITS_SD * change, level_error)
    logs = STILL_TO_COME * change + sd * scores[:, None]
    unsampled, ceiling = (read(batches, name)[:, [number]] for name in ("unsampled", "ceiling"))
    background = read(batches, "background")[:, None]
    concentration = background + (history - background) * np.exp(unsampled * logs)
    concentration = concentration.clip(0, ceiling)
    # A run that reads high also arrives early.
    delays = np.exp(-time_error * unsampled[:, 0] * scores)
    return Curves(np.broadcast_to(moments, concentration.shape), concentration), delays


def _concentration_rows(
    curves: Curves, times: np.ndarray, threshold: float | None
) -> Iterator[tuple]:
    highest = curves.concentration.max(axis=1)
    for time, values in [*zip(times, curves.at(times).T), (np.nan, highest)]:
        yield time, "concentration", None, *statistics(values)
        if threshold:
            yield time, "exceedance", None, (values > threshold).mean()


def _arrival_rows(
    curves: Curves, began: np.ndarray, delays: np.ndarray, threshold: float | None
) -> Iterator[tuple]:
    if threshold:
        arrivals = np.array([first_arrival(*curve, threshold) for curve in zip(*curves)])
        travel = np.where(np.isfinite(arrivals), travel_times(arrivals, began), 0)
        arrivals = arrivals + travel * (delays - 1)
        arrivals = np.where(np.isfinite(arrivals), arrivals.clip(max=curves.moments[:, -1]), np.inf)
        ranks = np.quantile(arrivals, list(QUANTILES.values()), method="inverted_cdf")
        yield np.nan, "arrival", None, np.nan, *ranks


def _rows_from(today: float, curves: Curves, threshold: float | None) -> Iterator[tuple]:
    """Give the state today, and what comes from then on."""
    now, end = curves.at(np.array([today]))[:, 0], curves.moments.max()
    later = np.where(curves.moments >= today, curves.concentration, 0)
    peak = np.maximum(now, later.max(axis=1))
    yield today, "now", None, *statistics(now)
    yield today, "peak_from_now", None, *statistics(peak)
    if threshold:
        yield today, "exceedance_now", None, (now > threshold).mean()
        yield today, "exceedance_from_now", None, (peak > threshold).mean()
    if today < end:
        # A curve that levels off has no highest moment, so the first that comes close counts.
        close = (later >= NEARLY_PEAK * peak[:, None]).argmax(axis=1)
        near = curves.moments[np.arange(len(later)), close]
        highest = curves.moments[np.arange(len(later)), later.argmax(axis=1)]
        falls = later[:, -1] < NEARLY_PEAK * peak
        times = np.where(falls, highest, near).clip(today)
        before_end = curves.at(np.array([end - LAST_STRETCH * (end - today)]))[:, 0]
        times[~falls & (before_end < NEARLY_PEAK * peak)] = np.inf
        ranks = np.quantile(times, list(QUANTILES.values()), method="inverted_cdf")
        yield today, "peak_time", None, np.nan, *ranks


def _share_rows(arrived: np.ndarray, sources: tuple[str, ...], nothing: float) -> Iterator[tuple]:
    """`arrived` is (realization, source). Shares count only where something arrives."""
    arrived = arrived[arrived.sum(axis=1) > nothing]
    if len(arrived):
        shares = (arrived / arrived.sum(axis=1, keepdims=True)).round(9)
        for source, values in zip(sources, shares.T):
            yield np.nan, "share", source, *statistics(values)


def _breakthrough_rows(curves: Curves, times: np.ndarray) -> Iterator[tuple]:
    even = np.linspace(curves.moments.min(), times[-1], CURVE_TIMES)
    bends = np.quantile(curves.moments, np.linspace(0, 1, CURVE_TIMES), method="nearest")
    peak = np.median(curves.moments[np.arange(len(curves.moments)), curves.concentration.argmax(1)])
    shown = np.unique(np.r_[even, bends, peak, times])
    for time, values in zip(shown, curves.at(shown).T):
        yield time, "breakthrough", None, *statistics(values)
