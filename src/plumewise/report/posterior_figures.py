"""Posteriors against their priors, and the chains' convergence."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.plotting import INK, MUTED, Picture

SHARES = np.linspace(0, 1, 201)
# The narrowest posterior would flatten the rest, so the axis ends at this times the median peak.
TALLEST = 2.5


def posterior_pictures(findings: Findings) -> Iterator[Picture]:
    posteriors = findings.answered(findings.posteriors)
    names = [
        name
        for name in findings.sampled_priors(next(iter(findings.study.scenarios)))
        if any(findings.draws(scenario, name) is not None for scenario in posteriors)
    ]
    if not names:
        return
    (densities, left), (cumulative, right) = _panels(findings, names), _panels(findings, names)
    several_sets = len(findings.study.file.prior_sets) > 1
    for name, density, share in zip(names, left, right):
        peaks = []
        for scenario in posteriors:
            prior, colour = findings.sampled_priors(scenario)[name], _colour(findings, scenario)
            draws, title = findings.draws(scenario, name), findings.heading(scenario)
            if draws is None:
                continue
            bins = 40 if draws.size > 5000 else 14
            counts, edges = np.histogram(prior.to_scale(draws), bins, density=True)
            density.stairs(
                counts, prior.from_scale(edges), color=colour, label=title or "posterior"
            )
            share.plot(np.quantile(draws, SHARES), SHARES, color=colour, label=title or "posterior")
            peaks.append(counts.max())
            edges = prior.quantile(SHARES.clip(1e-4, 1 - 1e-4))
            heights = np.diff(SHARES) / np.diff(prior.to_scale(edges))
            style = {"color": colour if several_sets else MUTED, "ls": "--", "lw": 0.9}
            density.plot(edges[1:-1], (heights[1:] + heights[:-1]) / 2, label="prior", **style)
            share.plot(edges, SHARES, label="prior", **style)
            if prior.log:
                density.set_xscale("log")
                share.set_xscale("log")
        density.set(ylim=(0, 1.08 * min(max(peaks), TALLEST * float(np.median(peaks)))), yticks=[])
        for ax in (density, share):
            if ax.get_xscale() == "log":
                ax.xaxis.set_major_formatter("{x:g}")
                ax.xaxis.set_minor_formatter("")
                if ax.get_xlim()[1] < 200 * ax.get_xlim()[0]:
                    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
                else:
                    ax.xaxis.set_major_locator(LogLocator(numticks=4))
            if findings.study.units.is_date(findings.study.parameters[name].unit):
                plotting.time_axis(ax, findings.study.units)
            if findings.study.truth:
                ax.axvline(findings.study.truth[name], color=INK, lw=0.9, ls=":", label="truth")
    left[0].set_ylabel("density")
    right[0].set_ylabel("cumulative probability")
    plotting.legend_below(densities, 8)
    plotting.legend_below(cumulative, 8)
    yield Picture("posterior", densities, "What the data changed: each posterior and its prior.")
    yield Picture("posterior-cdf", cumulative, "The same, as cumulative probability.")


def convergence_pictures(findings: Findings) -> Iterator[Picture]:
    names = list(findings.sampled_priors(next(iter(findings.study.scenarios))))
    if not (findings.posteriors and names):
        return
    figure, axes = _panels(findings, names)
    for name, ax in zip(names, axes):
        for scenario, posterior in findings.posteriors.items():
            trace = posterior["diagnostics"].scale_reduction.sel(parameter=name)
            ax.plot(
                trace.step,
                trace,
                color=_colour(findings, scenario),
                label=findings.heading(scenario),
            )
        ax.axhline(1.2, color=MUTED, lw=0.8, ls="--")
        ax.set(title=name, xlabel="steps", xscale="log", ylim=(0.97, 2))
        ax.xaxis.set_major_formatter("{x:g}")
    axes[0].set_ylabel("scale reduction")
    plotting.legend_below(figure)
    caption = (
        "Gelman and Rubin's scale reduction over the second half of the chains so far, in the "
        "last round. The dashed line is its customary limit; the table's tests are stricter."
    )
    yield Picture("scale-reduction", figure, caption)


def _panels(findings: Findings, names: list[str]) -> tuple[Figure, list[Axes]]:
    figure, axes = plotting.panels(len(names), 4, 2.4)
    for name, ax in zip(names, axes):
        ax.set_xlabel(plotting.label(findings.study, name))
        long_labels = abs(findings.study.priors[name].high) < 0.01
        ax.locator_params(axis="x", nbins=2 if long_labels else 4)
    return figure, axes


def _colour(findings: Findings, scenario: str) -> str:
    return plotting.PALETTE[list(findings.study.scenarios).index(scenario) % len(plotting.PALETTE)]
