"""What all figures share."""

import math
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import Locator
from matplotlib.transforms import Affine2D

from plumewise.site.units import Units
from plumewise.study.study import Study

WIDTH = 10.0
INK, MUTED, BLUE, RED = "#1d2733", "#8a94a0", "#1f6fb2", "#c8372d"
PALETTE = [BLUE, "#d97a14", "#2a9466", "#9a5bb5", "#7a5a3a", "#2aa5b8", "#d0599a", "#6b7280"]
STYLE: Any = {
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.edgecolor": MUTED,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 8),
    "axes.prop_cycle": mpl.cycler(color=PALETTE),
    "legend.frameon": False,
    "text.parse_math": False,  # A dollar sign in a well's name stays text.
}


class Picture(NamedTuple):
    name: str
    figure: Figure
    caption: str


def panels(
    count: int, columns: int, height: float = 2.5, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(WIDTH, rows * height + 0.5), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **sharing).ravel()
    for spare in axes[count:]:
        spare.remove()
    return figure, list(axes[:count])


def map_panels(study: Study, count: int, columns: int) -> tuple[Figure, list[Axes]]:
    (xs, ys), columns = study.aquifer.grid.bounds(), min(columns, count)
    shape = np.ptp(ys) / np.ptp(xs)
    height = min(max(0.82 * WIDTH / columns * shape, 1.0), 6.5) + 0.35
    figure, axes = panels(count, columns, height)
    figure.set_layout_engine("compressed")
    for place, ax in enumerate(axes):
        ax.set(xlim=xs, ylim=ys, aspect="equal")
        ax.locator_params(nbins=(4 if columns > 1 else 8) - (np.abs(xs).max() > 1e5), prune="upper")
        ax.tick_params(labelleft=place % columns == 0, labelbottom=place + columns >= count)
        if place % columns == 0:
            ax.set_ylabel(f"y ({study.units.length})")
        if place + columns >= count:
            ax.set_xlabel(f"x ({study.units.length})")
    return figure, axes


def central(study: Study, forecast: Any) -> tuple[str, Any]:
    """Name and give the map that stands for a forecast. An inferred misfit inflates the mean."""
    if study.results and study.results.error_inferred:
        return "median", forecast.concentration_q50
    return "mean", forecast.concentration_mean


def as_map(study: Study, values: Any) -> np.ndarray:
    aquifer = study.aquifer
    return np.where(aquifer.active, np.ravel(values), np.nan).reshape(aquifer.grid.shape)


def shade(ax: Axes, study: Study, values: Any, **style: Any) -> Any:
    grid = study.aquifer.grid
    turn = Affine2D().rotate_deg(grid.rotation).translate(grid.west, grid.south) + ax.transData
    frame = {
        "extent": (0, grid.nx * grid.dx, 0, grid.ny * grid.dy),
        "origin": "lower",
        "transform": turn,
    }
    if not study.aquifer.active.all():
        outside = np.where(study.aquifer.active, np.nan, 0.2).reshape(grid.shape)
        ax.imshow(outside, cmap="Greys", vmin=0, vmax=1, interpolation="nearest", **frame)
    return ax.imshow(as_map(study, values), interpolation="nearest", **frame, **style)


def outline(ax: Axes, study: Study, values: Any, levels: Any, **style: Any) -> Any:
    grid = study.aquifer.grid
    rows = np.arange(grid.ny) + 0.5 if grid.ny > 1 else [0, 1]
    x, y = np.moveaxis(grid.on_map(*np.meshgrid(np.arange(grid.nx) + 0.5, rows)), -1, 0)
    return ax.contour(x, y, np.broadcast_to(as_map(study, values), x.shape), levels, **style)


def mark_wells(ax: Axes, study: Study) -> None:
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    style = {"c": "white", "edgecolors": INK, "linewidths": 0.6, "zorder": 3}
    if study.sampling:
        ax.scatter(*study.sampling.places.T, 10, **style)
    for well in study.file.aquifer.pumping:
        ax.scatter(well.x, well.y, 28, marker="v", **style)
    for receptor in study.receptors.values():
        if not np.ptp(receptor.places, axis=0).any():
            ax.scatter(*receptor.places.T, 16, marker="D", **style)
        else:
            ax.scatter(*receptor.places.T, 0.6, PALETTE[2], zorder=3)
    ax.set(**limits)


def legend_below(figure: Figure, columns: int = 6) -> None:
    entries = {
        label: handle
        for ax in figure.axes
        for handle, label in zip(*ax.get_legend_handles_labels())
    }
    if entries:
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


class _DateTicks(Locator):
    """Round dates on an axis that holds the study's times."""

    def __init__(self, units: Units) -> None:
        self.units, self.zero = units, dates.date2num(units.dates(0))

    def __call__(self) -> np.ndarray:
        ends = dates.num2date(self.zero + self.units.days * self.axis.get_view_interval())
        locator = dates.AutoDateLocator(minticks=2, maxticks=4)
        locator.intervald[dates.YEARLY] = [1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000]
        return (locator.tick_values(*ends) - self.zero) / self.units.days

    def text(self, time: float, _: int) -> str:
        length = self.units.days * np.ptp(self.axis.get_view_interval())
        date = self.units.when(time)
        return (
            date[:4]
            if length > 1100 and date.endswith("-01-01")
            else date[: 7 if length > 100 else 10]
        )


def time_axis(ax: Axes, units: Units, label: str | None = "time") -> None:
    if units.time_zero:
        ax.xaxis.set_major_locator(ticks := _DateTicks(units))
        ax.xaxis.set_major_formatter(ticks.text)
    elif label:
        ax.set_xlabel(f"{label} ({units.time})")


def label(study: Study, parameter: str) -> str:
    unit = study.parameters[parameter].unit
    unit = "" if study.units.is_date(unit) else study.units.spelt(unit)
    return f"{parameter} ({unit})" if unit else parameter


def lead(heading: str) -> str:
    """Give the words that a scenario's caption starts with."""
    return heading and f"{heading}: "


def named(*parts: str) -> str:
    return "-".join(filter(None, parts))
