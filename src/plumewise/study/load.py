"""From a study file to a checked study. Every fault is found here, before any long work."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from plumewise.errors import StudyError
from plumewise.study.aquifer import read_aquifer, read_zones
from plumewise.study.choices import choose_emulator, choose_engine
from plumewise.study.conductivity import (
    Measurements,
    measurement_table,
    read_field,
    read_known,
    read_measurements,
)
from plumewise.study.consistency import check_sections, check_study
from plumewise.study.document import Document
from plumewise.study.samples import (
    head_table,
    planned_sampling,
    read_heads,
    read_samples,
    sample_table,
)
from plumewise.study.scenarios import read_scenarios
from plumewise.study.schema.aquifer import FieldSection
from plumewise.study.schema.study import StudyFile
from plumewise.study.sources import read_sources
from plumewise.study.study import Study
from plumewise.study.units import read_units


def load_study(path: str | Path) -> Study:
    """Read a study file and its tables. A `StudyError` names the file, the place and the mend."""
    document = Document(Path(path))
    try:
        return build_study(document.parse(), document.path)
    except StudyError as error:
        place = document.place(error.key)
        named = not error.key and place in str(error)
        raise StudyError(str(error) if named else f"{place}: {error}") from None


def build_study(file: StudyFile, path: Path) -> Study:
    check_sections(file)
    folder, units = path.parent, read_units(file.units)
    with _at("aquifer", "zones"):
        grid, zones = read_zones(file.aquifer, folder)
    aquifer = read_aquifer(file.aquifer, grid, zones)
    k = field = measurements = sampling = results = heads = None
    conductivity, tables = file.aquifer.conductivity, []
    with _at("aquifer", "conductivity"):
        if isinstance(conductivity, FieldSection):
            field = read_field(conductivity)
            if conductivity.measurements:
                tables.append(measurement_table(conductivity.measurements, folder))
                measurements = read_measurements(tables[-1], conductivity.measurements, grid, units)
            elif not file.synthetic:
                measurements = Measurements(np.empty((0, 2)), np.empty(0))
        else:
            k = read_known(conductivity, folder, grid, zones)
    sources = read_sources(file.sources, aquifer)
    if file.observations and (section := file.observations.heads):
        with _at("observations", "heads"):
            tables.append(head_table(section, folder))
            heads = read_heads(tables[-1], section, aquifer, units)
    if file.observations and file.observations.table:
        with _at("observations", "table"):
            tables.append(sample_table(file.observations, folder))
            sampling, results = read_samples(tables[-1], file.observations, aquifer, units)
    elif file.synthetic and file.synthetic.wells:
        sampling = planned_sampling(file.synthetic, aquifer)
    scenarios = read_scenarios(file, aquifer, sources, field)
    engine = choose_engine(file, folder)
    emulator = choose_emulator(file, engine, sources) if sampling and not field else "table"
    study = Study(
        path,
        file,
        units,
        engine,
        emulator,
        aquifer,
        k,
        field,
        measurements,
        sources,
        sampling,
        results,
        heads,
        scenarios,
        tuple(table.description() for table in tables),
    )
    check_study(study)
    return study


@contextmanager
def _at(*key: str) -> Iterator[None]:
    """Give a table's fault the key of the study that names the table."""
    try:
        yield
    except StudyError as error:
        raise StudyError(str(error), *(error.key or key)) from None
