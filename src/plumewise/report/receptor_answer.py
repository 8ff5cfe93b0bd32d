"""What the answer says of the receptors, the worst of them first."""

import numpy as np
import pandas as pd

from plumewise.forecast.receptors import FROM_TODAY
from plumewise.report.findings import Findings
from plumewise.report.numbers import NO_RANGE, arrival, listed, percent, told
from plumewise.report.plume_answer import on
from plumewise.site.units import Units

FAR_BELOW = 0.01  # of the threshold: a receptor whose whole range is below this gets no figures
LARGE_GRID_ERROR = 0.4  # as the sd of ln c, which is a factor of 2 each way at 90%


def receptor_paragraphs(findings: Findings, scenario: str) -> list[list[str]]:
    study, paragraphs = findings.study, []
    rows = _overall_rows(findings, scenario)
    unreached = [name for name, own in rows.items() if _is_far_below(findings, name, own)]
    reached = [name for name in rows if name not in unreached]
    for name in sorted(reached, key=lambda name: _severity(findings, name, rows[name])):
        paragraphs.append(_sentences(findings, name, rows[name]))
    if unreached:
        end = study.units.when(study.forecast_times[-1])
        paragraphs.append(
            [f"Up to {end} the concentration stays far below the threshold at {listed(unreached)}."]
        )
    return paragraphs


def receptor_cautions(findings: Findings, scenario: str) -> list[str]:
    if (cells := findings.receptor_cells.get(scenario)) is None:
        return []
    rows = _overall_rows(findings, scenario)
    coarse = [
        name
        for (name, own), error in zip(rows.items(), cells.error.values[:, 0])
        if error > LARGE_GRID_ERROR and not _is_far_below(findings, name, own)
    ]
    if not coarse:
        return []
    return [
        f"The cells are too coarse for {listed(coarse)}: halving them still changes the highest "
        "concentration greatly. Use smaller cells, on a smaller area if need be."
    ]


def receptor_basis(findings: Findings) -> str:
    if not findings.receptor_cells:
        return ""
    if any(cells.error.isnull().any() for cells in findings.receptor_cells.values()):
        return " The grid is too large to halve, so the receptors' ranges leave out grid error."
    return " The receptors' ranges allow for the grid error that was measured there."


def _overall_rows(findings: Findings, scenario: str) -> dict[str, pd.DataFrame]:
    """Give each receptor's rows over the whole forecast and from today on, by quantity."""
    if (table := findings.rows("receptors", scenario)).empty:
        return {}
    overall = table[table.time.isna() | table.quantity.isin(FROM_TODAY)]
    return {
        name: own.set_index("quantity") for name, own in overall.groupby("receptor", sort=False)
    }


def _is_far_below(findings: Findings, name: str, rows: pd.DataFrame) -> bool:
    threshold = findings.study.receptors[name].threshold
    if threshold is None or rows["mean"]["exceedance"] > 0:
        return False
    return bool(rows.q95["concentration"] < FAR_BELOW * threshold)


def _severity(findings: Findings, name: str, rows: pd.DataFrame) -> tuple[float, ...]:
    """Sort by the chance of passing the threshold, from today on and ever, and then by how far."""
    threshold = findings.study.receptors[name].threshold
    chances = (-rows["mean"].get(key, -1) for key in ("exceedance_from_now", "exceedance"))
    highest = rows.q50.get("peak_from_now", rows.q50["concentration"])
    return *chances, -highest / (threshold or 1)


def _sentences(findings: Findings, name: str, rows: pd.DataFrame) -> list[str]:
    study, units = findings.study, findings.study.units
    highest = told(rows.loc["concentration"], units.concentration, NO_RANGE)
    sentences = [f"At {name} the concentration reaches {highest}."]
    if threshold := study.receptors[name].threshold:
        limit, chance = f"{threshold:g} {units.concentration}", rows["mean"]["exceedance"]
        if study.plan.realizations == 1 and chance in (0, 1):
            sentences.append(f"That is {'above' if chance else 'below'} {limit}.")
        else:
            sentences.append(f"The chance that it passes {limit} is {percent(chance)}.")
        sentences += _first_arrival(rows.loc["arrival"], study.first_release, units)
    if "now" in rows.index:
        sentences += _from_today(rows, threshold, study.forecast_times[-1], units)
    if len(shares := rows[rows.index == "share"].sort_values("mean", ascending=False)):
        period = " to ".join(map(units.when, (study.first_release, study.forecast_times[-1])))
        parts = [f"{_share(row)} from {row.source}" for row in shares.itertuples()]
        sentences.append(f"From {period}, the mass that reaches it is {listed(parts)}.")
    return sentences


def _from_today(rows: pd.DataFrame, threshold: float | None, end: float, units: Units) -> list[str]:
    today, chances = rows.time["now"], rows["mean"]
    now, peak = (told(rows.loc[n], units.concentration, NO_RANGE) for n in ("now", "peak_from_now"))
    above = (
        f", and above the threshold with a chance of {percent(chances['exceedance_now'])}"
        if threshold
        else ""
    )
    sentences = [f"{on(today, units)} it is {now}{above}."]
    if "peak_time" not in rows.index:
        return sentences
    if threshold:
        sentences.append(
            f"The chance that it is above at any time from then to {units.when(end)} is "
            f"{percent(chances['exceedance_from_now'])}."
        )
    early, middle, late = rows.loc["peak_time", ["q05", "q50", "q95"]]
    if late <= today:
        return [*sentences, "It rises no further."]
    if np.isinf(early):
        return [*sentences, f"It is still rising at the forecast's end, at {peak}."]
    if early <= today:
        return [*sentences, f"It may or may not rise further: the highest from then on is {peak}."]
    if np.isinf(middle):
        return [*sentences, f"It rises to {peak}, and is likely still rising at the end."]
    early, middle, late = (peak_time(time, today, units) for time in (early, middle, late))
    ends = f" ({early} to {late})" if early != late else ""
    return [*sentences, f"It peaks at {peak}, {'on' if units.time_zero else 'at'} {middle}{ends}."]


def peak_time(time: float, today: float, units: Units) -> str:
    return "now" if time <= today else "past the end" if np.isinf(time) else arrival(time, units)


def _first_arrival(row: pd.Series, began: float, units: Units) -> list[str]:
    if np.isinf(row.q05):
        return []
    early, middle, late = (arrival(time, units) for time in (row.q05, row.q50, row.q95))
    if np.isinf(row.q50):
        return [f"There is a 5% chance that it does so by {early}."]
    late = "after the forecast's end" if np.isinf(row.q95) else late
    wide = row.q95 - row.q05 > NO_RANGE * (row.q50 - began)
    ends = f" ({early} to {late})" if wide and early != late else ""
    return [f"It first does so {'on' if units.time_zero else 'at'} {middle}{ends}."]


def _share(row: pd.Series) -> str:
    low, middle, high = map(percent, (row.q05, row.q50, row.q95))
    return middle if low == high else f"{middle} ({low} to {high})"
