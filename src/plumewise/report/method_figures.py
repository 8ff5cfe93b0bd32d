"""Figures of the methods: relative entropy, sensitivity and surrogates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from plumewise.report import plotting
from plumewise.report.findings import Findings
from plumewise.report.plotting import BLUE, INK, MUTED, PALETTE, Picture
from plumewise.report.tables import Table, as_table

METHODS = {
    "lh_oat": "LH-OAT, steps of the range",
    "lh_oat_relative": "LH-OAT, steps of the value",
    "sobol_first": "Sobol, first order",
    "sobol_total": "Sobol, total",
}


def entropy_parts(findings: Findings) -> Iterator[Picture | Table]:
    entropy = findings.tables.get("relative_entropy")
    if entropy is None:
        return
    stated = _at_stated_floor(entropy)
    for number, (control, rows) in enumerate(stated.groupby("control", sort=False), 1):
        figure, axes = plotting.panels(2, 2, 3.2)
        titles = {"forward": f"KL(scenario ‖ {control})", "reverse": f"KL({control} ‖ scenario)"}
        for ax, (direction, title) in zip(axes, titles.items()):
            _entropy_panel(ax, rows[rows.direction == direction])
            ax.set(title=title, ylabel="nats")
        plotting.legend_below(figure)
        caption = f"How far each posterior lies from that of {control}."
        if draws := rows.noise_draw.max():
            caption += f" Bars span {draws + 1} draws of the noise, about their median."
        name = plotting.named("relative-entropy", str(number) * (number > 1))
        yield Picture(name, figure, caption)

    columns = np.where(entropy.direction == "reverse", "reverse", "KL")
    other_floor = ~entropy.index.isin(stated.index)
    columns = np.where(other_floor, entropy.error_floor.map("KL at floor {:g}".format), columns)
    shown = entropy.assign(column=columns)[~other_floor | (entropy.direction == "forward")]
    keys = ["scenario", "control", "parameter"]
    wide = shown.groupby([*keys, "column"], sort=False).value.median().unstack(sort=False)
    fitted = (entropy.method == "normal fit").any()
    caption = (
        "Relative entropy in nats, as medians over noise draws. Joint values come from "
        f"{'fitted normals' if fitted else 'the log-densities'}; "
        "a single parameter's from a truncated normal fitted to each marginal."
    )
    if other_floor.any():
        caption += f" The error floor, {stated.error_floor.iloc[0]:g}, sets their scale."
    if np.isinf(entropy.value).any():
        caption += " It is infinite (inf) where one prior allows values that the other rules out."
    if entropy.value.isna().any():
        caption += (
            f" {entropy.value.isna().sum()} values are missing: their chains did not converge."
        )
    yield as_table(wide.reset_index(), caption)


def sensitivity_parts(findings: Findings) -> Iterator[Picture | Table]:
    table = findings.tables.get("sensitivity")
    if table is None:
        return
    wide = table.pivot_table("value", "parameter", "method", sort=False).rename(columns=METHODS)
    entropy = findings.tables.get("relative_entropy")
    distance = pd.Series(dtype=float)
    if entropy is not None:
        forward = _at_stated_floor(entropy).query("direction == 'forward'")
        distance = forward.groupby("parameter").value.median().reindex(wide.index)
    against = np.isfinite(distance).any()
    height = max(2.4, 0.22 * len(wide))
    figure, axes = plotting.panels(wide.shape[1] * (1 + against), wide.shape[1], height)
    colours = [PALETTE[i % len(PALETTE)] for i in range(len(wide))]
    for place, (method, values) in enumerate(wide.items()):
        axes[place].barh(wide.index, values, color=colours)
        axes[place].set(title=method, ylim=(len(wide) - 0.5, -0.5))
        axes[place].tick_params(labelleft=not place)
        if against:
            ax = axes[wide.shape[1] + place]
            ax.scatter(values, distance, 45, colours)
            ax.set(xlabel="sensitivity", ylabel="" if place else "relative entropy (nats)")
            ax.margins(0.12)
    caption = "How strongly the samples respond to each parameter."
    caption += (
        " Below, against its median relative entropy over scenarios, in the same colours."
        if against
        else ""
    )
    yield Picture("sensitivity", figure, caption)
    yield as_table(wide.reset_index(), "LH-OAT is in % of the concentration, per unit step.")


def surrogate_parts(findings: Findings) -> Iterator[Picture | Table]:
    errors = findings.tables.get("surrogates")
    if errors is None:
        return
    percent = errors.assign(**(100 * errors.loc[:, "mean":"max"]))
    first = percent[percent.priors == percent.priors.iloc[0]]
    figure, axes = plotting.panels(first.surrogate.nunique(), 3, 3, sharey=True)
    for ax, (name, rows) in zip(axes, first.groupby("surrogate", sort=False)):
        ends = {"q05": "whislo", "q25": "q1", "q50": "med", "q75": "q3", "q95": "whishi"}
        boxes = rows.rename(columns=ends).assign(
            label=[findings.study.units.when(t) if t == t else "all" for t in rows.time]
        )
        ax.bxp(boxes.to_dict("records"), showfliers=False, medianprops={"color": BLUE})
        ax.set(title=name, yscale="log")
        ax.tick_params("x", rotation=90)
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter("")
    axes[0].set_ylabel("relative error (%)")
    runs = findings.study.plan
    caption = (
        f"Errors on {runs.testing} test runs, after training on {runs.training}. "
        "Whiskers span 5 to 95%."
    )
    if runs.rounds.training:
        caption += " These are over the whole priors, before retraining near the answer."
    yield Picture("surrogates", figure, caption)
    overall = percent[percent.time.isna()].assign(used=percent.used.map({True: "yes", False: ""}))
    columns = ["priors"] * (errors.priors.nunique() > 1) + [
        "surrogate",
        "used",
        "mean",
        "q50",
        "q95",
        "max",
    ]
    yield as_table(overall[columns], "Relative error on the test runs, in %.")
    if (shift := findings.tables.get("surrogate_shift")) is not None:
        yield _shifts(findings, shift)


def _shifts(findings: Findings, shift: pd.DataFrame) -> Picture:
    figure, axes = plotting.panels(shift.parameter.nunique(), 4, 2.9, sharey=True)
    for ax, (name, rows) in zip(axes, shift.groupby("parameter", sort=False)):
        ax.axhspan(-1, 1, color=MUTED, alpha=0.2, lw=0, label="the exact posterior")
        for offset, (error, each) in zip(
            (-0.15, 0.15), rows.groupby("surrogate_error", sort=False)
        ):
            places = np.arange(len(each))
            style = {"fmt": "o", "ms": 4, "label": f"surrogate, its error {error}"}
            ax.errorbar(places + offset, each["shift"], each.sd_ratio, **style)
        ax.set_xticks(places, each.scenario, rotation=45, ha="right")
        ax.set_title(name)
    axes[0].set_ylabel("in exact sd")
    plotting.legend_below(figure)
    caption = (
        f"How far sampling on the surrogate ({findings.study.plan.surrogate}) moves each "
        "posterior: its mean and one sd, against those from the exact table."
    )
    return Picture("surrogate-shift", figure, caption)


def _at_stated_floor(entropy: pd.DataFrame) -> pd.DataFrame:
    return entropy[
        entropy.error_floor.isna() | (entropy.error_floor == entropy.error_floor.iloc[0])
    ]


def _entropy_panel(ax: Axes, rows: pd.DataFrame) -> None:
    scenarios = list(rows.scenario.unique())
    rows = rows[np.isfinite(rows.value)]
    for number, (name, each) in enumerate(rows.groupby("parameter", sort=False)):
        values = each.groupby("scenario").value.agg(["min", "median", "max"]).reindex(scenarios)
        places = np.arange(len(scenarios)) + 0.04 * (number - rows.parameter.nunique() / 2)
        colour = INK if name == "joint" else PALETTE[number % len(PALETTE)]
        ax.vlines(places, values["min"], values["max"], colour, alpha=0.5)
        ax.plot(places, values["median"], "o-", ms=4, lw=1, color=colour, label=name)
    if (rows.value > 0).any() and rows.value.max() > 10:
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter("")
    ax.set_xticks(range(len(scenarios)), scenarios)
    ax.set_xlim(-0.5, len(scenarios) - 0.5)
