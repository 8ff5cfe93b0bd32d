"""Measured water levels, as one average a well."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from plumewise.errors import StudyError
from plumewise.files import unused
from plumewise.files.analytes import one_analyte
from plumewise.files.codes import KEEP
from plumewise.files.columns import read_table
from plumewise.files.conversion import factor
from plumewise.files.delimited import number
from plumewise.files.results import exact_rows
from plumewise.files.tables import Table
from plumewise.files.wells import PLACE_COLUMNS, Placed, loosely
from plumewise.site.aquifer import Aquifer
from plumewise.site.samples import Heads
from plumewise.site.units import Units
from plumewise.study.reading.odd_levels import odd_levels
from plumewise.study.schema.observations import HeadsSection, ObservationsSection

OPTIONAL = [*PLACE_COLUMNS, "well", "time", "date", "unit", "analyte", "flag"]
A_DEPTH = re.compile(r"\b(m?bgl|m?bgs|m?b?toc|dtw|depth|below)\b", re.IGNORECASE)
A_DATUM = re.compile(r"toc|casing|ground|surface|reference", re.IGNORECASE)
LEAST_ERROR = 0.02  # of the range of the levels: no flow model fits better
SWEEPS = 50
LEAST_GOOD, GOOD_SHARE = 4, 2 / 3  # of a well's levels, for its odd ones to count as slips


def head_table(section: HeadsSection, samples: ObservationsSection, folder: Path) -> Table:
    if not section.table:
        renamed = {
            {"concentration": "head"}.get(key, key): header
            for key, header in samples.columns.items()
            if key == "concentration" or key in OPTIONAL
        }
        shared: dict = {"table": samples.table, "sheet": section.sheet or samples.sheet}
        for key in {"crs", "coordinate_unit", "where", "ignore"} - section.model_fields_set:
            shared[key] = getattr(samples, key)
        if "codes" not in section.model_fields_set:  # A level may have codes that no sample has.
            shared["codes"] = {h: {"otherwise": KEEP} | c for h, c in samples.codes.items()}
        section = section.model_copy(update=shared | {"columns": renamed | section.columns})
    table = read_table(folder, section, ["head"], OPTIONAL).as_asked()
    table = one_analyte(table, section.analyte, "head")
    if "leave_out" not in section.model_fields_set and section.table == samples.table:
        # Some of those wells may have no levels.
        dipped = set(map(loosely, table.cells("well")))
        gone = [well for well in samples.leave_out if loosely(well) in dipped]
        table = replace(table, section=section.model_copy(update={"leave_out": gone}))
    if section.table == samples.table and "analyte" not in table.columns:
        return table.with_values("head")  # The flags in such a row are those of its samples.
    return exact_rows(table, "head")


def read_heads(placed: Placed, error: float | None, units: Units, pumped: bool) -> Heads:
    """`pumped` says that the aquifer has pumping wells, beside which a level may be far lower."""
    table = placed.table
    if "unit" in table.columns:  # "Level" stands for an elevation in the site's own unit.
        table.columns["unit"] = [
            units.length if cell.casefold() == "level" else cell for cell in table.columns["unit"]
        ]
    _check_for_depths(table)
    unused.check_one_kind(table, ("vertical datum",))
    unused.check_visits_are_whole(table)
    levels = table.values("head") * table.measure("head", units.length)
    places, well = np.unique(placed.places, axis=0, return_inverse=True)
    visits = list(map(str, zip(table.cells("date"), table.cells("time"))))
    visit = np.unique(visits, return_inverse=True)[1]
    metres = levels * factor(units.length, "m")
    kept = _without_strays(table, metres, places, well, visit, pumped)
    levels, well, visit = levels[kept], well[kept], np.unique(visit[kept], return_inverse=True)[1]
    head, scatter = _averages(levels, well, visit)
    if len(places) < len(levels):
        table.notes.append(f"averaged at {len(places):,} wells")
    return Heads(
        places, head, error or float(np.hypot(scatter, LEAST_ERROR * np.ptp(head))) or 0.05
    )


def _without_strays(
    table: Table,
    metres: np.ndarray,
    places: np.ndarray,
    well: np.ndarray,
    visit: np.ndarray,
    pumped: bool,
) -> np.ndarray:
    """Tell the levels to keep. An odd one is refused, unless its well's others outvote it."""
    kept, counts = np.ones(len(metres), bool), np.bincount(well)
    while True:
        rounds = np.unique(visit[kept], return_inverse=True)[1]
        odd = np.flatnonzero(kept)[odd_levels(metres[kept], places, well[kept], rounds, pumped)]
        if not odd.size:
            break
        kept[odd] = False
        good = np.bincount(well, kept)
        for row in odd[(good < np.maximum(LEAST_GOOD, GOOD_SHARE * counts))[well[odd]]]:
            raise table.fault(
                row,
                f"the level {table.columns['head'][row]} is far from all others, as in a perched "
                "well or on another datum: correct it, drop the row, or list its well in "
                "`leave_out`",
            )
    if (strays := np.flatnonzero(~kept)).size:
        table.notes.append(
            f"left out {len(strays):,} of the levels, which lie far from their wells' others, "
            f"the first on line {table.lines[strays[0]]}"
        )
    return kept


def check_heads(placed: Placed, heads: Heads, aquifer: Aquifer) -> None:
    table, first = placed.table, aquifer.hydraulics.periods[0]
    for row in np.flatnonzero(~aquifer.cells.holds(*placed.places.T)):
        raise table.fault(row, aquifer.cells.outside("the head", *placed.places[row]))
    # Without pumping or recharge, no field can put a head far beyond the boundaries'.
    held = first.levels()
    unbounded = first.recharge or first.pumping.size or aquifer.hydraulics.stress_places
    reach = np.inf if unbounded else 6 * heads.error + np.ptp(held)
    for well in np.flatnonzero(
        (heads.head < held.min() - reach) | (heads.head > held.max() + reach)
    ):
        raise table.fault(
            (placed.places == heads.places[well]).all(axis=1).argmax(),
            f"the head {heads.head[well]:g} is far from the boundaries' "
            f"({held.min():g} to {held.max():g}): give elevations on their datum, not depths",
        )


def _check_for_depths(table: Table) -> None:
    header = table.headers["head"]
    sign = A_DEPTH.search(" ".join([header, *set(table.cells("unit"))]).replace("_", " "))
    for datum, cells in table.unused.items() if "head" not in table.section.columns else ():
        heights = [value for cell in cells if (value := number(cell, table.mark)) is not None]
        if A_DATUM.search(datum) and heights and not re.search("(?i)elev|head", header):
            sign = sign or np.median(table.values("head")) < np.median(heights) / 2
    if sign:
        raise StudyError(
            f"{table.name}: {header!r} seems to hold depths to water. Subtract each from its "
            "casing's elevation, and call the column `head`"
        )


def _averages(levels: np.ndarray, well: np.ndarray, visit: np.ndarray) -> tuple[np.ndarray, float]:
    """Each well's level, and its scatter. What a round of levels shares is taken out first, or
    a well that was dipped in spring only would tilt the trend."""
    rise, counts = np.zeros(visit.max() + 1), np.bincount(visit)
    for _ in range(SWEEPS):
        head = np.bincount(well, levels - rise[visit]) / np.bincount(well)
        rise = np.bincount(visit, levels - head[well]) / counts * (counts > 1)
    return head, float((levels - head[well] - rise[visit]).std())
