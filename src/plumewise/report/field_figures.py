"""The conductivity fields, and how well their model suits the measurements."""

from collections.abc import Iterator

import numpy as np

from plumewise.forecast.stored import field_moments
from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.plotting import BLUE, INK, MUTED, RED, Picture

CURVES = 300


def field_pictures(findings: Findings) -> Iterator[Picture]:
    study, true = findings.study, findings.reference_field
    for scenario, fields in (
        findings.answered(findings.fields).items() if not study.aquifer.model else ()
    ):
        (mean, spread), count, symbol = field_moments(fields), len(fields.ln_k), study.units.symbol
        maps = {"true field": true.ln_k.values} if true is not None else {}
        maps |= {"one conditional field": fields.ln_k[0].values, "mean": mean}
        figure, axes = plotting.map_panels(study, len(maps) + 1, 2)
        low, high = np.nanquantile(
            np.concatenate(list(map(np.ravel, maps.values()))), [0.002, 0.998]
        )
        for ax, (title, values) in zip(axes, maps.items()):
            image = plotting.shade(ax, study, values, vmin=low, vmax=high)
            ax.set_title(title)
            figure.colorbar(
                image, ax=ax, label=f"ln {symbol}, {symbol} in {study.units.conductivity}"
            )
        image = plotting.shade(axes[-1], study, spread, cmap="Purples", vmin=0)
        figure.colorbar(image, ax=axes[-1], label=f"sd of ln {symbol}")
        axes[-1].set_title("standard deviation")
        for ax in axes:
            ax.scatter(*findings.measurements.places.T, 6, "white", edgecolors=INK, linewidths=0.5)
        heading = findings.heading(scenario)
        caption = f"{plotting.lead(heading)}ln {symbol} over {count:,} fields."
        caption += " Dots are measurements." if len(findings.measurements.places) else ""
        yield Picture(plotting.named("fields", heading), figure, caption)


def check_pictures(findings: Findings) -> Iterator[Picture]:
    study, data = findings.study, findings.measurements
    for scenario, (mean, sd) in findings.left_out.items():
        from plumewise.fields.checks import variogram  # gstools is slow to import.

        assert study.field
        found = variogram(study.field.covariance, data, findings.field_draws(scenario, CURVES))
        figure, (left, right) = plotting.panels(2, 2, 3.6)
        low, middle, high = np.quantile(found.curves, [0.05, 0.5, 0.95], axis=0)
        left.fill_between(found.distances, low, high, color=BLUE, alpha=0.2, lw=0)
        left.plot(found.distances, middle, color=BLUE, label="model: median and 90% range")
        sizes = 10 + 60 * found.pairs / found.pairs.max()
        left.scatter(found.lags, found.measured, sizes, INK, label="measured, sized by its pairs")
        axis = " along the longer axis" * (study.field.covariance.ratio > 1)
        left.set(xlabel=f"distance{axis} ({study.units.length})", ylabel="semivariance", xlim=0)
        left.set_ylim(0, 1.1 * max(found.measured.max(), min(high.max(), 2 * middle.max())))

        held, symbol = findings.left_out_coverage(scenario), study.units.symbol
        right.vlines(data.ln_k, mean - 1.645 * sd, mean + 1.645 * sd, MUTED, lw=0.6, alpha=0.5)
        right.scatter(data.ln_k, mean, 9, np.where(held, INK, RED), zorder=3)
        right.axline((mean.mean(), mean.mean()), slope=1, color=BLUE, lw=0.9)
        right.set(xlabel=f"measured ln {symbol}", ylabel="predicted from the others")
        plotting.legend_below(figure)
        heading = findings.heading(scenario)
        caption = (
            f"{plotting.lead(heading)}The variogram, and each measurement left out in turn. "
            f"{held.sum():,} of {len(held):,} ({held.mean():.0%}) lie in their 90% ranges."
        )
        yield Picture(plotting.named("variogram", heading), figure, caption)
