"""The site map, and the conductivity fields."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogFormatter

from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.plotting import BLUE, INK, PALETTE, RED, Picture
from plumewise.study.study import Study

MOST_LABELS = 30
FIELDS_AT_ONCE = 2_000_000


def site_map(
    study: Study,
    k: np.ndarray | None,
    head: np.ndarray | None = None,
    measured: np.ndarray | None = None,
) -> Picture:
    figure, (ax,) = plotting.map_panels(study, 1, 1)
    aquifer, units = study.aquifer, study.units
    caption = "The aquifer, its boundaries, its sources and its wells."
    if k is not None and np.ptp(k[aquifer.active]) > 0:
        image = plotting.shade(ax, study, k, cmap="YlOrBr", norm=LogNorm(), alpha=0.4)
        bar = figure.colorbar(image, label=f"K ({units.conductivity})", format="%g")
        bar.ax.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.5)))
    else:
        plotting.shade(ax, study, aquifer.active * 0.1, cmap="YlOrBr", vmin=0, vmax=1)
    if head is not None and np.nanmax(head) > np.nanmin(head):
        ax.clabel(plotting.outline(ax, study, head, 8, colors=BLUE, linewidths=0.7), fontsize=8)
        caption += f" Blue lines are heads in {units.length}."
    ax.scatter(*aquifer.grid.centres()[aquifer.held].T, 14, BLUE, "s", label="fixed head")
    if measured is not None and len(measured):
        ax.scatter(*measured.T, 28, INK, "+", linewidths=1, label="K measurement")
    if len(aquifer.pump_places):
        ax.scatter(*aquifer.pump_places.T, 45, BLUE, "v", label="pumping well")
        _name(ax, [well.name for well in study.file.aquifer.pumping], aquifer.pump_places)
    if study.sampling:
        ax.scatter(*study.sampling.places.T, 30, "white", edgecolors=INK, label="sampled well")
        _name(ax, list(study.sampling.wells), study.sampling.places)
    if study.heads:
        ax.scatter(*study.heads.places.T, 70, "none", edgecolors=BLUE, label="measured head")
    if receptors := study.file.forecast and study.file.forecast.receptors:
        places = np.array(list(receptors.values()))
        ax.scatter(*places.T, 45, PALETTE[2], "D", label="receptor")
        _name(ax, list(receptors), places)
    spans = study.sources.spans()[:, :2]
    for (west, east), (south, north) in spans:
        if (west, south) == (east, north):
            ax.scatter(west, south, 110, RED, "*", label="source")
        else:
            size = (east - west, north - south)
            ax.add_patch(Rectangle((west, south), *size, fill=False, ec=RED, label="search area"))
    _name(ax, list(study.sources.names), spans[..., 1])
    plotting.legend_below(figure)
    return Picture("site", figure, caption)


def site_pictures(findings: Findings) -> Iterator[Picture]:
    study, true = findings.study, findings.reference_field
    k = study.k if true is None else np.exp(true.ln_k.values)
    yield site_map(study, k, findings.head(), findings.measured_places)


def field_pictures(findings: Findings) -> Iterator[Picture]:
    study, true = findings.study, findings.reference_field
    for scenario, fields in findings.answered(findings.fields).items():
        total, squares, count = 0.0, 0.0, len(fields.ln_k)
        step = max(1, FIELDS_AT_ONCE // study.aquifer.grid.size)
        for first in range(0, count, step):
            part = fields.ln_k[first : first + step].values.astype(float)
            total, squares = total + part.sum(axis=0), squares + (part**2).sum(axis=0)
        maps = {"true field": true.ln_k.values} if true is not None else {}
        maps |= {"one conditional field": fields.ln_k[0].values, "mean": total / count}
        figure, axes = plotting.map_panels(study, len(maps) + 1, 2)
        low, high = np.nanquantile(
            np.concatenate(list(map(np.ravel, maps.values()))), [0.002, 0.998]
        )
        for ax, (title, values) in zip(axes, maps.items()):
            image = plotting.shade(ax, study, values, vmin=low, vmax=high)
            ax.set_title(title)
            figure.colorbar(image, ax=ax, label=f"ln K, K in {study.units.conductivity}")
        spread = np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))
        image = plotting.shade(axes[-1], study, spread, cmap="Purples", vmin=0)
        figure.colorbar(image, ax=axes[-1], label="sd of ln K")
        axes[-1].set_title("standard deviation")
        for ax in axes:
            ax.scatter(*findings.measured_places.T, 6, "white", edgecolors=INK, linewidths=0.5)
        heading = findings.heading(scenario)
        caption = f"{heading and heading + ': '}ln K over {count:,} fields."
        caption += " Dots are measurements." if len(findings.measured_places) else ""
        yield Picture(plotting.named("fields", heading), figure, caption)


def _name(ax: Axes, names: list[str], places: np.ndarray) -> None:
    at_place: dict[tuple, list[str]] = {}
    for name, place in zip(names, places):
        at_place.setdefault(tuple(place), []).append(name)
    if len(at_place) <= MOST_LABELS:
        for place, together in at_place.items():
            text = ", ".join(together)[:40]
            ax.annotate(text, place, (4, 4), textcoords="offset points", fontsize=8.5)
