"""From a study file to a checked study. Every fault is found here, before any long work."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from plumewise.errors import StudyError, at
from plumewise.files import gis
from plumewise.parameters.priors import Prior
from plumewise.parameters.space import Parameter
from plumewise.site.aquifer import Aquifer
from plumewise.site.conductivity import Measurements, RandomField, pattern_parameters
from plumewise.site.medium import varied, varied_k, with_effects_at
from plumewise.site.misfit import misfit_parameters
from plumewise.site.modflow.timing import covering_times
from plumewise.site.samples import Heads, LabResults, Sampling
from plumewise.site.space import SiteSpace
from plumewise.site.units import Units
from plumewise.study.reading.aquifer import read_aquifer, transport_parameters, trend_parameters
from plumewise.study.reading.boundaries import check_every_part_is_held
from plumewise.study.reading.cells import read_cells
from plumewise.study.reading.conductivity import (
    holds_transmissivity,
    read_field,
    read_known,
    read_measurements,
)
from plumewise.study.reading.consistency import check_sections, check_sizes
from plumewise.study.reading.document import Document
from plumewise.study.reading.engine import read_engine
from plumewise.study.reading.levels import check_heads, read_heads
from plumewise.study.reading.measured import Measured, read_measured
from plumewise.study.reading.own_model import read_own_model
from plumewise.study.reading.plausibility import check_study
from plumewise.study.reading.receptors import read_receptors
from plumewise.study.reading.samples import planned_sampling, read_samples
from plumewise.study.reading.scenarios import read_scenarios
from plumewise.study.reading.sources import read_sources
from plumewise.study.reading.units import read_units
from plumewise.study.schema.conductivity import FieldSection
from plumewise.study.schema.study import StudyFile
from plumewise.study.study import Study

# Where the levels also enter the likelihood, the trend's prior must not count them again.
TREND_WIDENING = 3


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
    aquifer, stresses, heads = _aquifer(file, folder, measured, units)
    if file.crs:
        with at("crs"):
            gis.check_scale(aquifer.grid)
    with at("aquifer", "conductivity"):
        k, medium, field, measurements = _conductivity(file, folder, measured, aquifer, units)
    sampling, results = _samples(file, measured, aquifer, units)
    last_time = max(sampling.time if sampling else file.forecast.times if file.forecast else [0])
    sources, aquifer = read_sources(file.sources, aquifer, folder, units, float(last_time))
    medium |= transport_parameters(file.aquifer) | stresses
    space = _space(file, sources | with_effects_at(aquifer, sources, medium), results)
    if file.synthetic:
        aquifer = varied(aquifer, file.synthetic.truth)
        k = k if k is None else varied_k(aquifer, k, file.synthetic.truth)
    study = Study(
        path=path,
        file=file,
        units=units,
        engine=read_engine(file, folder),
        aquifer=aquifer,
        k=k,
        field=field,
        measurements=measurements,
        space=space,
        sampling=sampling,
        results=results,
        heads=heads,
        scenarios=read_scenarios(file, aquifer, space, field),
        receptors=read_receptors(file, aquifer, space, folder),
        tables_read=measured.descriptions(),
        analyte=measured.analyte(),
    )
    check_study(study)
    if aquifer.model:
        last = max([*study.forecast_times, *(sampling.time if sampling else [])])
        model = covering_times(aquifer.model, study.first_release, float(last), units)
        study = replace(study, aquifer=replace(aquifer, flow=model))
    study.plan  # noqa: B018  Making it refuses what no route can do.
    return study


def _space(file: StudyFile, given: dict[str, Parameter], results: LabResults | None) -> SiteSpace:
    """Join the sources with what is uncertain of the medium, of a field and of the error."""
    kept = {
        name: each for name, each in given.items() if each.source or isinstance(each.value, Prior)
    }
    if file.has_field_patterns:
        kept |= pattern_parameters()
    if results and results.error_inferred:
        kept |= misfit_parameters(results, SiteSpace(kept), bends=not file.has_field)
    return SiteSpace(dict(kept))


def _aquifer(
    file: StudyFile, folder: Path, measured: Measured, units: Units
) -> tuple[Aquifer, dict[str, Parameter], Heads | None]:
    if file.aquifer.modflow6:
        aquifer = read_own_model(file, folder, units)
        check_sizes(file, aquifer.cells.size, aquifer.grid)
        return aquifer, {}, None
    grid, zones = read_cells(file.aquifer, folder, file.crs, measured.places())
    check_sizes(file, grid.size, grid)
    heads, section = None, file.heads
    if measured.heads and section:
        with at("observations", "heads"):
            heads = read_heads(measured.heads, section.error, units, bool(file.aquifer.pumping))
    aquifer, stresses = read_aquifer(file.aquifer, folder, grid, zones, heads)
    stresses |= trend_parameters(aquifer.hydraulics.trend, TREND_WIDENING if file.fits_heads else 1)
    if file.sources:
        check_every_part_is_held(aquifer)
    if measured.heads and heads and (file.has_field or file.fits_heads):
        with at("observations", "heads"):
            check_heads(measured.heads, heads, aquifer)
    return aquifer, stresses, heads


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
