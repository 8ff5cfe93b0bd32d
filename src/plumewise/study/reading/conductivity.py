"""Conductivity: a value for every cell, or a random field with measurements."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from plumewise import limits
from plumewise.errors import StudyError
from plumewise.files.columns import read_table
from plumewise.files.conversion import factor
from plumewise.files.headers import name_and_unit
from plumewise.files.rasters import place_in_raster, read_raster
from plumewise.files.results import exact_rows
from plumewise.files.tables import Table
from plumewise.files.wells import PLACE_COLUMNS, Placed
from plumewise.parameters.priors import Prior
from plumewise.parameters.space import Parameter, ParameterSpace
from plumewise.site.aquifer import Aquifer
from plumewise.site.conductivity import (
    FIELD_KEYS,
    Covariance,
    Measurements,
    RandomField,
    field_parameter,
)
from plumewise.site.medium import CONDUCTIVITY, UNIFORM_K, ZONE_K, varied_k
from plumewise.site.units import Units
from plumewise.study.reading.cells import zone_name
from plumewise.study.reading.depths import cells_of, table_points
from plumewise.study.reading.values import middles, read_parameter
from plumewise.study.schema.base import PriorSection
from plumewise.study.schema.conductivity import (
    FieldSection,
    MeasurementsSection,
    RasterSection,
    ZonedSection,
)

KEY = ("aquifer", "conductivity")
LEAST_FOR_DEFAULTS = 3
LEAST_USUAL_K = 0.02  # m/d


def measurement_table(section: MeasurementsSection, folder: Path) -> Table:
    table = read_table(folder, section, ["k"], [*PLACE_COLUMNS, "z", "well", "unit", "flag"])
    return exact_rows(table.as_asked(), "k")


def holds_transmissivity(table: Table) -> bool:
    name, unit = name_and_unit(table.headers["k"])
    unit = (unit or table.section.unit or table.cells("unit")[0]).lower()
    return name in ("t", "transmissivity") or "2/" in unit or "²/" in unit or unit == "gpd/ft"


def read_measurements(
    placed: Placed, section: FieldSection, aquifer: Aquifer, units: Units
) -> Measurements:
    error = section.measurements.error if section.measurements else 0.0
    vertical = section.anisotropy.vertical if section.anisotropy else None
    by_default = section.mean is None  # A stated mean is checked against the values.
    table, transmissive = placed.table, holds_transmissivity(placed.table)
    k = table.values("k") * table.measure("k", f"{units.length}{'²' * transmissive}/{units.time}")
    for row in np.flatnonzero(k <= 0):
        cell = table.columns["k"][row]
        raise table.fault(row, f"K is {cell}: it must be a number above 0, not a logarithm")
    unnamed = not (table.section.unit or table.header_unit("k") or any(table.cells("unit")))
    if (
        unnamed
        and by_default
        and np.median(k) * factor(f"{units.length}/{units.time}", "m/d") < LEAST_USUAL_K
    ):
        raise StudyError(
            f"{table.name} names no unit, and its K is very low for {units.conductivity}: "
            "say which beside the table's name, as in `unit: m/s`"
        )
    if aquifer.model:
        return _departures(placed, k, transmissive, error, aquifer, vertical)
    if transmissive and units.symbol == "K":
        k /= (thickness := aquifer.saturated_thickness())
        table.notes.append(f"transmissivity divided by a thickness of {thickness:.4g}")
    # Measurements just beyond the grid still inform it; a table with none inside is misplaced.
    if not aquifer.grid.holds(*placed.places.T).any():
        raise table.fault(0, "no measurement lies on the grid: check the grid's origin and units")
    depths = np.unique(table.cells("z"), return_inverse=True)[1]
    points, which = np.unique(np.c_[placed.places, depths], axis=0, return_inverse=True)
    # Repeated tests count as their geometric mean. Layers carry water side by side, so theirs add.
    at_points = np.exp(np.bincount(which, np.log(k)) / np.bincount(which))
    places, which = np.unique(points[:, :2], axis=0, return_inverse=True)
    if len(places) > limits.MEASUREMENTS:
        raise StudyError(f"{table.name}: more than the limit of {limits.MEASUREMENTS:,} places")
    if len(points) < len(k):
        table.notes.append(f"repeated tests ({len(k) - len(points):,}) joined as geometric means")
    if len(places) < len(points):
        table.notes.append(
            f"the table is 3D and the model has one layer, so {len(points):,} values became "
            f"arithmetic means over depth at {len(places):,} places"
        )
    return Measurements(places, np.log(np.bincount(which, at_points) / np.bincount(which)), error)


def _departures(
    placed: Placed,
    k: np.ndarray,
    transmissive: bool,
    error: float,
    aquifer: Aquifer,
    vertical: float | None,
) -> Measurements:
    """Give the measurements as departures from the ln K of the user's own model, by cell."""
    table, model = placed.table, aquifer.own
    if transmissive:
        raise StudyError(f"{table.name} holds transmissivities, and a layered model needs K")
    for row in np.flatnonzero(~aquifer.cells.holds(*placed.places.T)):
        raise table.fault(row, aquifer.cells.outside("the measurement", *placed.places[row]))
    cells, which = np.unique(cells_of(table_points(placed, aquifer), aquifer), return_inverse=True)
    if len(cells) > limits.MEASUREMENTS:
        raise StudyError(f"{table.name}: more than the limit of {limits.MEASUREMENTS:,} places")
    ln_k = np.bincount(which, np.log(k)) / np.bincount(which)
    return Measurements(model.cells.in_space(vertical)[cells], ln_k - np.log(model.k[cells]), error)


def read_field(section: FieldSection, aquifer: Aquifer, data: Measurements | None) -> RandomField:
    values, defaults = {}, _default_priors(section, data)
    if aquifer.model:  # It was calibrated, so its K is right on average.
        defaults |= {"mean": 0.0, "nugget": 0.0}
    for key in FIELD_KEYS:
        if (written := getattr(section, key)) is not None:
            values[key] = read_parameter(field_parameter(key, 0.0), written, (*KEY, key))
        elif key in defaults:
            values[key] = field_parameter(key, defaults[key])
        else:
            message = f"add this: a default prior needs K at {LEAST_FOR_DEFAULTS} or more places"
            raise StudyError(message, *KEY, key)
        if written == 0 and key in ("variance", "length"):
            raise StudyError("this must be above 0", *KEY, key)
    stretch = section.anisotropy.model_dump() if section.anisotropy else {}
    return RandomField(
        Covariance(section.covariance, section.smoothness, **stretch),
        ParameterSpace({f"conductivity.{key}": value for key, value in values.items()}),
    )


def _default_priors(section: FieldSection, data: Measurements | None) -> dict[str, float | Prior]:
    """Wide, and scaled by the measurements, so that they suit any unit and any site."""
    if data is None or len(data.ln_k) < LEAST_FOR_DEFAULTS:
        return {"nugget": 0.0}
    mean, spread = float(data.ln_k.mean()), max(float(data.ln_k.var(ddof=1)), 0.1)
    if not (extent := float(np.hypot(*np.ptp(data.places[:, :2], axis=0)))):
        return {"nugget": 0.0}
    reach = 3 + 3 * spread**0.5
    return {
        "mean": Prior(mean - reach, mean + reach),
        "variance": Prior(spread / 30, 10 * spread, log=True),
        "length": Prior(extent / max(len(data.ln_k), 30), 2 * extent, log=True),
        "nugget": Prior(0, 2 * spread) if section.variance is None else 0.0,
    }


def read_known(
    section: float | PriorSection | RasterSection | ZonedSection, folder: Path, aquifer: Aquifer
) -> tuple[np.ndarray, dict[str, Parameter]]:
    """K by cell, with the middle of any prior, and its parameters. Cells outside hold 1."""
    grid = aquifer.grid
    k, values = np.ones(grid.size), {}
    if isinstance(section, RasterSection):
        k = read_raster(folder / section.raster, grid, average_logs=True)
        for cell in np.flatnonzero(np.isnan(k) & aquifer.active):
            x, y = grid.centres()[cell]
            raise StudyError(
                f"{folder / section.raster} has no K above 0 at ({x:.10g}, {y:.10g}): "
                "extend it, or narrow the aquifer with an outline"
            )
        for cell in np.flatnonzero((k <= 0) & aquifer.active):
            raise StudyError(
                f"{folder / section.raster}, {place_in_raster(grid, cell)} of the grid: K is "
                f"{k[cell]:g}: it must be above 0; cells outside the aquifer belong in zone 0"
            )
    elif isinstance(section, ZonedSection):
        present = set(aquifer.hydraulics.zones) or {"1"}
        written = {zone_name(zone): zone for zone in section.by_zone if zone != "0"}
        for zone in sorted(present - written.keys()):
            raise StudyError(f"zone {zone} has no K: add it to by_zone")
        for name, zone in written.items():
            if name not in present:
                raise StudyError(f"no cell is in zone {zone}: check aquifer.zones, or remove it")
            kind = (
                replace(CONDUCTIVITY, label=f"K in zone {name}")
                if aquifer.hydraulics.zones
                else CONDUCTIVITY
            )
            value = read_parameter(kind, section.by_zone[zone], (*KEY, "by_zone", zone))
            values[ZONE_K + name if aquifer.hydraulics.zones else UNIFORM_K] = value
    else:
        values[UNIFORM_K] = read_parameter(CONDUCTIVITY, section, KEY)
    k = varied_k(aquifer, k, middles(values))
    return np.where(aquifer.active, k, 1.0), values
