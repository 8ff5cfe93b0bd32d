"""All of a study's tables, read and placed. They come first, as the grid may be fitted to them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plumewise.errors import at
from plumewise.files.wells import Placed, Surveyor
from plumewise.study.reading.conductivity import measurement_table
from plumewise.study.reading.levels import head_table
from plumewise.study.reading.samples import sample_table
from plumewise.study.schema.conductivity import FieldSection
from plumewise.study.schema.study import StudyFile


@dataclass
class Measured:
    wells: Placed | None = None
    k: Placed | None = None
    heads: Placed | None = None
    samples: Placed | None = None

    def places(self) -> np.ndarray:
        used = filter(None, [self.k, self.heads, self.samples])
        return np.vstack([np.empty((0, 2)), *(each.places for each in used)])

    def analyte(self) -> str:
        return self.samples.table.analyte if self.samples else ""

    def descriptions(self) -> tuple[str, ...]:
        return tuple(each.table.description() for each in vars(self).values() if each)


def read_measured(file: StudyFile, folder: Path) -> Measured:
    measured, aquifer = Measured(), file.aquifer
    surveyor = Surveyor(
        file.units.length, file.crs, bool(aquifer.modflow6), aquifer.top, aquifer.bottom
    )
    conductivity, observations = aquifer.conductivity, file.observations
    if file.wells:
        with at("wells"):
            measured.wells = surveyor.read_wells(folder, file.wells)
    if isinstance(conductivity, FieldSection) and conductivity.measurements:
        with at("aquifer", "conductivity"):
            measured.k = surveyor.place(measurement_table(conductivity.measurements, folder))
    if observations and observations.heads:
        with at("observations", "heads"):
            measured.heads = surveyor.place(head_table(observations.heads, observations, folder))
    if observations and observations.table:
        with at("observations", "table"):
            measured.samples = surveyor.place(sample_table(observations, folder))
    with at("wells"):
        surveyor.check_wells_in_use()
    return measured
