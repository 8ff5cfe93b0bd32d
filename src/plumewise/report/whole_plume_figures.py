"""The plume's mass, area, length and discharge through time."""

from collections.abc import Iterator

from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.numbers import NO_RANGE, told
from plumewise.report.plotting import Picture
from plumewise.report.tables import Table, as_table

TITLES = {
    "mass": "mass in the aquifer",
    "area": "area above the threshold",
    "length": "length above the threshold",
    "discharge": "mass discharge",
}
MOST_PANELS, MOST_ROWS = 12, 30


def whole_plume_parts(findings: Findings) -> Iterator[Picture | Table]:
    table, units = findings.tables.get("plume"), findings.study.units
    if table is None or table.empty:
        return
    table = table[table.quantity.isin(TITLES)]
    places = table.place.map(": {}".format, "ignore").fillna("").astype(str)
    table = table.assign(title=table.quantity.map(TITLES) + places)
    for _, rows in table[table.quantity.isin(["mass", "discharge"])].groupby("title"):
        unit, size = units.mass_for(rows.q50.max() or rows.q95.max())
        table.loc[rows.index, ["q05", "q50", "q95"]] /= size
        table.loc[rows.index, "unit"] = rows.unit.str.replace(units.mass, unit, n=1)
    if table.time.nunique() > 1:
        series = list(table.groupby("title", sort=False))[:MOST_PANELS]
        figure, axes = plotting.panels(len(series), 2 if len(series) == 4 else 3, 2.6)
        for ax, (title, own) in zip(axes, series):
            for scenario, rows in own.groupby("scenario", sort=False):
                label = findings.heading(scenario) or "median and 90% range"
                (line,) = ax.plot(rows.time, rows.q50, marker=".", label=label)
                ax.fill_between(rows.time, rows.q05, rows.q95, fc=line.get_color(), alpha=0.2)
            ax.set(title=title[:45], ylabel=own.unit.iloc[0], ylim=0)
            plotting.time_axis(ax, units)
        plotting.legend_below(figure)
        yield Picture("whole-plume", figure, "The plume as a whole, at the forecast's times.")
    table = table.assign(
        column=table.place.fillna(table.quantity).astype(str) + " (" + table.unit + ")",
        text=[told(row, "", NO_RANGE) for row in table.itertuples()],
    )
    wide = table.pivot_table("text", ["scenario", "time"], "column", "first", sort=False)
    if len(wide := wide.reset_index()) <= MOST_ROWS:
        caption = "Medians and 90% ranges. A column that names a place is the discharge there."
        yield as_table(wide.assign(time=wide.time.map(units.when)), caption)
