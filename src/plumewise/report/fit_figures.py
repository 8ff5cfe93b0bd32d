"""How well the samples and the heads are fitted."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.plotting import BLUE, INK, RED, Picture

WELLS_A_FIGURE = 20


def misfit_maps(findings: Findings) -> Iterator[Picture]:
    """Map an inferred error's misfit, whose pattern shows what the model lacks."""
    study = findings.study
    if not (study.sampling and study.results and study.results.error_inferred):
        return
    for scenario, posterior in findings.answered(findings.posteriors).items():
        fit, floor = posterior["fit"], findings.statistics(scenario).q50["error.floor"]
        misses = np.arcsinh(fit.observed.values / floor) - np.arcsinh(fit.simulated.values / floor)
        misses = np.where(fit.non_detect, np.minimum(misses, 0), misses)
        misses = np.where(fit.over_range, np.maximum(misses, 0), misses)
        by_well = np.exp(
            np.bincount(study.sampling.well, misses) / np.bincount(study.sampling.well)
        )
        figure, (ax,) = plotting.map_panels(study, 1, 1)
        plotting.shade(ax, study, study.aquifer.active * 0.05, cmap="YlOrBr", vmin=0, vmax=1)
        style = {"cmap": "RdBu_r", "norm": LogNorm(0.1, 10), "edgecolors": INK}
        dots = ax.scatter(
            *study.sampling.places.T, 110 if len(by_well) < 50 else 40, by_well, **style
        )
        figure.colorbar(dots, label="measured over simulated", format="%g", extend="both")
        caption = "Each well's average misfit. A red patch suggests a missing source or flow path."
        yield Picture(plotting.named("misfit", findings.heading(scenario)), figure, caption)


def fit_pictures(findings: Findings) -> Iterator[Picture]:
    study = findings.study
    fits = {
        n: p["fit"].to_dataset().to_dataframe()
        for n, p in findings.answered(findings.posteriors).items()
        if "fit" in p
    }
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
            _fit_at_well(ax, fits[scenario][fits[scenario].well == well])
            if study.results and study.results.error_inferred:
                ax.set_yscale(
                    "symlog",
                    linthresh=10
                    ** np.floor(np.log10(findings.statistics(scenario).q50["error.floor"])),
                    linscale=0.5,
                )
                ax.yaxis.set_major_formatter("{x:g}")
                ax.set_ylim(
                    min(0, 2 * fits[scenario].observed.min()), 4 * fits[scenario].observed.max()
                )
            plotting.time_axis(ax, study.units, None)
            ax.set_title(", ".join(filter(None, [well[:24], findings.heading(scenario)])))
        for ax in axes[-columns:]:
            ax.tick_params(labelbottom=True)
            plotting.time_axis(ax, study.units)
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
            caption = f"The misfit of each head. The error allowed is {study.heads.error:.2g}."
            yield Picture(plotting.named("head-fit", findings.heading(scenario)), figure, caption)


def _fit_at_well(ax: Axes, fit: pd.DataFrame) -> None:
    ax.vlines(fit.time, fit.q05, fit.q95, BLUE, alpha=0.3, lw=4, label="90% range, with error")
    ax.plot(fit.time, fit.simulated, color=BLUE, lw=1, marker="_", label="model")
    detected, limits = fit[~(fit.non_detect | fit.over_range)], fit[fit.non_detect]
    ax.plot(detected.time, detected.observed, "o", ms=3.5, color=INK, label="sample")
    if len(limits):
        style = {"mfc": "white", "color": RED, "label": "non-detect, at its limit"}
        ax.plot(limits.time, limits.observed, "v", ms=5, **style)
    if len(over := fit[fit.over_range]):
        style = {"mfc": "white", "color": RED, "label": "over the range, at its limit"}
        ax.plot(over.time, over.observed, "^", ms=5, **style)
    ax.yaxis.get_major_locator().set_params(nbins=4)
