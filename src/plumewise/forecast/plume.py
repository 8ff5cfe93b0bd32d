"""The plume as a whole through time: its mass, area and length, and what leaves it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial.distance import cdist
from scipy.special import expit

from plumewise.forecast.intervals import QUANTILES, statistics
from plumewise.forecast.stored import read
from plumewise.site.aquifer import Aquifer
from plumewise.site.receptor import Receptor
from plumewise.site.units import Units

COLUMNS = ["quantity", "place", "time", "unit", "mean", *QUANTILES]
RIVERS = "rivers"
# To tell a change of less than a cell, a cell counts in part within this of ln threshold.
SOFT_EDGE = 0.25
LEAST_CHANGE = 0.01  # of the area: a plume that changes by less is stable


def plume_table(
    batches: list[Path],
    aquifer: Aquifer,
    units: Units,
    receptors: dict[str, Receptor],
    threshold: float | None,
) -> pd.DataFrame:
    times, present = (read(batches[:1], name) for name in ("plume_time", "present"))
    shown = np.isin(times, np.r_[read(batches[:1], "time"), present[:1]])
    rate = units.spelt("{mass}/{time}")
    series: dict[tuple, np.ndarray] = {("mass", None, units.mass): read(batches, "mass")}
    changes = []
    if threshold:
        area, length, soft_area, cut_off = np.hstack([*_extents(batches, aquifer, threshold)])
        series["area", None, f"{units.length}²"] = area
        series["length", None, units.length] = length
        chances = zip(times[shown], cut_off.mean(axis=0)[shown])
        changes = [("at_boundary", None, time, None, chance) for time, chance in chances]
        if len(present) > 1:
            changes += _changes(soft_area[:, np.isin(times, present)], present[0])
    for number, (name, receptor) in enumerate(receptors.items()):
        if receptor.crossings is not None:
            series["discharge", name, rate] = read(batches, "crossing", receptor=number)
    if aquifer.flow.has_rivers:
        series["discharge", RIVERS, rate] = read(batches, "to_rivers")
    rows = [
        (quantity, place, time, unit, *statistics(at_time))
        for (quantity, place, unit), values in series.items()
        for time, at_time in zip(times[shown], values.T[shown])
    ]
    return pd.DataFrame([dict(zip(COLUMNS, row)) for row in rows + changes], columns=COLUMNS)


def _changes(areas: np.ndarray, today: float) -> list[tuple]:
    now, soon = areas.T
    return [
        ("shrinking", None, today, None, (soon < (1 - LEAST_CHANGE) * now).mean()),
        ("growing", None, today, None, (soon > (1 + LEAST_CHANGE) * now).mean()),
    ]


def _extents(batches: list[Path], aquifer: Aquifer, threshold: float) -> Iterator[np.ndarray]:
    """Yield each run's area, length, soft area and whether it is cut off, as (4, 1, time).

    The length is the way from the plume's farthest cell to the source that is nearest to it.
    """
    cells = aquifer.cells
    centres, areas = cells.plan.centres(), cells.plan.areas
    model = aquifer.model
    boundary = model.boundaries.get("CHD", np.empty(0, int)) if model else aquifer.hydraulics.fixed
    for path in batches:
        with xr.open_dataset(path, engine="netcdf4") as batch:
            _, order = np.unique(np.r_[batch.time, batch.present], return_index=True)
            parts = batch.concentration.values, batch.present_concentration.values
            for *maps, origins in zip(*parts, batch.origins.values):
                layers = np.vstack(maps)[order].reshape(len(order), *cells.active.shape)
                highest = np.where(cells.active, layers, 0).max(axis=1).astype(float)
                above = highest > threshold
                away = cdist(centres, np.unique(origins, axis=0)).min(axis=1)
                soft = expit(np.log(highest / threshold + 1e-300) / SOFT_EDGE) * above.any()
                length, cut_off = (above * away).max(axis=1), above[:, boundary].any(axis=1)
                yield np.array([above @ areas, length, soft @ areas, cut_off])[:, None]
