"""Checks of a study that has been read: its values against its priors and its times."""

import numpy as np

from plumewise.errors import StudyError
from plumewise.files.conversion import factor
from plumewise.parameters.priors import span
from plumewise.parameters.space import Block
from plumewise.study.study import Study

HIGHEST_K = 2e4  # m/d, as an average: above clean gravel
FAR_IN_LN_K = np.log(100)


def check_study(study: Study) -> None:
    if study.truth is not None:
        _check_truth(study, study.truth)
    if study.field and study.units.symbol == "K" and not study.aquifer.model:
        lowest = span(study.field.space.values["conductivity.mean"])[0]
        if np.exp(lowest) * factor(study.units.conductivity, "m/d") > HIGHEST_K:
            raise StudyError(
                f"this is the mean of ln K, and means K = {np.exp(lowest):.3g} "
                f"{study.units.conductivity}, beyond any aquifer. For K = {lowest:g}, write "
                f"{np.log(abs(lowest)):.3g}",
                *("aquifer", "conductivity", "mean"),
            )
    if study.field and study.measurements and study.measurements.ln_k.size:
        mean = study.measurements.ln_k.mean()
        low, high = span(study.field.space.values["conductivity.mean"])
        if not low - FAR_IN_LN_K < mean < high + FAR_IN_LN_K:
            raise StudyError(
                f"the measurements' ln K averages {mean:.1f} with K in {study.units.conductivity}, "
                "far from this. If the table is in another unit, say so, as in `unit: m/s`",
                *("aquifer", "conductivity", "mean"),
            )
    first_release = study.first_release
    if study.sampling:
        if not (study.space.priors_in(Block.SOURCES, Block.MEDIUM) or study.field):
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
    if (
        (drilling := study.file.drilling)
        and not drilling.receptor
        and not study.space.priors_in(Block.SOURCES)
    ):
        raise StudyError("the sources are known: name a receptor to learn of", "drilling")
    if study.file.forecast and study.forecast_times[-1] <= first_release:
        raise StudyError("every time is before any release can start", "forecast", "times")


def _check_truth(study: Study, truth: dict[str, float]) -> None:
    priors = [name for name in study.priors if not study.parameters[name].is_score]
    for name in (name for name in priors if name not in truth):
        raise StudyError(f"give a true value for {name}", "synthetic", "truth")
    for name, value in truth.items():
        if name not in priors:
            known = ", ".join(priors) or "none"
            message = f"the study has no such prior; its priors are: {known}"
            raise StudyError(message, "synthetic", "truth", name)
        if name.endswith((".variance", ".length")) and value <= 0:
            raise StudyError("this must be above 0", "synthetic", "truth", name)
    values = np.array([[truth.get(name, 0.0) for name in study.space.priors]])
    if study.space.sources and not study.space.possible(values, study.aquifer).all():
        raise StudyError(
            "a true source is outside the aquifer or ends before it starts", "synthetic", "truth"
        )


def _check_relative_steps(study: Study) -> None:
    settings = study.file.sensitivity
    if not (settings and settings.relative):
        return
    for name, prior in study.space.modelled.items():
        if settings.step * max(abs(prior.low), abs(prior.high)) > (prior.high - prior.low) / 2:
            raise StudyError(
                f"a step of {settings.step:.0%} of {name} leaves its prior, as in map coordinates: "
                "remove this key, to step by a share of the range",
                *("sensitivity", "relative"),
            )
