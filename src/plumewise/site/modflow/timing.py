"""A model's stress periods, and fitting them to a study's times."""

from dataclasses import replace

import numpy as np

from plumewise.errors import StudyError
from plumewise.site.modflow.model import OwnModel
from plumewise.site.modflow.syntax import InputFile, number
from plumewise.site.units import Units


def read_periods(timing: InputFile) -> np.ndarray:
    """Read each period's length, steps and multiplier, in the model's unit of time."""
    with timing.reading():
        count = timing.dimensions.get("NPER", 1)
        rows = timing.rows("PERIODDATA")[:count]
        return np.array([[number(word) for word in row[:3]] for row in rows]).reshape(count, 3)


def step_ends(periods: np.ndarray) -> np.ndarray:
    """Give the time from the first period's start to the end of each step."""
    ends, begin = [], 0.0
    for length, steps, growth in periods:
        sums = (growth ** (np.arange(steps) - (steps - 1) * (growth > 1))).cumsum()
        ends.append(begin + length * (sums / sums[-1]))
        begin += length
    return np.concatenate(ends)


def covering_times(model: OwnModel, first: float, last: float, units: Units) -> OwnModel:
    """Refuses a model that does not cover the study's times, and drops the periods after them."""
    periods, flow_periods, start = model.periods.copy(), model.flow_periods.copy(), model.start
    if model.steady and not (model.has_sources or model.coupled):
        periods, start = np.array([[last - first, 1, 1]]), first
    elif first < start and model.may_start_earlier:
        periods[0, 0] = flow_periods[0, 0] = periods[0, 0] + start - first
        start = first
    elif first < start - 1e-9 * (last - first):
        raise StudyError(
            f"a release may start at {units.when(first)}, before the model does at "
            f"{units.when(start)}: narrow its prior, or correct `aquifer.start`",
            "sources",
        )
    if model.steady and not model.coupled:
        flow_periods = np.array([[last - start, 1, 1]])
    ends = start + (periods if model.steady else flow_periods)[:, 0].cumsum()
    if last > ends[-1] + 1e-6 * (last - first):
        if not model.steady:
            raise StudyError(
                f"the model's flow is transient and ends at {units.when(ends[-1])}, before the "
                f"study does at {units.when(last)}: add stress periods, or ask for earlier times",
                *("aquifer", "modflow6"),
            )
        periods = np.vstack([periods, [last - ends[-1], 1, 1]])
    return replace(
        model,
        periods=_until(periods, last - start),
        flow_periods=_until(periods if model.coupled else flow_periods, last - start),
        start=start,
        span=(first, last),
    )


def _until(periods: np.ndarray, duration: float) -> np.ndarray:
    return periods[: 1 + np.searchsorted(periods[:, 0].cumsum(), duration * (1 - 1e-9))]
