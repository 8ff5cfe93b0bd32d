"""Conductivity: either known in every cell, or a random field with measurements."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plumewise.errors import StudyError
from plumewise.study import limits
from plumewise.study.grid import Grid
from plumewise.study.parameters import Parameters, read_value
from plumewise.study.rasters import place_in_raster, read_raster
from plumewise.study.schema.aquifer import FieldSection, RasterSection, ZonedSection
from plumewise.study.schema.base import TableSection
from plumewise.study.tables import Table, read_table
from plumewise.study.units import Units

FIELD_KEYS = ("mean", "variance", "length")
LARGEST_MEAN_LN_K = 30


@dataclass(frozen=True)
class Measurements:
    places: np.ndarray  # (measurement, 2)
    ln_k: np.ndarray


@dataclass(frozen=True)
class RandomField:
    covariance: str
    parameters: Parameters  # conductivity.mean, .variance, .length


def field_range(key: str) -> tuple[float, float]:
    return (-LARGEST_MEAN_LN_K, LARGEST_MEAN_LN_K) if key == "mean" else (0, np.inf)


def read_field(section: FieldSection) -> RandomField:
    values = {
        f"conductivity.{key}": read_value(
            getattr(section, key), field_range(key), ("aquifer", "conductivity", key)
        )
        for key in FIELD_KEYS
    }
    for key in FIELD_KEYS[1:]:
        if getattr(section, key) == 0:
            raise StudyError("this must be above 0", "aquifer", "conductivity", key)
    return RandomField(section.covariance, Parameters(values))


def measurement_table(section: TableSection, folder: Path) -> Table:
    return read_table(folder, section, ["x", "y", "k"], ["unit"])


def read_measurements(
    table: Table, section: TableSection, grid: Grid, units: Units
) -> Measurements:
    k, below = table.measured("k", units.conductivity, section.unit)
    for row in np.flatnonzero((k <= 0) | below):
        cell = table.columns["k"][row]
        raise table.fault(
            row, f"K is {cell}: it must be a number above 0, not a logarithm or limit"
        )
    places = np.column_stack([table.numbers(axis, units.length) for axis in "xy"])
    # Measurements just beyond the grid still inform it; a table with none inside is misplaced.
    if not grid.holds(*places.T).any():
        raise table.fault(0, "no measurement lies on the grid: check the grid's origin and units")
    places, which = np.unique(places, axis=0, return_inverse=True)
    if len(places) > limits.MEASUREMENTS:
        raise StudyError(f"{table.path}: more than the limit of {limits.MEASUREMENTS:,} places")
    # A field has one value at a place, so repeated tests count as their geometric mean.
    return Measurements(places, np.bincount(which, np.log(k)) / np.bincount(which))


def read_known(
    section: float | RasterSection | ZonedSection, folder: Path, grid: Grid, zones: np.ndarray
) -> np.ndarray:
    """K by cell. Cells outside the aquifer hold 1, which nothing uses."""
    if isinstance(section, RasterSection):
        k = read_raster(folder / section.raster, grid)
        for cell in np.flatnonzero((k <= 0) & (zones > 0)):
            raise StudyError(
                f"{folder / section.raster}, {place_in_raster(grid, cell)}: K is {k[cell]:g}: "
                "it must be above 0; cells outside the aquifer belong in zone 0"
            )
    elif isinstance(section, ZonedSection):
        present, which = np.unique(zones, return_inverse=True)
        for zone in sorted(set(present) - {0, *section.by_zone}):
            raise StudyError(f"zone {zone} has no K: add it to by_zone")
        for zone in sorted(section.by_zone.keys() - set(present)):
            raise StudyError(f"no cell is in zone {zone}: check aquifer.zones, or remove it")
        k = np.array([section.by_zone.get(zone, 1.0) for zone in present])[which]
    else:
        k = np.full(grid.size, section)
    return np.where(zones > 0, k, 1.0)
