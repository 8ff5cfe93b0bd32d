"""Where one more sample would tell most: the mutual information of its result and the question.

The result is simulated from each realization with the study's own error. Both estimators are
corrected for the size of the ensemble, and both err low.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import entr, ndtri
from scipy.stats import rankdata

from plumewise.forecast.receptors import peaks
from plumewise.forecast.stored import read
from plumewise.seeds import generator
from plumewise.site.aquifer import Aquifer
from plumewise.site.misfit import error_sizes
from plumewise.site.samples import LabResults
from plumewise.site.sources import PRESENT
from plumewise.site.space import SiteSpace

NOISE_DRAWS, RESULT_BINS = 8, 6
CELLS_AT_ONCE = 2000
BEST_PLACES, LEAST_CELLS_APART = 5, 3

Estimator = Callable[[np.ndarray], np.ndarray]  # (realization, cell) of results to nats by cell


def about_parameters(values: np.ndarray) -> Estimator:
    """-ln(1 - R^2) / 2, from a regression of normal scores on the parameters' and their squares."""
    scores = _scores(values)
    left, sizes, _ = np.linalg.svd(
        np.c_[np.ones(len(scores)), scores, scores**2], full_matrices=False
    )
    basis = left[:, sizes > 1e-9 * sizes[0]]

    def estimate(results: np.ndarray) -> np.ndarray:
        scored = _scores(results)
        unexplained = ((scored - basis @ (basis.T @ scored)) ** 2).sum(axis=0)
        freedom = max(len(basis) - basis.shape[1], 1)
        return -np.log(unexplained / freedom / scored.var(axis=0, ddof=1)) / 2

    return estimate


def about_event(happens: np.ndarray) -> Estimator:
    """Estimate from an event's frequency in equally full bins of the result (Miller 1955)."""
    chance, count = happens.mean(), len(happens)

    def estimate(results: np.ndarray) -> np.ndarray:
        ordered = happens[np.argsort(results, axis=0)]
        left = sum(
            len(part) / count * (entr(part.mean(axis=0)) + entr(1 - part.mean(axis=0)))
            for part in np.array_split(ordered, min(RESULT_BINS, count))
        )
        return entr(chance) + entr(1 - chance) - left - (RESULT_BINS - 1) / (2 * count)

    return estimate


def information_gain(
    concentration: np.ndarray, estimate: Estimator, error: LabResults, rng: np.random.Generator
) -> np.ndarray:
    """Give each cell's gain from (realization, cell). All share one noise, for a smooth map."""
    sd = np.hypot(error.relative_error * concentration, error.absolute_error)
    noises = rng.standard_normal((NOISE_DRAWS, len(concentration), 1))
    return np.mean([estimate(concentration + sd * noise) for noise in noises], axis=0).clip(0)


def drilling_map(
    batches: list[Path],
    aquifer: Aquifer,
    space: SiteSpace,
    time: float | None,
    receptor: tuple[int, float] | None,
    error: LabResults,
    seed: int,
) -> xr.Dataset:
    """`receptor` is its number and its threshold."""
    grid, times, drawn = aquifer.grid, read(batches[:1], "time"), read(batches, "drawn")
    if has_misfit := error.error_inferred:
        own, shared, _, floor = np.median(error_sizes(space, drawn), axis=0)
        relative = np.hypot(own, shared)
        error = replace(error, relative_error=relative, absolute_error=relative * floor)
    when = 0 if time is None else int(np.searchsorted(times, time))
    if receptor:
        estimate = about_event(peaks(batches, receptor[0]) > receptor[1])
    else:
        parameters = [space.parameters[name] for name in space.priors]
        meaningful = [
            each.source and (each.key == PRESENT or not each.is_score) for each in parameters
        ]
        estimate = about_parameters(drawn[:, np.array(meaningful, bool)])
    # An inferred misfit counts as the sample's error here, so it must not be in the maps too.
    gain, name = np.empty(grid.size), "modelled" if has_misfit else "concentration"
    for first in range(0, grid.size, CELLS_AT_ONCE):
        cells = slice(first, first + CELLS_AT_ONCE)
        concentration = read(batches, name, cells)[:, when].astype(float)
        gain[cells] = information_gain(concentration, estimate, error, generator(seed, "drilling"))
    gain = np.where(aquifer.active, gain, np.nan).reshape(grid.shape)
    return xr.Dataset({"gain": (("y", "x"), gain)}, grid.coordinates(), {"time": times[when]})


def best_places(gain: np.ndarray, aquifer: Aquifer) -> pd.DataFrame:
    """Alternatives for one well, a few cells apart. They are not a plan for several."""
    grid, left = aquifer.grid, np.nan_to_num(gain)
    rows: list[tuple] = []
    centres = grid.centres()
    while len(rows) < BEST_PLACES and left.max() > 0:
        cell = left.argmax()
        rows.append((len(rows) + 1, *centres[cell], gain[cell]))
        left[np.hypot(*((centres - centres[cell]) / (grid.dx, grid.dy)).T) < LEAST_CELLS_APART] = 0
    return pd.DataFrame(rows, columns=["rank", "x", "y", "gain"])


def _scores(values: np.ndarray) -> np.ndarray:
    return ndtri((rankdata(values, axis=0) - 0.5) / len(values))
