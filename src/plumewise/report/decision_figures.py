"""Release histories, suspects and where to drill."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from plumewise.inference.posterior import draws_of, thinned
from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.numbers import percent
from plumewise.report.plotting import BLUE, INK, RED, Picture
from plumewise.report.tables import Table, as_table
from plumewise.site.releases import END, MASS_RATE, START, STEP_COUNT, strengths_at
from plumewise.site.sources import UNITS

CURVES = 2000


def history_pictures(findings: Findings) -> Iterator[Picture]:
    study = findings.study
    for scenario, posterior in findings.answered(findings.posteriors).items():
        space, heading = study.scenarios[scenario].space, findings.heading(scenario)
        numbers = np.flatnonzero(space.layout[:, STEP_COUNT] > 1)
        if not (numbers.size and study.sampling):
            continue
        draws = draws_of(posterior, space.priors)
        releases = space.releases(thinned(draws, CURVES))
        figure, axes = plotting.panels(len(numbers), 1, 3)
        for ax, number in zip(axes, numbers):
            own = releases[:, space.owners == number]
            last = min(own[..., END].max(), max(study.key_times[-1], study.sampling.time.max()))
            times = np.linspace(own[..., START].min(), last, 400)[:-1]
            rates = [(strengths_at(own, time) * own[..., MASS_RATE]).sum(axis=1) for time in times]
            low, lower, middle, upper, high = np.quantile(
                rates, [0.05, 0.25, 0.5, 0.75, 0.95], axis=1
            )
            ax.fill_between(times, low, high, color=BLUE, alpha=0.2, lw=0, label="90%")
            ax.fill_between(times, lower, upper, color=BLUE, alpha=0.4, lw=0, label="50%")
            ax.plot(times, middle, color=INK, lw=1, label="median")
            ax.set(title=space.sources[number], ylim=0)
            plotting.time_axis(ax, study.units)
            ax.set_ylabel(f"rate ({study.units.spelt(UNITS['mass_rate'])})")
        plotting.legend_below(figure)
        caption = f"{plotting.lead(heading)}The release rate in time."
        yield Picture(plotting.named("history", heading), figure, caption)


def suspect_tables(findings: Findings) -> Iterator[Table]:
    for scenario in findings.answered(findings.posteriors):
        if (present := findings.presence(scenario)) is None:
            continue
        lead = plotting.lead(findings.heading(scenario))
        sets = (
            present.apply(lambda column: np.where(column, f"{column.name}, ", ""))
            .astype(object)
            .sum(axis=1)
        )
        shares = (
            sets.str.removesuffix(", ").replace("", "none").value_counts(normalize=True).head(12)
        )
        table = pd.DataFrame(
            {"sources that released": shares.index, "probability": shares.map(percent).values}
        )
        yield as_table(table, f"{lead}The likeliest combinations.")


def drilling_parts(findings: Findings) -> Iterator[Picture | Table]:
    study, best = findings.study, findings.tables.get("drilling")
    if best is None or study.file.drilling is None:
        return
    receptor = study.file.drilling.receptor
    question = f"whether {receptor} passes the threshold" if receptor else "the sources"
    for scenario, stored in findings.answered(findings.drilling).items():
        if not stored.gain.max() > 0:
            continue
        figure, (ax,) = plotting.map_panels(study, 1, 1)
        image = plotting.shade(ax, study, stored.gain.values, cmap="YlGn", vmin=0)
        figure.colorbar(image, label="expected information (nats)")
        plotting.mark_wells(ax, study)
        for row in best[best.scenario == scenario].itertuples():
            badge = {"boxstyle": "circle,pad=0.2", "fc": "white", "ec": RED}
            ax.annotate(str(row.rank), (row.x, row.y), ha="center", va="center", bbox=badge)
        heading = findings.heading(scenario)
        caption = (
            f"{plotting.lead(heading)}What one more sample would tell about {question}, at "
            f"{study.units.when(stored.attrs['time'])}. Dots are wells."
        )
        yield Picture(plotting.named("drilling", heading), figure, caption)
    if len(best):
        places = best.assign(**{axis: best[axis].map("{:,.10g}".format) for axis in "xy"})
        yield as_table(places, "The best places, as alternatives. 0.69 nats would halve one range.")
