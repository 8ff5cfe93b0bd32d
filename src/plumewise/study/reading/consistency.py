"""Sections of a study file that do not go together."""

from plumewise import limits
from plumewise.errors import StudyError
from plumewise.site.grid import Grid
from plumewise.site.modflow.cells import ModelCells
from plumewise.study.schema.conductivity import FieldSection
from plumewise.study.schema.study import DrillingSection, StudyFile

WHEN_JOINT = "when the conductivity field is inferred from observations"


def check_sections(file: StudyFile) -> None:
    """What can be refused before any table is read."""
    conductivity, synthetic = file.aquifer.conductivity, file.synthetic
    heads = file.observations and file.observations.heads
    sampled = (file.observations and file.observations.table) or (synthetic and synthetic.wells)
    field = conductivity if isinstance(conductivity, FieldSection) else None
    if file.aquifer.modflow6:
        _check_own_model(file)
    elif not file.sources:
        _check_fields_alone(file, field)
        return
    for key in ("top", "porosity", "dispersivity") if not file.aquifer.modflow6 else ():
        if getattr(file.aquifer, key) is None:
            raise StudyError("this is missing: add it", "aquifer", key)
    if file.joint:
        _check_joint(file, bool(sampled))
    elif heads and not file.aquifer.has_trend:
        raise StudyError(
            "the heads have nothing to inform: make K a random field, give a boundary "
            "`head: trend`, or remove them",
            *("observations", "heads"),
        )
    if synthetic and any(source.history or source.probability for source in file.sources):
        raise StudyError("a synthetic study takes no history or probability", "synthetic")
    if file.drilling:
        _check_drilling(file, file.drilling, bool(sampled))
    if not sampled and not file.forecast:
        raise StudyError("there is nothing to compute: add `forecast` or `observations`")
    if synthetic and (file.observations or (field and field.measurements)):
        raise StudyError(
            "a synthetic study makes its own data: remove it or the tables", "synthetic"
        )
    for key in {"emulator", "sensitivity"} & file.model_fields_set if not sampled else ():
        raise StudyError("this applies to source identification: add samples, or remove it", key)
    if file.cross_check and field and not synthetic:
        raise StudyError("this needs one reference field: known K, or `synthetic`", "cross_check")


def _check_own_model(file: StudyFile) -> None:
    refused = {
        ("engine",): file.engine.name not in (None, "mf6"),
        ("cross_check",): file.cross_check,
        ("drilling",): file.drilling,
        ("sensitivity",): file.sensitivity and file.aquifer.conductivity,
        ("synthetic",): file.synthetic,
        ("emulator", "compare"): file.emulator.compare,
        ("observations", "heads"): file.observations and file.observations.heads,
    }
    for key in (key for key, given in refused.items() if given):
        raise StudyError("this cannot be used with your own model: remove it", *key)
    if not isinstance(file.aquifer.conductivity, FieldSection | None):
        message = "the model has its own K: remove this, or give a random field of departures"
        raise StudyError(message, "aquifer", "conductivity")
    if not file.sources:
        raise StudyError("add a source", "sources")
    for index in (n for n, source in enumerate(file.sources) if source.mass_rate is None):
        message = "in your own model a source needs a mass_rate: put any water in the model itself"
        raise StudyError(message, "sources", index)


def _check_fields_alone(file: StudyFile, field: FieldSection | None) -> None:
    asked = sorted({"forecast", "observations", "drilling", "cross_check"} & file.model_fields_set)
    if asked or not field or (file.synthetic and file.synthetic.wells):
        why = f"`{asked[0]}` needs one" if asked else "only a random field of K can do without"
        raise StudyError(f"add a source: {why}", "sources")


def check_sizes(file: StudyFile, grid: Grid | ModelCells) -> None:
    synthetic, field = file.synthetic, isinstance(file.aquifer.conductivity, FieldSection)
    if (
        file.joint
        and grid.size * ((file.aquifer.grid and file.aquifer.grid.refine) or 1) ** 2
        > limits.JOINT_CELLS
    ):
        message = f"the limit is {limits.JOINT_CELLS:,} cells {WHEN_JOINT}: use larger ones"
        raise StudyError(message, "aquifer", "grid")
    if file.forecast and grid.size * len(file.forecast.times) > limits.FORECAST_VALUES:
        raise StudyError(
            f"cells x times is past the limit of {limits.FORECAST_VALUES:,}: ask for fewer times",
            *("forecast", "times"),
        )
    if synthetic and field and isinstance(grid, Grid):
        columns, rows = synthetic.conductivity_lattice
        if columns > grid.nx or rows > grid.ny or columns * rows > limits.MEASUREMENTS:
            raise StudyError(
                f"the lattice must fit the grid and have at most {limits.MEASUREMENTS:,} points",
                *("synthetic", "conductivity_lattice"),
            )


def _check_joint(file: StudyFile, sampled: bool) -> None:
    why = WHEN_JOINT
    if file.engine.name not in (None, "builtin") or file.aquifer.periods:
        raise StudyError(f"only the built-in engine and steady flow can be used {why}", "engine")
    for key in sorted({"emulator", "sensitivity"} & file.model_fields_set):
        raise StudyError(f"this does not apply {why}: remove it", key)
    for key in sorted({"name", "steps", "kept"} & file.sampler.model_fields_set):
        raise StudyError(f"this does not apply {why}: remove it", "sampler", key)
    if sampled and any(source.history or source.probability for source in file.sources):
        raise StudyError(f"a history or a probability cannot yet be used {why}", "sources")
    if sampled and any(source.held for source in file.sources):
        raise StudyError(f"a source needs a mass_rate or a water_rate {why}", "sources")


def _check_drilling(file: StudyFile, drilling: DrillingSection, sampled: bool) -> None:
    if not (sampled and file.forecast):
        raise StudyError("this needs samples and a forecast", "drilling")
    if drilling.time is not None and drilling.time not in file.forecast.times:
        raise StudyError("add this time to forecast.times", "drilling", "time")
    receptor = file.forecast.receptors.get(str(drilling.receptor))
    if drilling.receptor and not (receptor and (receptor.threshold or file.forecast.threshold)):
        message = f"this needs a forecast.threshold, and one of {list(file.forecast.receptors)}"
        raise StudyError(message, "drilling", "receptor")
