"""What a user's transport model says of its solute and of the medium that carries it."""

from dataclasses import dataclass

import numpy as np

from plumewise.site.modflow import stresses
from plumewise.site.modflow.arrays import Shape, grid_data
from plumewise.site.modflow.files import ModelFiles, Package
from plumewise.site.modflow.syntax import InputFile, locate, number_or_word


@dataclass(frozen=True)
class Medium:
    """A model's transport properties, each a number or by cell, in the study's units."""

    porosity: np.ndarray | float
    sorbed: np.ndarray | float  # the bulk density times a linear isotherm's Kd
    dispersivity: np.ndarray | float  # along the flow
    diffusion: np.ndarray | float
    decay: np.ndarray | float

    @property
    def capacity(self) -> np.ndarray | float:
        """The mass in a unit of saturated volume at unit concentration."""
        return self.porosity + self.sorbed


def read_medium(transport: ModelFiles, shape: Shape, length: float, time: float) -> Medium:
    storage = transport.only("MST6")
    arrays = grid_data(storage, shape)
    for package in transport.of_kind("DSP6"):
        arrays |= grid_data(package, shape)
    sorbs = "SORPTION" in storage.options and isotherm(storage) == "LINEAR"
    with storage.reading():
        return Medium(
            porosity=arrays["POROSITY"],
            sorbed=arrays["BULK_DENSITY"] * arrays["DISTCOEF"] if sorbs else 0.0,
            dispersivity=arrays.get("ALH", 0.0) * length,
            diffusion=arrays.get("DIFFC", 0.0) * length**2 / time,
            decay=arrays["DECAY"] / time if "FIRST_ORDER_DECAY" in storage.options else 0.0,
        )


def isotherm(storage: Package) -> str:
    named = storage.option("SORPTION")
    return named if named in ("FREUNDLICH", "LANGMUIR") else "LINEAR"


def nonlinearity(transport: ModelFiles | None) -> str | None:
    """Say why twice the release would not give twice the plume, if so."""
    for package in transport.of_kind("MST6") if transport else ():
        if isotherm(package) != "LINEAR":
            return f"{isotherm(package).title()} sorption is not linear"
        if "ZERO_ORDER_DECAY" in package.options:
            return "zero-order decay is not linear"
    return None


def mixing_rows(transport: ModelFiles | None) -> list[list[str]]:
    """List SSM's rows, each of which gives the concentration of one boundary of the flow."""
    return [
        row
        for package in (transport.of_kind("SSM6") if transport else ())
        for block in ("SOURCES", "FILEINPUT")
        for row in package.rows(block)
    ]


def has_mixed_boundary(transport: ModelFiles | None) -> bool:
    words = {word.upper() for row in mixing_rows(transport) for word in (*row[1:2], *row[4:5])}
    return bool(words & {"AUXMIXED", "MIXED"})


def has_own_solute(flow: ModelFiles, transport: ModelFiles, shape: Shape) -> bool:
    """Tell whether there is solute without the study's sources. Values that are all 0 add none."""
    if transport.of_kind("CNC6", "IST6", "LKT6", "SFT6", "MWT6", "UZT6", "MVT6"):
        return True
    if any(values.any() for values in grid_data(transport.only("IC6"), shape).values()):
        return True
    if any(_holds_values(package, shape, 0) for package in transport.of_kind("SRC6")):
        return True
    for package in transport.of_kind("SSM6"):
        with package.reading():
            return any(_brings_solute(row, flow, package, shape) for row in mixing_rows(transport))
    return False


def _brings_solute(row: list[str], flow: ModelFiles, mixing: Package, shape: Shape) -> bool:
    if row[1].upper() == "SPC6":
        file = InputFile(locate(mixing.folder, row[3]), mixing.folder)
        if stresses.has_arrays(file):
            return _holds_arrays(file, shape, "CONCENTRATION")
        return any(number_or_word(setting[2]) for setting in file.rows("PERIOD"))
    name = row[2].upper()
    for package in flow.of_kind(*stresses.VALUES):
        names = stresses.auxiliary_names(package)
        if package.name == row[0].upper() and name in names:
            if stresses.has_arrays(package):
                return _holds_arrays(package, shape, name)
            return _holds_values(package, shape, names.index(name) - len(names))
    return True


def _holds_values(package: Package, shape: Shape, column: int) -> bool:
    with package.reading():
        lists = (stresses.entries(package, b, shape) for b in stresses.distinct_periods(package))
        return any(entry.values[column] for entries in lists for entry in entries)


def _holds_arrays(file: InputFile, shape: Shape, name: str) -> bool:
    with file.reading():
        periods = (stresses.period_arrays(file, b, shape) for b in stresses.distinct_periods(file))
        return any(
            not np.isin(arrays.get(name, 0), (0, stresses.NO_DATA)).all() for arrays in periods
        )
