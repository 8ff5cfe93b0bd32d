"""Fitting a model's stress periods to a study's times."""

from dataclasses import replace

import numpy as np

from plumewise.errors import StudyError
from plumewise.study.modflow.model import OwnModel
from plumewise.study.units import Units


def covering_times(model: OwnModel, first: float, last: float, units: Units) -> OwnModel:
    """Refuses a model that does not cover the study's times, and drops the periods after them."""
    periods, start = model.periods.copy(), model.start
    if model.steady and not model.has_sources:
        steps = np.ceil((last - first) * periods[:, 1].sum() / periods[:, 0].sum())
        periods, start = np.array([[last - first, steps if model.transport_name else 1, 1]]), first
    elif first < start and model.may_start_earlier:
        periods[0, 0], start = periods[0, 0] + start - first, first
    elif first < start - 1e-9 * (last - first):
        raise StudyError(
            f"a release may start at {units.when(first)}, before the model does at "
            f"{units.when(start)}: narrow its prior, or correct `aquifer.start`",
            "sources",
        )
    ends = start + periods[:, 0].cumsum()
    if last > ends[-1] + 1e-6 * (last - first):
        if not model.steady:
            raise StudyError(
                f"the model's flow is transient and ends at {units.when(ends[-1])}, before the "
                f"study does at {units.when(last)}: add stress periods, or ask for earlier times",
                *("aquifer", "modflow6"),
            )
        more = last - ends[-1]
        periods = np.vstack([periods, [more, np.ceil(more * periods[-1, 1] / periods[-1, 0]), 1]])
    kept = 1 + np.searchsorted(ends, last - 1e-6 * (last - first))
    return replace(model, periods=periods[:kept], start=start, span=(first, last))
