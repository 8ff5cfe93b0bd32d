"""Sections that a study file lacks, and sizes that are past the limits."""

import numpy as np

from plumewise import limits
from plumewise.errors import StudyError
from plumewise.site.grid import Grid
from plumewise.study.capabilities import check_capabilities
from plumewise.study.schema.study import DrillingSection, StudyFile


def check_sections(file: StudyFile) -> None:
    """Refuse what can be refused before any table is read."""
    if not file.sources:
        _check_fields_alone(file)
        return
    check_capabilities(file)
    for key in ("top", "porosity", "dispersivity") if not file.aquifer.modflow6 else ():
        if getattr(file.aquifer, key) is None:
            raise StudyError("this is missing: add it", "aquifer", key)
    if sum(bool(source.probability) for source in file.sources) > limits.SUSPECTS:
        message = (
            f"the limit is {limits.SUSPECTS} suspects: join neighbours into one with an `area`"
        )
        raise StudyError(message, "sources")
    if file.forecast and (file.forecast.today or -np.inf) > max(file.forecast.times):
        message = "this lies after the forecast's end: add a later time to forecast.times"
        raise StudyError(message, "forecast", "today")
    if file.drilling:
        _check_drilling(file, file.drilling)
    if not (file.has_samples or file.forecast):
        raise StudyError("there is nothing to compute: add `forecast` or `observations`")


def _check_fields_alone(file: StudyFile) -> None:
    if file.aquifer.modflow6:
        raise StudyError("add a source", "sources")
    asked = sorted({"forecast", "observations", "drilling", "cross_check"} & file.model_fields_set)
    if asked or not file.has_field or file.has_samples:
        why = f"`{asked[0]}` needs one" if asked else "only a random field of K can do without"
        raise StudyError(f"add a source: {why}", "sources")


def check_sizes(file: StudyFile, cells: int, grid: Grid) -> None:
    synthetic = file.synthetic
    if (
        file.is_joint
        and cells * ((file.aquifer.grid and file.aquifer.grid.refine) or 1) ** 2
        > limits.JOINT_CELLS
    ):
        message = f"the limit is {limits.JOINT_CELLS:,} cells in joint inference: use larger ones"
        raise StudyError(message, "aquifer", "grid")
    if file.forecast and cells * len(file.forecast.times) > limits.FORECAST_VALUES:
        raise StudyError(
            f"cells x times is past the limit of {limits.FORECAST_VALUES:,}: ask for fewer times",
            *("forecast", "times"),
        )
    if synthetic and file.has_field:
        columns, rows = synthetic.conductivity_lattice
        if columns > grid.nx or rows > grid.ny or columns * rows > limits.MEASUREMENTS:
            raise StudyError(
                f"the lattice must fit the grid and have at most {limits.MEASUREMENTS:,} points",
                *("synthetic", "conductivity_lattice"),
            )


def _check_drilling(file: StudyFile, drilling: DrillingSection) -> None:
    if not (file.has_samples and file.forecast):
        raise StudyError("this needs samples and a forecast", "drilling")
    if drilling.time is not None and drilling.time not in file.forecast.times:
        raise StudyError("add this time to forecast.times", "drilling", "time")
    receptor = file.forecast.receptors.get(str(drilling.receptor))
    if drilling.receptor and not (receptor and (receptor.threshold or file.forecast.threshold)):
        message = f"this needs a forecast.threshold, and one of {list(file.forecast.receptors)}"
        raise StudyError(message, "drilling", "receptor")
