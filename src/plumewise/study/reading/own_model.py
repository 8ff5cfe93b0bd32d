"""`aquifer.modflow6`: the user's model, read and checked against the study."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from plumewise.errors import ModelInputError, StudyError, at
from plumewise.files import dates
from plumewise.files.conversion import factor
from plumewise.site.aquifer import Aquifer
from plumewise.site.cells import Cells
from plumewise.site.medium import varied
from plumewise.site.modflow import files, packages, solute, stresses
from plumewise.site.modflow.arrays import Shape, grid_data
from plumewise.site.modflow.model import OwnModel
from plumewise.site.modflow.plan import ModelPlan
from plumewise.site.modflow.syntax import InputFile, number_or_word
from plumewise.site.modflow.timing import read_periods
from plumewise.site.modflow.wells import named_wells
from plumewise.site.units import Units
from plumewise.study.reading.aquifer import transport_parameters
from plumewise.study.reading.model_grid import read_model_cells, read_shape
from plumewise.study.reading.values import middles
from plumewise.study.schema.study import StudyFile

LENGTHS = {"FEET": "ft", "METERS": "m", "CENTIMETERS": "cm"}
TIMES = {"SECONDS": "s", "MINUTES": "min", "HOURS": "h", "DAYS": "d", "YEARS": "yr"}
TRANSPORT_KEYS = {"porosity", "dispersivity", "retardation", "decay"}


def read_own_model(file: StudyFile, folder: Path, units: Units) -> Aquifer:
    folder = folder / str(file.aquifer.modflow6)
    with at("aquifer", "modflow6"):
        try:
            model = _read(file, folder, units)
        except ModelInputError as error:
            error.folder = folder
            raise
    aquifer = Aquifer(model.cells, model, refine=1)
    return varied(aquifer, middles(transport_parameters(file.aquifer)))


def _read(file: StudyFile, folder: Path, units: Units) -> OwnModel:
    models = files.read_folder(folder)
    flow, transport = packages.choose_models(models, file.aquifer.transport_model)
    digest = files.digest([model for model in (flow, transport) if model])
    notes = packages.remarks(models, flow, transport)
    _check_transport_keys(file, transport)
    length, time, assumptions = _units(file, flow, units, notes)
    shape = read_shape(grid := flow.only(*packages.GRIDS))
    k, convertible = _conductivity(flow, shape, perturbed=bool(file.aquifer.conductivity))
    cells = read_model_cells(grid, convertible, length, file.crs)

    has_sources = bool(transport and solute.has_own_solute(flow, transport, shape))
    if has_sources:
        notes.append(
            f"its own solute stays in every run, and is taken to be in {units.concentration}"
        )
    evaporating = packages.evaporating(flow, transport)
    if evaporating:
        takes = file.aquifer.evapotranspiration_takes_solute
        notes.append(f"evapotranspiration {'takes solute' if takes else 'leaves solute behind'}")
        evaporating = [] if takes else evaporating

    timing = (transport or flow).timing
    periods, flow_periods = (read_periods(each) * (time, 1, 1) for each in (timing, flow.timing))
    in_balance = stresses.steady_periods(flow) if _stores_water(flow, shape) else [True]
    # Flow that starts in balance stays so while its stresses do, unless other water has a say.
    settled = in_balance[0] and not flow.of_kind(*packages.WATER_BODIES, *packages.DENSITY)
    steady = (settled or all(in_balance)) and not stresses.stresses_change(flow, len(flow_periods))
    if ("ATS6" in timing.options and transport) or ("ATS6" in flow.timing.options and not steady):
        raise StudyError("the model has adaptive time steps (ATS6), which Plumewise cannot handle")
    if packages.is_coupled(flow, transport) and not periods[:, 0].all():
        raise StudyError(
            f"{timing.path} has a stress period of length 0, which MODFLOW cannot run where flow "
            "and transport are solved together: give it a short length"
        )
    model = OwnModel(
        folder=folder.absolute(),
        digest=digest,
        flow_name=flow.name,
        transport_name=transport.name if transport else None,
        medium=solute.read_medium(transport, shape, length, time) if transport else None,
        cells=cells,
        k=np.where(cells.active.ravel(), k * length / time, 1.0),
        length=length,
        time=time,
        span=(0.0, 0.0),
        start=_start(file, timing, units, needed=has_sources or not steady),
        periods=periods,
        flow_periods=flow_periods,
        steady=steady,
        may_start_earlier=in_balance[0] and not (transport or stresses.has_time_series(flow)),
        coupled=packages.is_coupled(flow, transport),
        has_sources=has_sources,
        linear=not solute.nonlinearity(transport),
        evaporating=tuple(evaporating),
        obstacle=packages.obstacle_to_backward_runs(flow, transport),
        boundaries=stresses.boundary_cells(flow, shape),
        wells=named_wells(flow, shape),
        notes=(),
        assumptions=(),
    )
    if model.medium and not (steady or model.proportional) and _drains(flow, cells, model.medium):
        assumptions += (
            "its porosity differs from its specific yield, so its own transport gains solute "
            "where the water table rises, and loses some where it falls",
        )
    return replace(model, notes=(*notes, *assumptions), assumptions=assumptions)


def _conductivity(
    flow: files.ModelFiles, shape: Shape, perturbed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Read K as it is in the first period, and which cells have a water table."""
    package = flow.only("NPF6")
    arrays = grid_data(package, shape)
    with package.reading():
        k = arrays["K"]
        kind = arrays.get("ICELLTYPE", 0 * k)
    for changes in package.linked("TVK6"):
        if perturbed and "TS6" in changes.options:
            raise StudyError(
                f"a random field cannot scale the time series in {changes.path} (TVK6): give their "
                "values period by period, or remove `conductivity`"
            )
        with changes.reading():
            first = [block for block in changes.named("PERIOD") if block.period == 1]
            for row in (row for block in first for row in block.rows()):
                setting, value = map(number_or_word, row[len(shape) :][:2])
                if setting == "K" and isinstance(value, float):
                    k.reshape(shape)[tuple(int(word) - 1 for word in row[: len(shape)])] = value
    return k, kind > 0 if "THICKSTRT" in package.options else kind != 0


def _storage(flow: files.ModelFiles, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """Read the specific storage, and the specific yield where it applies."""
    arrays = grid_data(flow.only("STO6"), shape) if flow.of_kind("STO6") else {}
    none = np.zeros(shape).ravel()
    return arrays.get("SS", none), arrays.get("SY", none) * (arrays.get("ICONVERT", none) != 0)


def _stores_water(flow: files.ModelFiles, shape: Shape) -> bool:
    """Tell whether a transient period can differ from a steady one."""
    elsewhere = flow.of_kind(*packages.WATER_BODIES) or any(p.linked("TVS6") for p in flow.packages)
    return bool(elsewhere or np.any(_storage(flow, shape)))


def _drains(flow: files.ModelFiles, cells: Cells[ModelPlan], medium: solute.Medium) -> bool:
    """Tell whether a moving water table would fill or empty other pores than transport uses."""
    differs = ~np.isclose(_storage(flow, cells.shape)[1], medium.porosity, rtol=0.01)
    return bool((differs & (cells.convertible & cells.active).ravel()).any())


def _check_transport_keys(file: StudyFile, transport: files.ModelFiles | None) -> None:
    for key in sorted(TRANSPORT_KEYS & file.aquifer.model_fields_set) if transport else ():
        raise StudyError(
            "the model's own transport is used, and sets this: remove it", "aquifer", key
        )
    for key in ("porosity", "dispersivity") if not transport else ():
        if getattr(file.aquifer, key) is None:
            raise StudyError(
                "the model has flow only, so transport needs this: add it", "aquifer", key
            )


def _units(
    file: StudyFile, flow: files.ModelFiles, units: Units, notes: list[str]
) -> tuple[float, float, tuple[str, ...]]:
    """The model's units of length and time, in the study's, and what is assumed of them."""
    length = LENGTHS.get(flow.only(*packages.GRIDS).option("LENGTH_UNITS"))
    time = TIMES.get(flow.timing.option("TIME_UNITS"))
    if length not in (None, "m") and "length" not in file.units.model_fields_set:
        raise StudyError(
            f"the model is in {length}: say what the study and its tables are in, as in "
            f"`units: {{length: {length}}}`"
        )
    assumptions = []
    for name, found, own in (("length", length, units.length), ("time", time, units.time)):
        assumptions += [f"it names no unit of {name}, so {own} is assumed"] * (found is None)
        notes += [f"{name} is converted from {found}"] * bool(found and factor(found, own) != 1)
    return (
        factor(length or units.length, units.length),
        factor(time or units.time, units.time),
        tuple(assumptions),
    )


def _start(file: StudyFile, timing: InputFile, units: Units, needed: bool) -> float:
    if file.aquifer.start is not None or not (units.time_zero and needed):
        return file.aquifer.start or 0.0
    written = timing.option("START_DATE_TIME")
    if (moment := dates.parse_date(written)) is None or dates.YEAR_LAST.match(written):
        raise StudyError(
            "the model has no START_DATE_TIME such as 2020-01-25: give its first date here",
            "aquifer",
            "start",
        )
    return dates.days_since(file.units.time_zero or dates.SPREADSHEET_ZERO, moment) / units.days
