"""Each receptor's breakthrough, first arrival and shares."""

from collections.abc import Iterator

import pandas as pd

from plumewise.forecast.receptors import FROM_TODAY
from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.numbers import NO_RANGE, arrival, percent, told
from plumewise.report.plotting import MUTED, RED, Picture
from plumewise.report.receptor_answer import peak_time
from plumewise.report.tables import Table, as_table
from plumewise.site.units import Units

SHARE_COLUMNS = {"mean share": "mean", "5%": "q05", "95%": "q95"}
PEAK_COLUMNS = {"peak: 5%": "q05", "50%": "q50", "95%": "q95"}
RECEPTORS_A_FIGURE = 12


def breakthrough_pictures(findings: Findings) -> Iterator[Picture]:
    table, study = findings.tables.get("receptors"), findings.study
    if table is None or table.empty:
        return
    curves, every = table[table.quantity == "breakthrough"], list(study.receptors)
    for page, first in enumerate(range(0, len(every), RECEPTORS_A_FIGURE)):
        names = every[first : first + RECEPTORS_A_FIGURE]
        figure, axes = plotting.panels(len(names), 3, 2.8)
        for ax, name in zip(axes, names):
            for scenario, rows in curves[curves.receptor == name].groupby("scenario", sort=False):
                usual = "median and 90% range" if (rows.q05 < rows.q95).any() else "model"
                (line,) = ax.plot(rows.time, rows.q50, label=findings.heading(scenario) or usual)
                ax.fill_between(
                    rows.time, rows.q05, rows.q95, color=line.get_color(), alpha=0.2, lw=0
                )
            if threshold := study.receptors[name].threshold:
                ax.axhline(threshold, color=RED, lw=0.9, ls="--", label="threshold")
                if ax.get_ylim()[1] > 30 * threshold:  # It would lie on the axis.
                    ax.set_yscale("symlog", linthresh=threshold / 10, linscale=0.3)
                    ax.yaxis.set_major_formatter("{x:g}")
            for today in study.present[:1]:
                ax.axvline(today, color=MUTED, lw=0.9, label="today")
            ax.set(title=name[:40], ylabel=study.units.concentration, ylim=0)
            plotting.time_axis(ax, study.units)
        plotting.legend_below(figure)
        caption = "The concentration at each receptor. Along a line, the highest counts."
        yield Picture(plotting.named("receptors", str(page + 1) if page else ""), figure, caption)


def receptor_tables(findings: Findings) -> Iterator[Table]:
    table, study = findings.tables.get("receptors"), findings.study
    if table is None or table.empty:
        return
    rows, overall = [], table[table.time.isna() & (table.quantity != "share")]
    for (scenario, name), own in overall.groupby(["scenario", "receptor"], sort=False):
        found = own.set_index("quantity")
        row = {"scenario": scenario, "receptor": name, "threshold": study.receptors[name].threshold}
        row["highest"] = told(found.loc["concentration"], "", NO_RANGE)
        if "arrival" in found.index:
            row["chance of passing"] = percent(found["mean"]["exceedance"])
            for title, key in (("first arrival: 5%", "q05"), ("50%", "q50"), ("95%", "q95")):
                row[title] = arrival(found[key]["arrival"], study.units)
        rows.append(row)
    end = study.units.when(study.forecast_times[-1])
    yield as_table(
        pd.DataFrame(rows), f"Up to {end}. Concentrations are in {study.units.concentration}."
    )
    if len(present := table[table.quantity.isin(FROM_TODAY)]):
        today = study.units.when(study.present[0])
        caption = f"On {today}, and from then to {end}. Percentages are chances."
        yield as_table(pd.DataFrame(_rows_from_today(present, study.units)), caption)
    if len(shares := table[table.quantity == "share"]):
        shown = shares[["scenario", "receptor", "source"]].assign(
            **{title: shares[key].map(percent) for title, key in SHARE_COLUMNS.items()}
        )
        yield as_table(
            shown, f"Each source's share of the mass that reaches the receptor up to {end}."
        )


def _rows_from_today(table: pd.DataFrame, units: Units) -> Iterator[dict]:
    for (scenario, name), own in table.groupby(["scenario", "receptor"], sort=False):
        found, row = own.set_index("quantity"), {"scenario": scenario, "receptor": name}
        for title, key in (("now", "now"), ("highest to come", "peak_from_now")):
            row[title] = told(found.loc[key], "", NO_RANGE)
        for title, key in (("above now", "exceedance_now"), ("later", "exceedance_from_now")):
            if key in found.index:
                row[title] = percent(found["mean"][key])
        for title, key in PEAK_COLUMNS.items() if "peak_time" in found.index else ():
            row[title] = peak_time(found[key]["peak_time"], found.time["now"], units)
        yield row
