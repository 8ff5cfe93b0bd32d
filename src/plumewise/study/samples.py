"""Concentration samples: where and when they were taken, and what they held."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plumewise.errors import StudyError
from plumewise.seeds import generator
from plumewise.study.aquifer import Aquifer
from plumewise.study.schema.study import (
    ErrorSection,
    HeadsSection,
    ObservationsSection,
    SyntheticSection,
)
from plumewise.study.tables import Table, read_table
from plumewise.study.units import Units

NON_DETECT_FLAGS = {"<", "u", "uj", "nd"}
DETECT_FLAGS = {"", "=", "j", "j+", "j-", "d", "e", "b"}
MISSING_CODES = (-99, -999, -9999, -99999)
# The absolute error where none is given, as a share of the largest sample. Below it the
# emulators' own error would count as information.
LEAST_ABSOLUTE_ERROR = 1e-4


@dataclass(frozen=True)
class Sampling:
    wells: tuple[str, ...]
    places: np.ndarray  # (well, 2)
    well: np.ndarray  # by sample
    time: np.ndarray


@dataclass(frozen=True)
class Results:
    """A non-detect's concentration is its limit."""

    concentration: np.ndarray
    non_detect: np.ndarray
    relative_error: float
    absolute_error: float
    grid_error: np.ndarray | float = 0.0  # as `variances`

    def variances(self) -> np.ndarray:
        """(sample, 2): a sample's variance is [0] * simulated^2 + [1]."""
        stated = np.square([self.relative_error, self.absolute_error])
        return np.tile(stated, (len(self.concentration), 1)) + self.grid_error


@dataclass(frozen=True)
class Heads:
    places: np.ndarray  # (well, 2)
    head: np.ndarray
    error: float


def sample_table(section: ObservationsSection, folder: Path) -> Table:
    required = ["well", "x", "y", "time", "concentration"]
    table = read_table(folder, section, required, ["unit", "analyte", "flag"])
    return _one_analyte(table, section.analyte)


def read_samples(
    table: Table, section: ObservationsSection, aquifer: Aquifer, units: Units
) -> tuple[Sampling, Results]:
    concentration, below = table.measured("concentration", units.concentration, section.unit)
    below |= _flagged(table)
    for row in np.flatnonzero(below & (concentration <= 0)):
        raise table.fault(row, "a non-detect needs a limit above 0, such as <5")
    coded = np.isin(concentration, MISSING_CODES) | (-concentration > concentration.max())
    for row in np.flatnonzero(coded & (concentration < 0)):
        cell = table.columns["concentration"][row]
        raise table.fault(row, f"{cell} looks like a code for a missing value: drop the row")
    names = table.columns["well"]
    if "" in names:
        raise table.fault(names.index(""), "the well has no name: fill it in")
    places = np.column_stack([table.numbers(axis, units.length) for axis in "xy"])
    wells, first, well = np.unique(names, return_index=True, return_inverse=True)
    for row in np.flatnonzero(~aquifer.holds(*places.T)):
        raise table.fault(row, aquifer.outside(f"well {names[row]}", *places[row]))
    moved = np.abs(places - places[first][well]) > 0.01 * min(aquifer.grid.dx, aquifer.grid.dy)
    for row in np.flatnonzero(moved.any(axis=1)):
        line = table.lines[first[well[row]]]
        raise table.fault(row, f"well {names[row]} has another place on line {line}: correct one")
    time = table.numbers("time", units.time)
    error = section.error or ErrorSection()
    absolute = error.absolute or LEAST_ABSOLUTE_ERROR * np.abs(concentration).max()
    if absolute == 0:
        raise StudyError("every sample is 0: give error.absolute, such as the detection limit")
    # One order, so that sorting the file changes no result.
    order = np.lexsort((below, concentration, time, well))
    return (
        Sampling(tuple(map(str, wells)), places[first], well[order], time[order]),
        Results(concentration[order], below[order], error.relative, float(absolute)),
    )


def head_table(section: HeadsSection, folder: Path) -> Table:
    return read_table(folder, section, ["x", "y", "head"], ["well", "unit"])


def read_heads(table: Table, section: HeadsSection, aquifer: Aquifer, units: Units) -> Heads:
    places = np.column_stack([table.numbers(axis, units.length) for axis in "xy"])
    head, below = table.measured("head", units.length, section.unit)
    held = aquifer.periods[0].fixed_head[aquifer.held]
    for row in np.flatnonzero(~aquifer.holds(*places.T)):
        raise table.fault(row, aquifer.outside("the head", *places[row]))
    # Without pumping or recharge, no field can put a head far beyond the fixed ones.
    stressed = aquifer.periods[0].recharge or aquifer.periods[0].pumping.size
    reach = np.inf if stressed else 6 * section.error + np.ptp(held)
    for row in np.flatnonzero(below | (head < held.min() - reach) | (head > held.max() + reach)):
        raise table.fault(
            row,
            f"the head {table.columns['head'][row]} is far from the fixed heads "
            f"({held.min():g} to {held.max():g}): give elevations on their datum, not depths",
        )
    order = np.lexsort((head, *places.T))
    return Heads(places[order], head[order], section.error)


def planned_sampling(section: SyntheticSection, aquifer: Aquifer) -> Sampling:
    for name, (x, y) in section.wells.items():
        if not aquifer.holds(x, y):
            raise StudyError(aquifer.outside(f"well {name}", x, y), "synthetic", "wells", name)
    well = np.repeat(np.arange(len(section.wells)), len(section.times))
    time = np.tile(sorted(section.times), len(section.wells))
    return Sampling(tuple(section.wells), np.array(list(section.wells.values())), well, time)


@dataclass(frozen=True)
class Noise:
    """How a synthetic scenario's samples are made. One level has one stream in all prior sets."""

    seed: int
    level: float
    floor: float
    draw: int = 0

    def results(self, exact: np.ndarray) -> Results:
        """Samples with relative Gaussian noise, and the error that their likelihood assumes."""
        rng = generator(self.seed, "noise", f"{self.level:g}", self.draw)
        concentration = exact * (1 + self.level * rng.standard_normal(len(exact)))
        absolute = LEAST_ABSOLUTE_ERROR * float(exact.max())
        if absolute <= 0:
            raise StudyError("the true plume reaches no well: move the wells or sample later")
        relative = max(self.level, self.floor)
        return Results(concentration, np.zeros(len(exact), bool), relative, absolute)


def _one_analyte(table: Table, wanted: str | None) -> Table:
    analytes = [cell.casefold() for cell in table.columns.get("analyte", [])]
    if wanted and wanted.casefold() in analytes:
        return table.keep([analyte == wanted.casefold() for analyte in analytes])
    if wanted or len(set(analytes)) > 1:
        present = ", ".join(sorted(set(analytes))) or "no analyte column"
        raise StudyError(f"{table.path} holds {present}: choose one with `analyte:`")
    # A column whose few values recur at most visits of a well tells apart different things.
    visits = list(zip(table.columns["well"], table.columns["time"]))
    for header, cells in table.unused.items() if not analytes else ():
        kinds, split = set(cells), len(set(zip(visits, cells))) / len(set(visits))
        if (
            split > 1.5
            and len(kinds) <= 2 * split
            and all(re.search(r"[A-Za-z]{2}", k) for k in kinds)
        ):
            raise table.unclaimed(header, "analyte", "several analytes")
    return table


def _flagged(table: Table) -> np.ndarray:
    for header, cells in table.unused.items() if "flag" not in table.columns else ():
        words = {cell.casefold() for cell in cells}
        if words & NON_DETECT_FLAGS or (
            "detect" in header.casefold() and words & {"n", "no", "y", "yes"}
        ):
            raise table.unclaimed(header, "flag", "non-detect flags")
    flags = [cell.casefold() for cell in table.columns.get("flag", [""] * len(table.lines))]
    for row, flag in enumerate(flags):
        if flag not in NON_DETECT_FLAGS | DETECT_FLAGS:
            raise table.fault(
                row, f"the flag {flag!r} is not known: write U for a non-detect, or clear it"
            )
    return np.isin(flags, list(NON_DETECT_FLAGS))
