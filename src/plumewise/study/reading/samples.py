"""The table of samples, or the plan of a synthetic study."""

from collections import Counter
from pathlib import Path

import numpy as np

from plumewise.errors import StudyError
from plumewise.files import unused
from plumewise.files.analytes import one_analyte
from plumewise.files.columns import with_roles
from plumewise.files.finding import Found, find_table, roles_in
from plumewise.files.headers import columns_named
from plumewise.files.results import concentrations, usable
from plumewise.files.sample_times import times, without_undated
from plumewise.files.tables import Table
from plumewise.files.wells import PLACE_COLUMNS, Placed, check_one_place_a_well, loosely
from plumewise.site.aquifer import Aquifer
from plumewise.site.samples import LEAST_ABSOLUTE_ERROR, LabResults, Sampling
from plumewise.site.units import Units
from plumewise.study.reading.depths import table_points
from plumewise.study.schema.observations import ErrorSection, ObservationsSection
from plumewise.study.schema.study import SyntheticSection

REQUIRED = ["well", "concentration"]
OPTIONAL = [*PLACE_COLUMNS, "time", "date", "unit", "analyte", "flag", "detected", "limit"]
OPTIONAL += ["censored", "limit_unit", "sample_type", "matrix", "reportable", "fraction", "basis"]


def sample_table(section: ObservationsSection, folder: Path) -> Table:
    found = find_table(folder, section, REQUIRED, OPTIONAL, section.analyte or "")
    return rows_of(section.analyte, found, section)


def rows_of(analyte: str | None, found: Found, section: ObservationsSection) -> Table:
    """The usable results of one analyte. `found` is not changed, so it can serve several.

    An analyte is a value in the column of analytes, or else the header of its own column.
    """
    own_column = columns_named(found.header, analyte) if analyte else []
    stated = section.columns.get("concentration")
    if stated and own_column != columns_named(found.header, stated):
        own_column = []
    if own_column and not roles_in(found.header, section.columns, ["analyte"]):
        columns = section.columns | {"concentration": analyte}
        section, analyte = section.model_copy(update={"columns": columns}), None
    table = with_roles(found, section, REQUIRED, OPTIONAL).as_asked()
    return without_undated(usable(one_analyte(table, analyte, "concentration")))


def read_samples(
    placed: Placed, error: ErrorSection | None, aquifer: Aquifer, units: Units
) -> tuple[Sampling, LabResults]:
    table, places, names = placed.table, placed.places, placed.table.columns["well"]
    unused.check_one_kind(table, ("matrix", "fraction", "basis"))
    unused.check_visits_are_whole(table)
    concentration, below, above = concentrations(table, units)
    if "" in names:
        raise table.fault(names.index(""), "the well has no name: fill it in")
    if (outside := ~aquifer.cells.holds(*places.T)).any():
        row = outside.argmax()
        fault = aquifer.cells.outside(f"well {names[row]}", *places[row])
        raise table.fault(row, f"{fault}, or {table.how_to_leave_out(outside)}")
    check_one_place_a_well(placed, 0.01 * min(aquifer.grid.dx, aquifer.grid.dy))
    points = table_points(placed, aquifer)
    names = _one_spelling(names, places)
    wells, first, well = np.unique(_by_level(names, points), return_index=True, return_inverse=True)
    time, relative, absolute = times(table, units), 0.0, 0.0
    if error:
        relative = error.relative
        absolute = error.absolute or LEAST_ABSOLUTE_ERROR * np.abs(concentration).max()
    if not absolute and (error or not (concentration[~below] > 0).any()):
        raise StudyError("nothing was detected: give error.absolute, such as the detection limit")
    # One order, so that sorting the file changes no result.
    order = np.lexsort((above, below, concentration, time, well))
    return (
        Sampling(tuple(map(str, wells)), points[first], well[order], time[order]),
        LabResults(
            concentration[order], below[order], relative, float(absolute), over_range=above[order]
        ),
    )


def _one_spelling(names: list[str], places: np.ndarray) -> list[str]:
    """`mw 01` is MW-1 where they stand at one place. The spelling that sorts first is kept."""
    spellings: dict[tuple, str] = {}
    where = dict(zip(names, map(tuple, places)))
    usual = {n: spellings.setdefault((loosely(n), where[n]), n) for n in sorted(where)}
    return [usual[name] for name in names]


def _by_level(names: list[str], points: np.ndarray) -> list[str]:
    """A well that is sampled at several levels counts as one at each."""
    if points.shape[1] == 2:
        return names
    levels = [f"layer {n:g}" if n else f"{top:g} to {bottom:g}" for n, top, bottom in points[:, 2:]]
    counts = Counter(name for name, _ in set(zip(names, levels)))
    return [f"{name}, {level}" if counts[name] > 1 else name for name, level in zip(names, levels)]


def planned_sampling(section: SyntheticSection, aquifer: Aquifer) -> Sampling:
    for name, (x, y) in section.wells.items():
        if not aquifer.cells.holds(x, y):
            raise StudyError(
                aquifer.cells.outside(f"well {name}", x, y), "synthetic", "wells", name
            )
    well = np.repeat(np.arange(len(section.wells)), len(section.times))
    time = np.tile(sorted(section.times), len(section.wells))
    return Sampling(tuple(section.wells), np.array(list(section.wells.values())), well, time)
