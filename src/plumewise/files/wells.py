"""Where each row of a table was measured: by its own coordinates, or by its well's."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from plumewise.errors import StudyError
from plumewise.files import screens, unused
from plumewise.files.columns import read_table
from plumewise.files.coordinates import coordinates
from plumewise.files.headers import name_and_unit
from plumewise.files.sections import TableSection
from plumewise.files.tables import Table
from plumewise.site.cells import AT_WATER_TABLE

DEPTH_COLUMNS = ["layer", "screen_top", "screen_bottom"]
PLACE_COLUMNS = ["x", "y", "coordinate_unit", "datum", "aquifer", *DEPTH_COLUMNS]
BLANK = re.compile(
    r"(.*[\W_])?((trip|field|equipment|method)?[\W_]*blank|rinsate|qc[tfe]b)([\W_].*)?", re.I
)
DUPLICATE = re.compile(r"([\W_]+|(?<=\d))dup(licate)?\W*$", re.IGNORECASE)


@dataclass(frozen=True)
class Placed:
    table: Table
    places: np.ndarray  # (row, 2)
    depths: np.ndarray  # (row, DEPTH_COLUMNS): 0 for no layer, and NaN for no screen


@dataclass
class Surveyor:
    """Gives tables their places, in the study's coordinates."""

    length: str
    crs: str | None
    layered: bool
    top: float | None
    bottom: float | None
    wells: Placed | None = None
    left_out: frozenset[str] = frozenset()
    in_use: set[str] = field(default_factory=set)  # the wells that other tables name, loosely

    def read_wells(self, folder: Path, section: TableSection) -> Placed:
        whole = read_table(folder, section, ["well", "x", "y"], PLACE_COLUMNS[2:])
        whole = whole.without(
            (not any(row) for row in zip(*whole.columns.values())), "with no well"
        )
        self.wells = self._located(self._wanted_wells(whole.as_asked()))
        table = self.wells.table
        self.left_out = frozenset(map(loosely, {*whole.columns["well"]} - {*table.columns["well"]}))
        if "" in (names := table.columns["well"]):
            raise table.fault(names.index(""), "the well has no name: fill it in")
        check_one_place_a_well(self.wells, 1e-3)
        return self.wells

    def place(self, table: Table) -> Placed:
        if "well" in table.columns:
            table = self._wanted_wells(table)
            self.in_use |= set(map(loosely, set(table.columns["well"])))
        placed = self._located(table)
        self._check_one_aquifer(table)
        return placed

    def check_wells_in_use(self) -> None:
        """The list of wells may hold others, such as those of a stream or a deeper aquifer."""
        if self.wells:
            table = self.wells.table
            idle = [loosely(name) not in self.in_use for name in table.columns["well"]]
            if not all(idle):
                table = table.without(idle, "not in use")
                self._check_one_aquifer(table)
                unused.check_one_kind(table, ("matrix",))

    def _check_one_aquifer(self, table: Table) -> None:
        if self.top is not None and self.bottom is not None:
            screens.check_in_one_layer(table, self.top, self.bottom, self.length)
        if not (self.layered and table.columns.keys() & {*DEPTH_COLUMNS, "z"}):
            unused.check_one_kind(table, ("aquifer",))

    def _located(self, table: Table) -> Placed:
        if "x" in table.columns and "y" in table.columns:
            return Placed(table, coordinates(table, self.length, self.crs), self._depths(table))
        if self.wells is None or "well" not in table.columns:
            lacking = "well" if self.wells else "y" if "x" in table.columns else "x"
            raise StudyError(
                f"{table.name} has no column for {lacking!r}: name it with `columns: {{{lacking}: "
                "HEADER}`" + ("" if self.wells else ", or give the study a table of `wells:`")
            )
        rows = self._rows_of_wells(table, self.wells.table)
        table.columns["well"] = [self.wells.table.columns["well"][row] for row in rows]
        own = self._depths(table)
        depths = np.where(np.nan_to_num(own).any(axis=1)[:, None], own, self.wells.depths[rows])
        return Placed(table, self.wells.places[rows], depths)

    def _depths(self, table: Table) -> np.ndarray:
        depths = np.tile(AT_WATER_TABLE, (len(table.lines), 1))
        for column, name in enumerate(DEPTH_COLUMNS) if self.layered else ():
            if name in table.columns and "depth" not in name_and_unit(table.headers[name])[0]:
                cells = table.columns[name]
                values = table.values(name, [cell or "0" for cell in cells])
                values *= (
                    table.factors(name, [table.header_unit(name)], self.length) if column else 1
                )
                depths[:, column] = np.where(np.array(cells) != "", values, depths[:, column])
        for row in np.flatnonzero(depths[:, 1] < depths[:, 2]):
            raise table.fault(
                row, "the screen's top is below its bottom: give elevations, not depths"
            )
        if "z" in table.columns and self.layered:
            unplaced = (depths[:, 0] == 0) & np.isnan(depths[:, 1])
            if unplaced.any() and name_and_unit(table.headers["z"])[0] == "depth":
                raise StudyError(
                    f"{table.name} has depths: give elevations under `z`, or a `layer`"
                )
            depths[unplaced, 1:] = table.numbers("z", self.length)[unplaced, None]
        return depths

    def _wanted_wells(self, table: Table) -> Table:
        names = table.columns["well"] = [DUPLICATE.sub("", n) for n in table.columns["well"]]
        unwanted = set(map(loosely, table.section.leave_out))
        for name in table.section.leave_out:
            if loosely(name) not in map(loosely, set(names)):
                raise StudyError(f"{table.name} has no well {name!r} to leave out: correct it")
        gone = {name for name in set(names) if loosely(name) in unwanted | self.left_out}
        table = table.without((name in gone for name in names), f"of {', '.join(sorted(gone))}")
        return table.without(map(BLANK.fullmatch, table.columns["well"]), "of blanks")

    def _rows_of_wells(self, table: Table, wells: Table) -> list[int]:
        exact = {name: row for row, name in enumerate(wells.columns["well"])}
        spellings: dict[str, list[str]] = {}
        for name in exact:
            spellings.setdefault(loosely(name), []).append(name)
        found = {}
        for name in dict.fromkeys(names := table.columns["well"]):
            alike = [name] if name in exact else spellings.get(loosely(name), [])
            if not name:
                raise table.fault(
                    names.index(name), "the well has no name: fill it in, also in merged cells"
                )
            if len(alike) != 1:
                raise table.fault(
                    names.index(name),
                    f"well {name!r} is not in {wells.name}: add it there, or list it in "
                    "`leave_out: [...]` beside this table's name",
                )
            found[name] = exact[alike[0]]
        if respelt := [name for name in found if name not in exact]:
            example = f"{respelt[0]} for {wells.columns['well'][found[respelt[0]]]}"
            table.notes.append(f"well names matched despite their spelling, as in {example}")
        return [found[name] for name in names]


def check_one_place_a_well(placed: Placed, tolerance: float) -> None:
    table, names = placed.table, placed.table.columns["well"]
    _, first, well = np.unique(names, return_index=True, return_inverse=True)
    moved = np.abs(placed.places - placed.places[first][well]).max(axis=1) > tolerance
    for row in np.flatnonzero(moved):
        line = table.lines[first[well[row]]]
        raise table.fault(row, f"well {names[row]} has another place on line {line}: correct one")


def loosely(name: str) -> str:
    """MW-01, mw 1 and MW1 are one well; MW-1-1 and MW-11 are not."""
    parts = re.findall(r"\d+|[^\W\d_]+", name.casefold())
    return " ".join(part.lstrip("0") or "0" for part in parts) or name
