"""Reducing all batches of an ensemble to maps."""

from pathlib import Path

import numpy as np
import xarray as xr

from plumewise.forecast.stored import read
from plumewise.progress import Progress
from plumewise.site.aquifer import Aquifer
from plumewise.site.units import Units

QUANTILES = {"q025": 0.025, "q05": 0.05, "q50": 0.5, "q95": 0.95, "q975": 0.975}
VALUES_IN_MEMORY = 4_000_000


def reduce_ensemble(
    batches: list[Path],
    aquifer: Aquifer,
    thresholds: dict[str, float | None],
    reference: xr.Dataset | None = None,
) -> xr.Dataset:
    """Exact statistics over realizations, read a few cells at a time."""
    grid, refine, undershoot = aquifer.cells, read(batches, "refine"), read(batches, "undershoot")
    times = read(batches[:1], "time")
    width = max(1, VALUES_IN_MEMORY // (len(refine) * len(times)))
    maps: dict[str, np.ndarray] = {}
    above, peak = np.zeros((2, len(refine), len(times)))
    progress = Progress("cells reduced")
    areas, active = grid.plan.areas, aquifer.cells.active.ravel()
    for begin in range(0, len(areas), width):
        progress.update(begin, len(areas))
        end, highest = min(begin + width, len(areas)), np.zeros(1)
        for first in range(0, grid.size, len(areas)):  # of each layer
            cells = slice(first + begin, first + end)
            for quantity, threshold in thresholds.items():
                values = read(batches, quantity, cells).astype(float)
                true = None if reference is None else reference[quantity].values[0][..., cells]
                for name, statistic in _statistics(values, threshold, true).items():
                    shape = (*statistic.shape[:-1], grid.size)
                    whole = maps.setdefault(f"{quantity}_{name}", np.empty(shape))
                    whole[..., cells] = np.where(active[cells], statistic, np.nan)
                if quantity == "concentration":
                    highest = np.maximum(highest, values * active[cells])
        peak = np.maximum(peak, highest.max(axis=2))
        above += (highest > (thresholds["concentration"] or np.inf)) @ areas[begin:end]
    forecast = xr.Dataset(
        {
            name: (
                ("time",)[: values.ndim - 1] + grid.dims,
                values.reshape(*values.shape[:-1], *grid.shape),
            )
            for name, values in maps.items()
        },
        {"time": times} | grid.coordinates(),
        {"realizations": len(refine), "refine": refine.max(), "undershoot": undershoot.max()}
        | {"grid_error": float(read(batches[:1], "grid_error")[0])},
    )
    forecast["peak"] = (("realization", "time"), peak)
    if thresholds["concentration"] is not None:
        forecast["area_above"] = (("realization", "time"), above)
    return forecast


def labelled(
    forecast: xr.Dataset, units: Units, thresholds: dict[str, float | None], converged: bool
) -> xr.Dataset:
    """Add a forecast's units. One from chains that did not converge holds no numbers."""
    forecast = forecast.where(converged).assign_attrs(forecast.attrs, converged=int(converged))
    # The time unit is kept off the coordinate, where readers would turn times into durations.
    forecast.attrs |= {
        f"{key}_unit": getattr(units, key) for key in ("length", "time", "concentration")
    }
    if units.time_zero:
        forecast = forecast.assign_coords(date=("time", units.dates(forecast.time.values)))
    forecast.attrs |= {f"{key}_threshold": v for key, v in thresholds.items() if v is not None}
    return forecast


def _statistics(
    values: np.ndarray, threshold: float | None, true: np.ndarray | None
) -> dict[str, np.ndarray]:
    statistics = {"mean": values.mean(axis=0), "sd": (values - values[0]).std(axis=0)}
    statistics |= dict(zip(QUANTILES, np.quantile(values, list(QUANTILES.values()), axis=0)))
    if threshold is not None:
        statistics["exceedance"] = (values > threshold).mean(axis=0)
    if true is not None:
        statistics["bias"] = statistics["mean"] - true
        statistics["absolute_error"] = np.abs(values - true).mean(axis=0)
    return statistics
