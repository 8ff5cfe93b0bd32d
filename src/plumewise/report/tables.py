"""The tables of the page."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from plumewise.report.findings import Findings
from plumewise.report.numbers import rounded
from plumewise.report.overview import overview

LOCATIONS = ["truth", "map", "optimal", "mean", "sd", "min", "max"]
PERCENTILES = ["q05", "q10", "q25", "q50", "q75", "q90", "q95"]


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    caption: str


def as_table(frame: pd.DataFrame, caption: str) -> Table:
    if "scenario" in frame and set(frame.scenario) == {"base"}:
        frame = frame.drop(columns="scenario")
    frame = frame.dropna(axis="columns", how="all")
    rows = [[_text(value) for value in row] for row in frame.itertuples(index=False)]
    return Table([str(name).replace("_", " ") for name in frame.columns], rows, caption)


def input_tables(findings: Findings) -> Iterator[Table]:
    yield Table([], [list(row) for row in overview(findings.study)], "The study, as it was read.")


def posterior_tables(findings: Findings) -> Iterator[Table]:
    parameters = findings.study.parameters
    meaningful = findings.summary.parameter.isin(
        [n for n, p in parameters.items() if not p.is_score]
    )
    summary = findings.summary[findings.summary.q50.notna() & meaningful]
    if summary.empty:
        return
    shown, units = summary.astype(object), findings.study.units
    for column in LOCATIONS + PERCENTILES:
        shown[column] = [
            None
            if pd.isna(value)
            else units.when(value)
            if dated and column != "sd"
            else rounded(value, sd)
            for value, sd, dated in zip(
                summary[column],
                summary.sd,
                [units.is_date(parameters[n].unit) for n in summary.parameter],
            )
        ]
    names = ["scenario", "parameter", "unit"]
    yield as_table(
        shown[[*names, *LOCATIONS, "skew", "kurtosis"]].rename(columns={"map": "MAP"}),
        "MAP is the most probable draw of all parameters together. Optimal is the middle of the "
        "fullest of 25 equal bins; under a log-uniform prior, which the figures draw on a log "
        "scale, it lies below their peak. A Gaussian's kurtosis is 3.",
    )
    percent = {name: f"{int(name[1:])}%" for name in PERCENTILES}
    yield as_table(shown[names + PERCENTILES].rename(columns=percent), "Percentiles.")


def mass_tables(findings: Findings) -> Iterator[Table]:
    if (mass := findings.tables.get("mass")) is not None and len(mass):
        units = findings.study.units
        unit, size = units.mass_for(mass.q50.max())
        shown = mass[["scenario"]].assign(source=mass.source.fillna("all"), **_ranges(mass, size))
        yield as_table(shown, f"The amount released by {units.when(mass.time.iloc[0])}, in {unit}.")


def _ranges(table: pd.DataFrame, size: float) -> dict[str, pd.Series]:
    return {"5%": table.q05 / size, "median": table.q50 / size, "95%": table.q95 / size}


def metric_tables(findings: Findings) -> Iterator[Table]:
    metrics = findings.tables.get("metrics")
    if metrics is None or metrics.value.isna().all():
        return
    keys, units = ["scenario", "quantity", "time"], findings.study.units
    metrics = metrics[~metrics.metric.str.startswith("area_above_")]
    times = [units.when(time) if time == time else "" for time in metrics.time]
    wide = metrics.assign(time=times).pivot_table("value", keys, "metric", sort=False)
    caption = "I1 is the ensemble's variance, averaged over cells."
    if "I2" in wide:
        caption += (
            " Against the truth, I2 is the mean error, signed and absolute, and I3 the mean "
            "squared error."
        )
    if "band_area" in wide:
        caption += (
            f" Areas are in {units.length}²: of the 95% band of the plume's edge, and the mean "
            "above the threshold."
        )
    yield as_table(wide.reset_index(), caption)


def diagnostic_tables(findings: Findings) -> Iterator[Table]:
    if len(summary := findings.summary):
        limits = next(iter(findings.posteriors.values()))["diagnostics"]
        checks = summary[["scenario", "parameter", "draws", "ess"]].assign(
            **{"R-hat": summary.r_hat.map("{:.4f}".format)},
            **{"Gelman-Rubin": summary.gelman_rubin.map("{:.4f}".format)},
            converged=summary.converged.map({True: "yes", False: "no"}),
        )
        yield as_table(
            checks.rename(columns={"ess": "ESS"}),
            f"Chains count as converged at a rank-normalised R-hat of at most {limits.r_hat_limit} "
            f"and an effective sample size (the lesser of bulk and tail) of {limits.ess_limit:,}.",
        )
    rows = []
    if findings.reference is not None and "mass_error" in findings.reference.attrs:
        rows.append(
            ("Mass balance error of the reference run", f"{findings.reference.mass_error:.0e}")
        )
    runs = {"Samples": findings.resolution}
    runs |= {f"Forecast {findings.heading(n)}".strip(): f for n, f in findings.forecasts.items()}
    for name, run in runs.items():
        if run is not None:
            rows.append((f"{name}: cells split each way, at most", str(int(run.refine))))
            rows.append((f"{name}: undershoot, of the peak", f"{float(run.undershoot):.2%}"))
    for scenario, cells in findings.receptor_cells.items():
        name = f"Receptors {findings.heading(scenario)}".strip()
        rows.append((f"{name}: cells split each way", str(int(cells.refine))))
    if error := findings.grid_error():
        rows.append(("Samples: grid error carried, as a relative sd", f"{error:.1%}"))
    for scenario, posterior in findings.posteriors.items():
        for key, what in (("diverging", "diverged"), ("failed", "the model failed on")):
            if (counted := posterior["sample_stats"].get(key)) is not None:
                name = f"Trajectories that {what} {findings.heading(scenario)}".strip()
                rows.append((name, f"{int(counted.sum()):,} of {counted.size:,}"))
        if "head_fit" in posterior:
            name = f"Heads' misfit over their error {findings.heading(scenario)}".strip()
            rows.append((name, f"{posterior['head_fit'].misfit:.2f}"))
        if "fit" in posterior and "explained" in posterior["fit"].attrs:
            name = f"Variance explained, on a log scale {findings.heading(scenario)}".strip()
            rows.append((name, f"{posterior['fit'].explained:.0%}"))
        elif "fit" in posterior:
            name = f"Misfit over the stated error {findings.heading(scenario)}".strip()
            rows.append((name, f"{posterior['fit'].misfit:.2f}"))
    for scenario, check in findings.emulator_checks.items():
        name = f"Emulator's error at the posterior, over the error {findings.heading(scenario)}"
        rows.append((name.strip(), f"{check.local_error:.2f}"))
    if rows:
        yield as_table(pd.DataFrame(rows, columns=["check", "value"]), "Numerical checks.")


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if pd.isna(value) else rounded(float(value))
