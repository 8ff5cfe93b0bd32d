"""Measured water levels, as one average a well."""

from pathlib import Path

import numpy as np

from plumewise.study.aquifer import Aquifer
from plumewise.study.reading.results import one_analyte
from plumewise.study.reading.tables import Table, read_table
from plumewise.study.reading.wells import PLACE_COLUMNS, Placed
from plumewise.study.samples import Heads
from plumewise.study.schema.observations import HeadsSection, ObservationsSection
from plumewise.study.units import Units

LEAST_ERROR = 0.02  # of the range of the levels: no flow model fits better
SWEEPS = 50


def head_table(section: HeadsSection, samples: ObservationsSection, folder: Path) -> Table:
    if not section.table:
        renamed = {
            {"concentration": "head"}.get(key, key): header
            for key, header in samples.columns.items()
            if key not in ("flag", "detected", "limit")
        }
        shared = {"table": samples.table, "sheet": section.sheet or samples.sheet}
        shared |= {"crs": section.crs or samples.crs}
        section = section.model_copy(update=shared | {"columns": renamed | section.columns})
    optional = [*PLACE_COLUMNS, "well", "time", "date", "unit", "analyte"]
    table = one_analyte(read_table(folder, section, ["head"], optional), section.analyte)
    return table.with_values("head")


def read_heads(placed: Placed, error: float | None, units: Units) -> Heads:
    table = placed.table
    if "unit" in table.columns:  # "Level" stands for an elevation in the site's own unit.
        table.columns["unit"] = [
            units.length if cell.casefold() == "level" else cell for cell in table.columns["unit"]
        ]
    levels = table.values("head") * table.measure("head", units.length)
    places, well = np.unique(placed.places, axis=0, return_inverse=True)
    visits = list(map(str, zip(table.cells("date"), table.cells("time"))))
    head, scatter = _averages(levels, well, np.unique(visits, return_inverse=True)[1])
    if len(places) < len(levels):
        table.notes.append(f"averaged at {len(places):,} wells")
    return Heads(
        places, head, error or float(np.hypot(scatter, LEAST_ERROR * np.ptp(head))) or 0.05
    )


def check_heads(placed: Placed, heads: Heads, aquifer: Aquifer) -> None:
    table, first = placed.table, aquifer.periods[0]
    for row in np.flatnonzero(~aquifer.holds(*placed.places.T)):
        raise table.fault(row, aquifer.outside("the head", *placed.places[row]))
    # Without pumping or recharge, no field can put a head far beyond the boundaries'.
    held = first.levels()
    reach = np.inf if first.recharge or first.pumping.size else 6 * heads.error + np.ptp(held)
    for well in np.flatnonzero(
        (heads.head < held.min() - reach) | (heads.head > held.max() + reach)
    ):
        raise table.fault(
            (placed.places == heads.places[well]).all(axis=1).argmax(),
            f"the head {heads.head[well]:g} is far from the boundaries' "
            f"({held.min():g} to {held.max():g}): give elevations on their datum, not depths",
        )


def _averages(levels: np.ndarray, well: np.ndarray, visit: np.ndarray) -> tuple[np.ndarray, float]:
    """Each well's level, and its scatter. What a round of levels shares is taken out first, or
    a well that was dipped in spring only would tilt the trend."""
    rise, counts = np.zeros(visit.max() + 1), np.bincount(visit)
    for _ in range(SWEEPS):
        head = np.bincount(well, levels - rise[visit]) / np.bincount(well)
        rise = np.bincount(visit, levels - head[well]) / counts * (counts > 1)
    return head, float((levels - head[well] - rise[visit]).std())
