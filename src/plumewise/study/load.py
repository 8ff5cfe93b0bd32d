"""From a study file to a checked study. Every fault is found here, before any long work."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from plumewise.errors import StudyError, at
from plumewise.files import gis
from plumewise.parameters.priors import STANDARD_NORMAL, Prior
from plumewise.site.aquifer import Aquifer
from plumewise.site.conductivity import Measurements, RandomField
from plumewise.site.modflow.model import FIELD_SCORES
from plumewise.site.modflow.timing import covering_times
from plumewise.site.samples import Heads, LabResults, Sampling
from plumewise.site.units import Units
from plumewise.study.budget import within_budget
from plumewise.study.reading.aquifer import read_aquifer, transport_values, trend_priors
from plumewise.study.reading.boundaries import check_every_part_is_held
from plumewise.study.reading.cells import read_cells
from plumewise.study.reading.choices import choose_emulator, choose_engine, needs_table
from plumewise.study.reading.conductivity import (
    holds_transmissivity,
    read_field,
    read_known,
    read_measurements,
)
from plumewise.study.reading.consistency import check_sections, check_sizes
from plumewise.study.reading.document import Document
from plumewise.study.reading.levels import check_heads, read_heads
from plumewise.study.reading.measured import Measured, read_measured
from plumewise.study.reading.own_model import read_own_model
from plumewise.study.reading.plausibility import check_study
from plumewise.study.reading.receptors import read_receptors
from plumewise.study.reading.samples import error_priors, planned_sampling, read_samples
from plumewise.study.reading.scenarios import read_scenarios
from plumewise.study.reading.sources import read_sources
from plumewise.study.reading.units import read_units
from plumewise.study.schema.conductivity import FieldSection
from plumewise.study.schema.study import StudyFile
from plumewise.study.study import Study

# Where the levels also inform a random field, the trend's prior must not count them again.
JOINT_TREND_WIDENING = 3


def load_study(path: str | Path) -> Study:
    """Read a study file and its tables. A `StudyError` names the file, the place and the mend."""
    document = Document(Path(path))
    try:
        return build_study(document.parse(), document.path)
    except StudyError as error:
        place = document.place(error.key)
        named = not error.key and place in str(error)
        error.args = (str(error) if named else f"{place}: {error}",)
        raise error from None


def build_study(file: StudyFile, path: Path) -> Study:
    check_sections(file)
    folder, units = path.parent, read_units(file.units)
    if file.crs:
        with at("crs"):
            gis.check_crs(file.crs, units.length)
    measured = read_measured(file, folder)
    if (
        measured.k
        and holds_transmissivity(measured.k.table)
        and not file.sources
        and file.aquifer.top is None
    ):
        units = replace(units, symbol="T")
    aquifer, heads = _aquifer(file, folder, measured, units)
    if file.crs:
        with at("crs"):
            gis.check_scale(aquifer.grid)
    with at("aquifer", "conductivity"):
        k, values, field, measurements = _conductivity(file, folder, measured, aquifer, units)
    sampling, results = _samples(file, measured, aquifer, units)
    values |= transport_values(file.aquifer, aquifer.grid)
    if not (needs_table(file) and sampling):
        values |= trend_priors(aquifer.trend, JOINT_TREND_WIDENING if field and sampling else 1)
    companions = {name: value for name, value in values.items() if isinstance(value, Prior)}
    if aquifer.model and field and sampling:
        companions |= dict.fromkeys(FIELD_SCORES, STANDARD_NORMAL)
    sources, aquifer = read_sources(
        file.sources, aquifer, folder, companions | error_priors(results), bool(units.time_zero)
    )
    if file.synthetic:
        aquifer = aquifer.with_values(file.synthetic.truth)
        k = k if k is None else aquifer.k_with_values(k, file.synthetic.truth)
    engine = choose_engine(file, folder)
    study = Study(
        path=path,
        file=file,
        units=units,
        engine=engine,
        emulator=choose_emulator(file, engine, sources, aquifer, sampling)
        if sampling and k is not None
        else "table",
        aquifer=aquifer,
        k=k,
        field=field,
        measurements=measurements,
        sources=sources,
        sampling=sampling,
        results=results,
        heads=heads,
        scenarios=read_scenarios(file, aquifer, sources, field),
        receptors=read_receptors(file, aquifer, sources, folder),
        tables_read=measured.descriptions(),
        analyte=measured.analyte(),
    )
    check_study(study)
    if aquifer.model:
        last = max([*study.forecast_times, *(sampling.time if sampling else [])])
        model = covering_times(aquifer.model, study.first_release, float(last), units)
        return within_budget(replace(study, aquifer=replace(aquifer, model=model)))
    return study


def _aquifer(
    file: StudyFile, folder: Path, measured: Measured, units: Units
) -> tuple[Aquifer, Heads | None]:
    if file.aquifer.modflow6:
        aquifer = read_own_model(file, folder, units)
        check_sizes(file, aquifer.cells)
        return aquifer, None
    grid, zones = read_cells(file.aquifer, folder, file.crs, measured.places())
    check_sizes(file, grid)
    heads, section = None, file.observations and file.observations.heads
    if measured.heads and section:
        with at("observations", "heads"):
            heads = read_heads(measured.heads, section.error, units, bool(file.aquifer.pumping))
    aquifer = read_aquifer(file.aquifer, folder, grid, zones, heads)
    if file.sources:
        check_every_part_is_held(aquifer)
    if measured.heads and heads and isinstance(file.aquifer.conductivity, FieldSection):
        with at("observations", "heads"):
            check_heads(measured.heads, heads, aquifer)
    return aquifer, heads


def _conductivity(
    file: StudyFile, folder: Path, measured: Measured, aquifer: Aquifer, units: Units
) -> tuple[np.ndarray | None, dict, RandomField | None, Measurements | None]:
    section = file.aquifer.conductivity
    k = aquifer.model.k if aquifer.model else None
    if section is None:
        return k, {}, None, None
    if not isinstance(section, FieldSection):
        return *read_known(section, folder, aquifer), None, None
    data = (
        None
        if file.synthetic
        else Measurements(np.empty((0, 3 if aquifer.model else 2)), np.empty(0))
    )
    if measured.k:
        data = read_measurements(measured.k, section, aquifer, units)
    return k, {}, read_field(section, aquifer, data), data


def _samples(
    file: StudyFile, measured: Measured, aquifer: Aquifer, units: Units
) -> tuple[Sampling | None, LabResults | None]:
    if measured.samples and file.observations:
        with at("observations", "table"):
            return read_samples(measured.samples, file.observations.error, aquifer, units)
    if file.synthetic and file.synthetic.wells:
        return planned_sampling(file.synthetic, aquifer), None
    return None, None
