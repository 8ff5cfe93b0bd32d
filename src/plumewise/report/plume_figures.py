"""Maps of the forecast, and of the reference run."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.colors import LogNorm

from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.numbers import rounded
from plumewise.report.plotting import BLUE, INK, Picture
from plumewise.study.study import Study

MOST_TIMES = 6


def plume_pictures(findings: Findings) -> Iterator[Picture]:
    study, reference = findings.study, findings.reference
    forecasts = {} if study.aquifer.model else findings.answered(findings.forecasts)
    if reference is not None and study.truth is not None:
        true = reference.isel(realization=0, time=_shown(reference))
        yield _plumes(study, "true-plume", "The true plume.", {"": true.concentration}, None)
    for scenario, whole in forecasts.items():
        forecast, heading = whole.isel(time=_shown(whole)), findings.heading(scenario)
        lead, count = plotting.lead(heading), whole.attrs["realizations"]
        threshold = whole.attrs.get("concentration_threshold")
        maps = {"": forecast.concentration_mean}
        caption = f"{lead}The plume."
        if count > 1:
            middle, values = plotting.central(study, forecast)
            maps = {"2.5%": forecast.concentration_q025, middle: values}
            maps["97.5%"] = forecast.concentration_q975
            caption = f"{lead}The {middle} of {count:,} plumes, between each cell's 95% band."
        yield _plumes(study, plotting.named("plume", heading), caption, maps, threshold)
        if count > 1 and threshold:
            yield _exceedance(study, forecast, heading, threshold)
        if count > 1 and whole.head_sd.max() > 1e-6 * np.nanstd(whole.head_mean):
            yield _heads(study, whole, heading)


def cross_check_pictures(findings: Findings) -> Iterator[Picture]:
    study, ours, theirs = findings.study, findings.reference, findings.cross_check
    if ours is None or theirs is None:
        return
    engines = study.engine.name, study.file.cross_check
    maps = [run.concentration.values[0, -1] for run in (ours, theirs)]
    figure, axes = plotting.map_panels(study, 3, 3)
    peak = max(np.max(maps), 1e-30)
    for ax, engine, values in zip(axes, engines, maps):
        image = plotting.shade(ax, study, values, cmap="YlOrRd", vmin=0, vmax=peak)
        ax.set_title(str(engine))
    figure.colorbar(
        image, ax=axes[:2], label=study.units.concentration, location="bottom", aspect=40
    )
    difference = 100 * (maps[0] - maps[1]) / peak
    reach = np.abs(difference).max()
    image = plotting.shade(axes[2], study, difference, cmap="RdBu_r", vmin=-reach, vmax=reach)
    axes[2].set_title(f"{engines[0]} less {engines[1]}")
    figure.colorbar(image, ax=axes[2], label="% of the peak", location="bottom")
    figure.set_figheight(figure.get_figheight() + 0.6)
    apart = np.linalg.norm(maps[0] - maps[1]) / (np.linalg.norm(maps[1]) + 1e-30)
    heads_apart = np.nanmax(np.abs(ours["head"].values - theirs["head"].values))
    caption = (
        f"The reference model on both engines, at {study.units.when(ours.time.values[-1])}. "
        f"The plumes differ by {apart:.1%} (root sum of squares), "
        f"at most {reach:.1f}% of the peak, and the heads by at most "
        f"{heads_apart:.1g} {study.units.length}."
    )
    yield Picture("cross-check", figure, caption)


def _shown(result: xr.Dataset) -> np.ndarray:
    return np.unique(np.linspace(0, result.sizes["time"] - 1, MOST_TIMES).round().astype(int))


def _plumes(
    study: Study, name: str, caption: str, maps: dict[str, xr.DataArray], threshold: float | None
) -> Picture:
    times, units = next(iter(maps.values())).time.values, study.units
    figure, axes = plotting.map_panels(study, len(times) * len(maps), 3)
    peak = max(*(float(values.max()) for values in maps.values()), 1e-30)
    floor = min(peak / 1000, (threshold or peak) / 3)
    for ax, (time, title) in zip(axes, [(time, title) for time in times for title in maps]):
        values = maps[title].sel(time=time).values
        visible = np.where(values >= floor, values, np.nan)
        image = plotting.shade(ax, study, visible, cmap="YlOrRd", norm=LogNorm(floor, peak))
        if threshold:
            plotting.outline(ax, study, values, [threshold], colors=INK, linewidths=0.8)
        plotting.mark_wells(ax, study)
        ax.set_title(", ".join(filter(None, [units.when(time), title])))
    figure.colorbar(
        image, ax=axes, label=units.concentration, format="%g", aspect=12 + 2 * len(axes)
    )
    line = f" The line is {threshold:g} {units.concentration}." if threshold else ""
    return Picture(name, figure, caption + line)


def _exceedance(study: Study, forecast: xr.Dataset, heading: str, threshold: float) -> Picture:
    figure, axes = plotting.map_panels(study, forecast.sizes["time"], 3)
    for ax, time in zip(axes, forecast.time.values):
        chance = 100 * forecast.concentration_exceedance.sel(time=time).values
        visible = np.where(chance > 0, chance, np.nan)
        image = plotting.shade(ax, study, visible, cmap="OrRd", vmin=0, vmax=100)
        plotting.outline(ax, study, chance, [2.5, 97.5], colors=BLUE, linewidths=0.9)
        plotting.mark_wells(ax, study)
        ax.set_title(f"{study.units.when(time)}, above {threshold:g} {study.units.concentration}")
    figure.colorbar(image, ax=axes, label="probability (%)")
    caption = (
        f"{plotting.lead(heading)}The chance of passing {threshold:g} "
        f"{study.units.concentration}. The blue lines bound the 95% band of the plume's edge."
    )
    return Picture(plotting.named("exceedance", heading), figure, caption)


def _heads(study: Study, forecast: xr.Dataset, heading: str) -> Picture:
    threshold, length = forecast.attrs.get("head_threshold"), study.units.length
    figure, axes = plotting.map_panels(study, 2 if threshold is None else 3, 3)
    levels = np.nanquantile(forecast.head_mean.values, [0.2, 0.5, 0.8])
    lines = plotting.outline(
        axes[0], study, forecast.head_mean.values, np.unique(levels), colors=BLUE, linewidths=1
    )
    axes[0].clabel(lines, fontsize=8, fmt=lambda level: rounded(level, np.ptp(levels)))
    for level in levels:
        inside = (forecast.head_q025.values < level) & (level < forecast.head_q975.values)
        band = np.where(inside, 0.25, np.nan)
        plotting.shade(axes[0], study, band, cmap="Blues", vmin=0, vmax=1)
    axes[0].set_title(f"mean head ({length}) and 95% bands")
    image = plotting.shade(axes[1], study, forecast.head_sd.values, cmap="Purples", vmin=0)
    figure.colorbar(image, ax=axes[1], label=length)
    axes[1].set_title("standard deviation")
    if threshold is not None:
        chance = 100 * forecast.head_exceedance.values
        image = plotting.shade(axes[2], study, chance, cmap="OrRd", vmin=0, vmax=100)
        figure.colorbar(image, ax=axes[2], label="probability (%)")
        axes[2].set_title(f"head above {threshold:g} {length}")
    caption = f"{plotting.lead(heading)}Heads. Each contour lies in its band 95% of the time."
    return Picture(plotting.named("heads", heading), figure, caption)
