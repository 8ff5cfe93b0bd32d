"""Maps by layer, and a cross-section, on the cells of the user's own model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm, Normalize

from plumewise.forecast.stored import field_moments
from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.plotting import BLUE, INK, MUTED, Picture
from plumewise.study.study import Study

MOST_LAYERS, MOST_TIMES, SECTION_POINTS = 9, 3, 600


def plume_pictures(findings: Findings) -> Iterator[Picture]:
    study, unit = findings.study, findings.study.units.concentration
    if not study.aquifer.model:
        return
    forecasts = findings.answered(findings.forecasts)
    if (
        not study.plan.realizations
        and findings.reference is not None
        and findings.answered(findings.posteriors)
    ):
        run = findings.reference.isel(realization=0, time=-1)
        caption = f"The plume of the best-fitting source, at {study.units.when(float(run.time))}."
        yield from _plume(study, "plume", caption, run.concentration.values, run["head"].values)
    for scenario, whole in forecasts.items():
        heading, count = findings.heading(scenario), whole.attrs["realizations"]
        for number in np.unique(
            np.linspace(0, whole.sizes["time"] - 1, MOST_TIMES).round().astype(int)
        ):
            forecast, name = whole.isel(time=number), plotting.named(heading, str(number + 1))
            when = f"at {study.units.when(float(forecast.time))}."
            middle, values = plotting.central(study, forecast)
            what = f"{middle} of {count:,} plumes" if count > 1 else "plume"
            caption = f"{plotting.lead(heading)}The {what} {when}"
            yield from _plume(
                study,
                f"plume-{name}",
                caption,
                values.values,
                whole.head_mean.values,
            )
            if count > 1 and "concentration_exceedance" in whole:
                chance = 100 * forecast.concentration_exceedance.values
                caption = f"The chance of passing {whole.concentration_threshold:g} {unit} {when}"
                style = {"cmap": "OrRd", "norm": Normalize(0, 100)}
                figure = _by_layer(
                    study, np.where(chance > 0, chance, np.nan), "probability (%)", style
                )[0]
                yield Picture(f"exceedance-{name}", figure, caption)


def field_pictures(findings: Findings) -> Iterator[Picture]:
    study = findings.study
    for scenario, fields in (
        findings.answered(findings.fields).items() if study.aquifer.model else ()
    ):
        mean, spread = field_moments(fields)
        change, heading = mean.ravel() - np.log(np.asarray(study.k)), findings.heading(scenario)
        reach = np.nanmax(np.abs(change))
        for name, values, label, style in (
            (
                "fields",
                change,
                "mean ln K less the model's",
                {"cmap": "RdBu_r", "norm": Normalize(-reach, reach)},
            ),
            (
                "fields-sd",
                spread,
                "sd of ln K",
                {"cmap": "Purples", "norm": Normalize(0, np.nanmax(spread))},
            ),
        ):
            caption = f"{plotting.lead(heading)}The {label}, over {len(fields.ln_k):,} fields."
            yield Picture(
                plotting.named(name, heading), _by_layer(study, values, label, style)[0], caption
            )


def _plume(
    study: Study, name: str, caption: str, values: np.ndarray, head: np.ndarray
) -> Iterator[Picture]:
    peak = max(np.nanmax(values), 1e-30)
    floor = min(peak / 1000, ((study.file.forecast and study.file.forecast.threshold) or peak) / 3)
    style = {"cmap": "YlOrRd", "norm": LogNorm(floor, peak)}
    visible = np.where(values >= floor, values, np.nan)
    figure, axes = _by_layer(study, visible, study.units.concentration, style)
    line = _section_line(study, values)
    for ax in axes:
        ax.plot(*line[[0, -1]].T, color=INK, lw=0.6, ls="--")
    yield Picture(name, figure, f"{caption} The dashed line is the cross-section.")
    section = _section(study, line, visible, head, style)
    yield Picture(
        f"{name}-section", section, "The same along that line. The blue line is the head."
    )


def _by_layer(study: Study, values: np.ndarray, label: str, style: dict) -> tuple[Any, list]:
    """Of many layers, those with the highest values are shown."""
    cells = study.aquifer.own.cells
    values = values.reshape(cells.layers, -1)
    shown = np.sort(
        np.argsort(-np.abs(np.nan_to_num(values)).max(axis=1), kind="stable")[:MOST_LAYERS]
    )
    figure, axes = plotting.map_panels(study, len(shown), 2 if len(shown) in (2, 4) else 3)
    for ax, layer in zip(axes, shown):
        drawn = np.isfinite(values[layer]) & cells.active[layer]
        flat = {"edgecolors": "face", "linewidths": 0.2}
        ax.add_collection(
            PolyCollection(cells.plan.corners[~cells.active[layer]], color="0.85", lw=0.2)
        )
        shapes = ax.add_collection(
            PolyCollection(cells.plan.corners[drawn], array=values[layer, drawn], **flat, **style)
        )
        plotting.mark_wells(ax, study)
        ax.set_title(f"layer {layer + 1}")
    figure.colorbar(shapes, ax=axes, label=label, format="%g")
    return figure, axes


def _section_line(study: Study, values: np.ndarray) -> np.ndarray:
    """Points along the plume's longer axis, through its peak."""
    cells, aquifer = study.aquifer.cells, study.aquifer
    highest = np.nan_to_num(values).reshape(cells.layers, -1).max(axis=0)
    apart = cells.plan.centres() - cells.plan.centres()[highest.argmax()]
    way = np.linalg.eigh((apart.T * (highest * cells.plan.areas + 1e-300)) @ apart)[1][:, -1]
    reach = np.hypot(*np.ptp(aquifer.grid.bounds(), axis=1))
    line = cells.plan.centres()[highest.argmax()] + np.linspace(-reach, reach, 2 * SECTION_POINTS)[
        :, None
    ] * way * (1 if way[0] >= 0 else -1)
    inside = np.flatnonzero(aquifer.cells.holds(*line.T))
    return line[inside[0] : inside[-1] + 1] if inside.size > 1 else line


def _section(
    study: Study, line: np.ndarray, values: np.ndarray, head: np.ndarray, style: dict
) -> Any:
    model = study.aquifer.own
    cells, length = model.cells, study.units.length
    column = study.aquifer.cells.column_at(*line.T)
    way, inside = np.hypot(*(line - line[0]).T), study.aquifer.cells.holds(*line.T)
    figure, (ax,) = plotting.panels(1, 1, 2.8)
    edges, heads = np.c_[way, way + way[1]].ravel(), head.reshape(cells.layers, -1)[:, column]
    for layer, own in enumerate(values.reshape(cells.layers, -1)):
        top, bottom = cells.top[layer, column], cells.bottom[layer, column]
        wet_top = np.where(cells.convertible[layer, column], np.fmin(top, heads[layer]), top)
        shown = np.where(inside, own[column], np.nan).repeat(2)[None, :-1]
        image = ax.pcolormesh(
            np.tile(edges, (2, 1)), np.array([bottom, wet_top]).repeat(2, axis=1), shown, **style
        )
        for surface in (top, bottom) if cells.layers < 30 else ():
            ax.plot(
                way,
                np.where(inside & cells.active[layer, column], surface, np.nan),
                color=MUTED,
                lw=0.5,
            )
    uppermost = heads[np.isfinite(heads).argmax(axis=0), np.arange(len(column))]
    limits = ax.get_ylim()
    ax.plot(way, np.where(inside, uppermost, np.nan), color=BLUE, lw=1)
    ax.set(
        xlabel=f"distance from its western end ({length})",
        ylabel=f"elevation ({length})",
        ylim=limits,
    )
    figure.colorbar(image, label=study.units.concentration, format="%g")
    return figure
