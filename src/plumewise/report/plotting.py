"""What all figures share."""

import math
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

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
    grid, columns = study.aquifer.grid, min(columns, count)
    shape = (grid.north - grid.south) / (grid.east - grid.west)
    height = min(max(0.82 * WIDTH / columns * shape, 1.0), 6.5) + 0.35
    figure, axes = panels(count, columns, height)
    figure.set_layout_engine("compressed")
    for place, ax in enumerate(axes):
        ax.set(xlim=(grid.west, grid.east), ylim=(grid.south, grid.north), aspect="equal")
        ax.locator_params(nbins=4 if columns > 1 else 8)
        ax.tick_params(labelleft=place % columns == 0, labelbottom=place + columns >= count)
        if place % columns == 0:
            ax.set_ylabel(f"y ({study.units.length})")
        if place + columns >= count:
            ax.set_xlabel(f"x ({study.units.length})")
    return figure, axes


def as_map(study: Study, values: Any) -> np.ndarray:
    aquifer = study.aquifer
    return np.where(aquifer.active, np.ravel(values), np.nan).reshape(aquifer.grid.shape)


def shade(ax: Axes, study: Study, values: Any, **style: Any) -> Any:
    grid = study.aquifer.grid
    frame = {"extent": (grid.west, grid.east, grid.south, grid.north), "origin": "lower"}
    if not study.aquifer.active.all():
        outside = np.where(study.aquifer.active, np.nan, 0.2).reshape(grid.shape)
        ax.imshow(outside, cmap="Greys", vmin=0, vmax=1, interpolation="nearest", **frame)
    return ax.imshow(as_map(study, values), interpolation="nearest", **frame, **style)


def outline(ax: Axes, study: Study, values: Any, levels: Any, **style: Any) -> Any:
    grid = study.aquifer.grid
    if grid.ny == 1:
        return ax.contour(
            grid.x, [grid.south, grid.north], np.tile(values, (2, 1)), levels, **style
        )
    return ax.contour(grid.x, grid.y, as_map(study, values), levels, **style)


def mark_wells(ax: Axes, study: Study) -> None:
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    style = {"c": "white", "edgecolors": INK, "linewidths": 0.6, "zorder": 3}
    if study.sampling:
        ax.scatter(*study.sampling.places.T, 10, **style)
    ax.scatter(*study.aquifer.pump_places.T, 28, marker="v", **style)
    if receptors := study.file.forecast and study.file.forecast.receptors:
        ax.scatter(*np.transpose(list(receptors.values())), 16, marker="D", **style)
    ax.set(**limits)


def legend_below(figure: Figure, columns: int = 6) -> None:
    entries = {
        label: handle
        for ax in figure.axes
        for handle, label in zip(*ax.get_legend_handles_labels())
    }
    if entries:
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def label(study: Study, parameter: str) -> str:
    unit = study.units.of(parameter)
    return f"{parameter} ({unit})" if unit else parameter


def named(*parts: str) -> str:
    return "-".join(filter(None, parts))
