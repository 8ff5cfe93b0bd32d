"""Where each source probably is, and how well the samples are fitted."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from scipy.ndimage import gaussian_filter

from plumewise.analysis.summary import given_presence
from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.plotting import BLUE, INK, RED, Picture
from plumewise.study.priors import span

REGIONS = {0.99: "#fbe0c4", 0.9: "#f29e5c", 0.5: "#b5341f"}
WELLS_A_FIGURE = 20


def source_maps(findings: Findings) -> Iterator[Picture]:
    study, posteriors = findings.study, findings.answered(findings.posteriors)
    for number, source in enumerate(study.sources.names, 1):
        keys = f"{source}.x", f"{source}.y"
        if not (study.infers_sources and posteriors and set(keys) <= study.priors.keys()):
            continue
        shown = [name for name in posteriors if findings.draws(name, keys[0]) is not None]
        views = [(name, findings.heading(name) or "search area", False) for name in shown]
        if not views:
            continue
        if len(views) == 1:
            views.append((views[0][0], "close up", True))
        figure, axes = plotting.panels(len(views), 3, 3.1 if len(views) > 2 else 4.2)
        for ax, (scenario, title, close) in zip(axes, views):
            x, y = (given_presence(posteriors[scenario], key) for key in keys)
            _regions(ax, x, y, findings.statistics(scenario).ess[keys[0]])
            if study.truth:
                ax.scatter(*(study.truth[key] for key in keys), 60, INK, "+", linewidths=1)
            if not close:
                xs, ys = (span(study.scenarios[scenario].sources.values[key]) for key in keys)
                ax.set(xlim=xs, ylim=ys)
            plotting.mark_wells(ax, study)
            length = study.units.length
            ax.set(title=title, xlabel=f"x ({length})", ylabel=f"y ({length})")
            ax.set_aspect("auto" if close else "equal")
            ax.locator_params(nbins=5)
        shades = [Patch(color=colour, label=f"{share:.0%}") for share, colour in REGIONS.items()]
        figure.legend(handles=shades[::-1], loc="outside lower center", ncols=3)
        caption = f"The smallest regions that hold the source {source} with each probability."
        caption += " The cross is the truth." if study.truth else ""
        yield Picture(f"source-{number}", figure, caption)


def fit_pictures(findings: Findings) -> Iterator[Picture]:
    study = findings.study
    fits = {n: p["fit"] for n, p in findings.answered(findings.posteriors).items() if "fit" in p}
    if not (fits and study.sampling):
        return
    # One scenario fills the figure with its wells; several get a row each.
    several = len(fits) > 1
    size = 5 if several else WELLS_A_FIGURE
    for page, first in enumerate(range(0, len(study.sampling.wells), size)):
        wells = study.sampling.wells[first : first + size]
        shown = [(scenario, well) for scenario in fits for well in wells]
        columns = len(wells) if several else 3 if len(wells) <= 9 else 4
        figure, axes = plotting.panels(len(shown), columns, 1.5 if several else 2.1, sharex=True)
        for ax, (scenario, well) in zip(axes, shown):
            fit = fits[scenario].to_dataset()
            _fit_at_well(ax, fit.isel(sample=fit.well.values == well).to_dataframe())
            ax.set_title(", ".join(filter(None, [well[:24], findings.heading(scenario)])))
        for ax in axes[-columns:]:
            ax.tick_params(labelbottom=True)
            ax.set_xlabel(f"time ({study.units.time})")
        figure.supylabel(f"concentration ({study.units.concentration})", fontsize=10)
        plotting.legend_below(figure)
        caption = "Samples against the model. About nine in ten should lie within their bars."
        yield Picture(plotting.named("fit", str(page + 1) if page else ""), figure, caption)


def head_pictures(findings: Findings) -> Iterator[Picture]:
    study = findings.study
    for scenario, posterior in findings.answered(findings.posteriors).items():
        if study.heads and "head_fit" in posterior:
            figure, (ax,) = plotting.map_panels(study, 1, 1)
            misses = (posterior["head_fit"].observed - posterior["head_fit"].simulated).values
            reach = max(np.abs(misses).max(), 2 * study.heads.error)
            style = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach, "edgecolors": INK}
            dots = ax.scatter(*study.heads.places.T, 110, misses, **style)
            figure.colorbar(dots, label=f"measured less simulated ({study.units.length})")
            caption = f"The misfit of each head. The stated error is {study.heads.error:g}."
            yield Picture(plotting.named("head-fit", findings.heading(scenario)), figure, caption)


def _regions(ax: Axes, x: np.ndarray, y: np.ndarray, ess: float) -> None:
    ranges = [(v.min() - 0.1 * np.ptp(v), v.max() + 0.1 * np.ptp(v)) for v in (x, y)]
    counts, x_edges, y_edges = np.histogram2d(x, y, 80, ranges)
    density = gaussian_filter(counts, max(1.0, 50 / min(ess, len(x)) ** 0.4))
    # Levels go by the draws that they hold, so that smoothing does not change the probability.
    order = np.argsort(density, axis=None)[::-1]
    held = np.searchsorted(counts.ravel()[order].cumsum() / len(x), list(REGIONS))
    levels = np.r_[density.ravel()[order[held]], 1.01 * density.max()] + 1e-9 * np.arange(4)
    centres = [(edges[1:] + edges[:-1]) / 2 for edges in (x_edges, y_edges)]
    ax.contourf(*centres, density.T, levels, colors=list(REGIONS.values()))


def _fit_at_well(ax: Axes, fit: pd.DataFrame) -> None:
    ax.vlines(fit.time, fit.q05, fit.q95, BLUE, alpha=0.3, lw=4, label="90% range, with error")
    ax.plot(fit.time, fit.simulated, color=BLUE, lw=1, marker="_", label="model")
    detected, limits = fit[~fit.non_detect], fit[fit.non_detect]
    ax.plot(detected.time, detected.observed, "o", ms=3.5, color=INK, label="sample")
    if len(limits):
        style = {"mfc": "white", "color": RED, "label": "non-detect, at its limit"}
        ax.plot(limits.time, limits.observed, "v", ms=5, **style)
    ax.locator_params(nbins=4)
