"""The site map."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogFormatter

from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.plotting import BLUE, INK, PALETTE, RED, Picture
from plumewise.site.aquifer import Aquifer
from plumewise.site.hydraulics import BED, CELL
from plumewise.site.releases import PLACEMENT
from plumewise.study.study import Study

MOST_LABELS = 30


def site_map(
    study: Study,
    k: np.ndarray | None,
    head: np.ndarray | None = None,
    measured: np.ndarray | None = None,
) -> Picture:
    figure, (ax,) = plotting.map_panels(study, 1, 1)
    aquifer, units = study.aquifer, study.units
    if aquifer.model:
        k, head = (each if each is None else _uppermost(aquifer, each) for each in (k, head))
    caption = "The aquifer, its boundaries, its sources and its wells."
    if not study.space.sources:
        caption = "The aquifer and its measurements."
    if k is not None and np.ptp(k[aquifer.active]) > 0:
        image = plotting.shade(ax, study, k, cmap="YlOrBr", norm=LogNorm(), alpha=0.4)
        bar = figure.colorbar(image, label=f"K ({units.conductivity})", format="%g")
        bar.ax.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.5)))
    else:
        plotting.shade(ax, study, aquifer.active * 0.1, cmap="YlOrBr", vmin=0, vmax=1)
    if head is not None and np.nanmax(head) > np.nanmin(head):
        ax.clabel(plotting.outline(ax, study, head, 8, colors=BLUE, linewidths=0.7), fontsize=8)
        caption += f" Blue lines are heads in {units.length}."
    _boundaries(ax, aquifer)
    if measured is not None and len(measured):
        ax.scatter(
            *measured[:, :2].T,
            28,
            INK,
            marker="+",
            linewidths=1,
            zorder=2,  # over the well at which it was taken
            label=f"{units.symbol} measurement",
        )
    if pumps := study.file.aquifer.pumping:
        places = aquifer.hydraulics.pump_places
        ax.scatter(*places.T, 45, BLUE, marker="v", label="pumping well")
        _name(ax, [well.name for well in pumps], places)
    if study.sampling:
        ax.scatter(*study.sampling.places.T, 30, "white", edgecolors=INK, label="sampled well")
        _name(ax, list(study.sampling.wells), study.sampling.places)
    if study.heads:
        ax.scatter(*study.heads.places.T, 70, "none", edgecolors=BLUE, label="measured head")
    for receptor in study.receptors.values():
        size, marker = (45, "D") if not np.ptp(receptor.places, axis=0).any() else (4, "o")
        ax.scatter(*receptor.places.T, size, PALETTE[2], marker=marker, label="receptor")
    _name(ax, list(study.receptors), [r.places[-1] for r in study.receptors.values()])
    _sources(ax, study)
    plotting.legend_below(figure)
    return Picture("site", figure, caption)


def site_pictures(findings: Findings) -> Iterator[Picture]:
    study, true = findings.study, findings.reference_field
    k = study.k if true is None else np.exp(true.ln_k.values)
    yield site_map(study, k, findings.head(), findings.measurements.places)


def _boundaries(ax: Axes, aquifer: Aquifer) -> None:
    if aquifer.model:
        kinds, colours = aquifer.model.boundaries, [BLUE, *PALETTE[3:]]
    else:
        exchanges = aquifer.hydraulics.periods[0].exchanges
        cells, rivers = exchanges[:, CELL].astype(int), np.isfinite(exchanges[:, BED])
        fixed, colours = aquifer.hydraulics.fixed, [BLUE, PALETTE[5], PALETTE[3]]
        kinds = {"fixed head": fixed, "river": cells[rivers], "general head": cells[~rivers]}
    for (kind, which), colour in zip(kinds.items(), colours):
        if len(places := aquifer.cells.plan.centres()[which]):
            ax.scatter(*places.T, 14, colour, marker="v" if kind == "WEL" else "s", label=kind)


def _uppermost(aquifer: Aquifer, values: np.ndarray) -> np.ndarray:
    layers = aquifer.cells.on_raster(values)
    return layers[np.isfinite(layers).argmax(axis=0), np.arange(aquifer.grid.size)]


def _sources(ax: Axes, study: Study) -> None:
    named = []
    for spans in study.space.spans():
        (west, east), (south, north) = spans[:2]
        placement, corner = study.aquifer.placements[int(spans[PLACEMENT, 0])], (east, north)
        if len(edges := placement.search):
            ax.add_collection(
                LineCollection(edges.reshape(-1, 2, 2), colors=RED, label="search area")
            )
            corner = tuple(edges[edges[:, 1].argmax(), :2])
        elif (west, south) != (east, north):
            size = (east - west, north - south)
            ax.add_patch(Rectangle((west, south), *size, fill=False, ec=RED, label="search area"))
        else:
            ax.scatter(*(placement.offsets + corner).T, 2, RED, alpha=0.3)
            ax.scatter(west, south, 110, RED, marker="*", label="source")
        named.append(corner)
    _name(ax, list(study.space.sources), named)


def _name(ax: Axes, names: list[str], places: np.ndarray | list) -> None:
    at_place: dict[tuple, list[str]] = {}
    for name, place in zip(names, places):
        at_place.setdefault(tuple(place), []).append(name)
    if len(at_place) <= MOST_LABELS:
        for place, together in at_place.items():
            text = ", ".join(together)[:40]
            ax.annotate(text, place, (4, 4), textcoords="offset points", fontsize=8.5)
