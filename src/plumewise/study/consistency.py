"""Checks that span several sections of a study."""

import numpy as np

from plumewise.errors import StudyError
from plumewise.study import limits
from plumewise.study.priors import span
from plumewise.study.releases import START
from plumewise.study.schema.aquifer import FieldSection
from plumewise.study.schema.study import DrillingSection, StudyFile
from plumewise.study.study import Study
from plumewise.study.units import factor

HIGHEST_K = 2e4  # m/d, as an average: above clean gravel
FAR_IN_LN_K = np.log(100)


def check_sections(file: StudyFile) -> None:
    """What can be refused before any table is read."""
    conductivity, synthetic = file.aquifer.conductivity, file.synthetic
    heads = file.observations and file.observations.heads
    sampled = (file.observations and file.observations.table) or (synthetic and synthetic.wells)
    field = conductivity if isinstance(conductivity, FieldSection) else None
    if field and (sampled or heads):
        _check_joint(file, bool(sampled))
    elif heads:
        message = (
            "K is known, so heads have nothing to inform: remove them, or make K a random field"
        )
        raise StudyError(message, "observations", "heads")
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
    grid = file.aquifer.grid
    if file.forecast and grid.nx * grid.ny * len(file.forecast.times) > limits.FORECAST_VALUES:
        raise StudyError(
            f"cells x times is past the limit of {limits.FORECAST_VALUES:,}: ask for fewer times",
            *("forecast", "times"),
        )
    if synthetic and field:
        columns, rows = synthetic.conductivity_lattice
        if columns > grid.nx or rows > grid.ny or columns * rows > limits.MEASUREMENTS:
            raise StudyError(
                f"the lattice must fit the grid and have at most {limits.MEASUREMENTS:,} points",
                *("synthetic", "conductivity_lattice"),
            )


def _check_joint(file: StudyFile, sampled: bool) -> None:
    grid, why = file.aquifer.grid, "when the conductivity field is inferred from observations"
    if file.engine.name not in (None, "builtin") or file.aquifer.periods:
        raise StudyError(f"only the built-in engine and steady flow can be used {why}", "engine")
    for key in sorted({"emulator", "sensitivity"} & file.model_fields_set):
        raise StudyError(f"this does not apply {why}: remove it", key)
    for key in sorted({"name", "steps", "kept"} & file.sampler.model_fields_set):
        raise StudyError(f"this does not apply {why}: remove it", "sampler", key)
    if sampled and any(source.history or source.probability for source in file.sources):
        raise StudyError(f"a history or a probability cannot yet be used {why}", "sources")
    if grid.nx * grid.ny * (grid.refine or 1) ** 2 > limits.JOINT_CELLS:
        message = f"the limit is {limits.JOINT_CELLS:,} cells {why}: use larger ones"
        raise StudyError(message, "aquifer", "grid")


def _check_drilling(file: StudyFile, drilling: DrillingSection, sampled: bool) -> None:
    if not (sampled and file.forecast):
        raise StudyError("this needs samples and a forecast", "drilling")
    if drilling.time is not None and drilling.time not in file.forecast.times:
        raise StudyError("add this time to forecast.times", "drilling", "time")
    if drilling.receptor and not (
        drilling.receptor in file.forecast.receptors and file.forecast.threshold
    ):
        message = f"this needs a forecast.threshold, and one of {list(file.forecast.receptors)}"
        raise StudyError(message, "drilling", "receptor")


def check_study(study: Study) -> None:
    if study.truth is not None:
        _check_truth(study, study.truth)
    if study.field:
        lowest = span(study.field.parameters.values["conductivity.mean"])[0]
        if np.exp(lowest) * factor(study.units.conductivity, "m/d") > HIGHEST_K:
            raise StudyError(
                f"this is the mean of ln K, and means K = {np.exp(lowest):.3g} "
                f"{study.units.conductivity}, beyond any aquifer. For K = {lowest:g}, write "
                f"{np.log(abs(lowest)):.3g}",
                *("aquifer", "conductivity", "mean"),
            )
    if study.field and study.measurements and study.measurements.ln_k.size:
        mean = study.measurements.ln_k.mean()
        low, high = span(study.field.parameters.values["conductivity.mean"])
        if not low - FAR_IN_LN_K < mean < high + FAR_IN_LN_K:
            raise StudyError(
                f"the measurements' ln K averages {mean:.1f} with K in {study.units.conductivity}, "
                "far from this. If the table is in another unit, say so, as in `unit: m/s`",
                *("aquifer", "conductivity", "mean"),
            )
    first_release = study.sources.spans()[:, START, 0].min()
    if study.sampling:
        if not study.sources.priors and not study.field:
            raise StudyError(
                "the samples have nothing to inform: write a prior, such as {uniform: [0, 100]}, "
                "in place of an unknown number",
                "sources",
            )
        if study.sampling.time.max() <= first_release:
            raise StudyError(
                "every sample was taken before any release can start: count both times from the "
                "same moment",
                "sources",
            )
        _check_relative_steps(study)
    if (drilling := study.file.drilling) and not drilling.receptor and not study.sources.priors:
        raise StudyError("the sources are known: name a receptor to learn of", "drilling")
    for name, (x, y) in study.file.forecast.receptors.items() if study.file.forecast else ():
        if not name[:1].isalnum():  # A spreadsheet could take it for a formula.
            raise StudyError("start the name with a letter or digit", "forecast", "receptors", name)
        if not study.aquifer.holds(x, y):
            message = study.aquifer.outside(f"receptor {name}", x, y)
            raise StudyError(message, "forecast", "receptors", name)
    if study.file.forecast and study.forecast_times[-1] <= first_release:
        raise StudyError("every time is before any release can start", "forecast", "times")


def _check_truth(study: Study, truth: dict[str, float]) -> None:
    for name in study.priors.keys() - truth.keys():
        raise StudyError(f"give a true value for {name}", "synthetic", "truth")
    for name, value in truth.items():
        if name not in study.priors:
            known = ", ".join(study.priors) or "none"
            message = f"the study has no such prior; its priors are: {known}"
            raise StudyError(message, "synthetic", "truth", name)
        if name.endswith((".variance", ".length")) and value <= 0:
            raise StudyError("this must be above 0", "synthetic", "truth", name)
    values = np.array([[truth[name] for name in study.sources.priors]])
    if not study.sources.possible(values, study.aquifer).all():
        raise StudyError(
            "a true source is outside the aquifer or ends before it starts", "synthetic", "truth"
        )


def _check_relative_steps(study: Study) -> None:
    settings = study.file.sensitivity
    if not (settings and settings.relative):
        return
    for name, prior in study.sources.priors.items():
        if settings.step * max(abs(prior.low), abs(prior.high)) > (prior.high - prior.low) / 2:
            raise StudyError(
                f"a step of {settings.step:.0%} of {name} leaves its prior, as in map coordinates: "
                "remove this key, to step by a share of the range",
                *("sensitivity", "relative"),
            )
