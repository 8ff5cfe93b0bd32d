"""What the answer says of the plume as a whole."""

import pandas as pd

from plumewise.forecast.plume import RIVERS
from plumewise.report.findings import Findings
from plumewise.report.numbers import NO_RANGE, listed, percent, told
from plumewise.site.units import Units

RANGE = ["q05", "q50", "q95"]
MOSTLY = 0.5


def plume_today(findings: Findings, scenario: str) -> list[str]:
    study, units, rows = findings.study, findings.study.units, findings.rows("plume", scenario)
    if rows.empty or not study.present.size:
        return []
    rows = rows[(rows.time - study.present[0]).abs() <= 1e-9 * abs(study.present[0])]
    found = rows[rows.quantity != "discharge"].set_index("quantity")
    sentences = [
        f"{on(study.present[0], units)} the aquifer holds {_amount(found.loc['mass'], units)}."
    ]
    if "area" in found.index and found.q95["area"] > 0:
        area, length = (told(found.loc[name], found.unit[name]) for name in ("area", "length"))
        sentences.append(f"The plume above the threshold covers {area} and reaches {length}.")
        if found["mean"]["at_boundary"] > MOSTLY:
            sentences.append(
                "It passes the model's fixed-head boundary, so it is larger than that, and the "
                "model cannot say whether it is shrinking."
            )
        elif "shrinking" in found.index:
            sentences.append(_change(found["mean"], study.plan.realizations == 1))
    parts = [
        f"{_amount(row, units, f'/{units.time}')} "
        + ("into rivers" if row.place == RIVERS else f"across {row.place}")
        for _, row in rows[(rows.quantity == "discharge") & (rows.q95 > 0)].iterrows()
    ]
    return sentences + ([f"The flow carries {listed(parts)}."] if parts else [])


def on(time: float, units: Units) -> str:
    return f"{'On' if units.time_zero else 'At time'} {units.when(time)}"


def _amount(row: pd.Series, units: Units, per: str = "") -> str:
    unit, size = units.mass_for(row.q50 or row.q95)
    return told(row[RANGE] / size, unit + per, NO_RANGE)


def _change(chances: pd.Series, certain: bool) -> str:
    if certain:
        return f"It is {next((s for s in ('shrinking', 'growing') if chances[s]), 'stable')}."
    shrinking, growing = percent(chances["shrinking"]), percent(chances["growing"])
    return f"The chance that it is shrinking is {shrinking}, and that it is growing {growing}."
