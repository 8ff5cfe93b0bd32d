"""Boundaries and stresses, period by period."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from plumewise import limits
from plumewise.errors import StudyError, at
from plumewise.files.rasters import place_in_raster
from plumewise.parameters.space import ANY_NUMBER, POSITIVE, Effect, Parameter
from plumewise.site.aquifer import Aquifer
from plumewise.site.hydraulics import CONDUCTANCE, STAGE, Stresses, StressPlace
from plumewise.site.medium import RECHARGE, medium_parameter
from plumewise.study.reading.courses import Course, check_side_is_covered, read_course
from plumewise.study.reading.values import middle, read_parameter, read_value
from plumewise.study.schema.aquifer import AquiferSection
from plumewise.study.schema.base import PriorSection
from plumewise.study.schema.boundaries import (
    BoundarySection,
    ByPeriod,
    GeneralHeadSection,
    RiverSection,
)


class _Priors:
    """Collects the stresses that are written as priors, with where each stands."""

    def __init__(self) -> None:
        self.parameters: dict[str, Parameter] = {}
        self.places: dict[str, StressPlace] = {}

    def known(self, written: Any, name: str, place: StressPlace, key: tuple, **kind: Any) -> Any:
        """Give what is written, or the middle of a prior. `kind` describes its parameter."""
        if not isinstance(written, PriorSection):
            return written
        if name in self.parameters:
            raise StudyError("two wells of this name have priors: rename one", "aquifer", *key)
        parameter = medium_parameter(0.0, effect=Effect.FLOW, **kind)
        self.parameters[name] = read_parameter(parameter, written, ("aquifer", *key))
        self.places[name] = place
        return middle(self.parameters[name].value)

    def leave_out(self, attribute: str, rows: np.ndarray) -> None:
        """Take these rows from the priors so far, as a later boundary has taken their cells."""
        for name, place in self.places.items():
            if place.attribute == attribute:
                self.places[name] = replace(place, rows=np.setdiff1d(place.rows, rows))


def with_stresses(
    aquifer: Aquifer, section: AquiferSection, folder: Path
) -> tuple[Aquifer, dict[str, Parameter]]:
    """Give the aquifer at the middle of each stress that is a prior, and their parameters."""
    priors, on_trend = _Priors(), np.zeros(aquifer.grid.size, bool)
    periods = _read_periods(section, aquifer.grid.size, priors)

    def course_of(boundary: BoundarySection) -> Course:
        course = read_course(boundary, aquifer, folder)
        if section.outline or (section.zones and section.zones.polygons):
            check_side_is_covered(boundary, course, aquifer)
        return course

    for index, boundary in enumerate(section.fixed_heads):
        with at("aquifer", "fixed_heads", index):
            course = course_of(boundary)
            on_trend[course.cells] = boundary.head == "trend"
            priors.leave_out("fixed_head", course.cells)
            written = priors.known(
                boundary.head,
                f"fixed_head_{index + 1}.head",
                StressPlace("fixed_head", course.cells),
                ("fixed_heads", index, "head"),
                unit="{length}",
                possible=_possible_heads(aquifer),
                label=f"fixed head {index + 1}",
            )
            for stresses, head in zip(periods, _by_period(written, len(periods))):
                stresses.fixed_head[course.cells] = _heads(head, course, aquifer)
    for key in ("general_heads", "rivers"):
        for index, leaky in enumerate(getattr(section, key)):
            with at("aquifer", key, index):
                rows = _exchanges(leaky, (key, index), course_of(leaky), aquifer, periods, priors)
            periods = [
                replace(p, exchanges=np.vstack([p.exchanges, r])) for p, r in zip(periods, rows)
            ]
    hydraulics = replace(
        aquifer.hydraulics,
        periods=tuple(periods),
        trend_cells=np.flatnonzero(on_trend),
        stress_places=priors.places,
    )
    for index, well in enumerate(section.pumping):
        if not aquifer.cells.holds(well.x, well.y):
            message = aquifer.cells.outside(f"well {well.name}", well.x, well.y)
            raise StudyError(message, "aquifer", "pumping", index)
    return replace(aquifer, flow=hydraulics), priors.parameters


def check_every_part_is_held(aquifer: Aquifer) -> None:
    if not (held := aquifer.hydraulics.fixed | aquifer.hydraulics.exchanging).any():
        raise StudyError(
            "the flow model has no fixed head: add one, such as {side: west, head: 10}, or "
            "{side: all, head: trend} with measured levels",
            *("aquifer", "fixed_heads"),
        )
    parts = ndimage.label(aquifer.active.reshape(aquifer.grid.shape))[0].ravel()
    for cell in np.flatnonzero(aquifer.active & ~np.isin(parts, parts[held])):
        raise StudyError(
            f"the cells around {place_in_raster(aquifer.grid, cell)} are cut off from every fixed "
            "head: connect them by a cell side, use smaller cells, or make them zone 0",
            *("aquifer", "zones"),
        )


def _heads(written: Any, course: Course, aquifer: Aquifer) -> np.ndarray:
    if written != "trend":
        heads = course.levels(written)
    elif aquifer.hydraulics.trend:
        heads = aquifer.hydraulics.trend.at(aquifer.grid.centres()[course.cells])
    else:
        raise StudyError("a trend needs measured water levels: add `observations.heads`")
    if not aquifer.cells.confined and heads.min(initial=np.inf) <= aquifer.cells.lowest:
        raise StudyError(
            f"the head {heads.min():g} is not above the bottom ({aquifer.cells.lowest:g}), "
            "so the unconfined aquifer would be dry there: correct one"
        )
    return heads


def _possible_heads(aquifer: Aquifer, bed: float = -np.inf) -> tuple[float, float]:
    wet = aquifer.cells.lowest + 1e-3 * aquifer.cells.thickness
    return max(bed, -np.inf if aquifer.cells.confined else wet), np.inf


def _exchanges(
    section: GeneralHeadSection | RiverSection,
    key: tuple[str, int],
    course: Course,
    aquifer: Aquifer,
    periods: list[Stresses],
    priors: _Priors,
) -> list[np.ndarray]:
    """Give a boundary's rows in each period. A fixed head takes no notice of one in its cell."""
    course = Course(*(each[np.isnan(periods[0].fixed_head[course.cells])] for each in course))
    kind, level, bed = "general head", "head", np.full(len(course.cells), -np.inf)
    if isinstance(section, RiverSection):
        kind, level, bed = "river", "stage", course.levels(section.bottom)
    name, label = f"{kind.replace(' ', '_')}_{key[1] + 1}", f"{kind} {key[1] + 1}"
    own = len(periods[0].exchanges) + np.arange(len(course.cells))
    written = priors.known(
        getattr(section, level),
        f"{name}.{level}",
        StressPlace("exchanges", own, STAGE),
        (*key, level),
        unit="{length}",
        possible=_possible_heads(aquifer, bed.max(initial=-np.inf)),
        label=f"the level of {label}",
    )
    conductance = priors.known(
        section.conductance,
        f"{name}.conductance",
        StressPlace("exchanges", own, CONDUCTANCE, course.length),
        (*key, "conductance"),
        unit="{length}/{time}",
        possible=POSITIVE,
        label=f"the conductance of {label}",
    )
    read_value(conductance, POSITIVE, ("aquifer", *key, "conductance"))
    rows = []
    for each in _by_period(written, len(periods)):
        if ((stage := _heads(each, course, aquifer)) < bed).any():
            raise StudyError("the stage lies below the river's bottom: correct one")
        if not aquifer.cells.confined:  # MODFLOW refuses a bed below its cell.
            bed = np.where(np.isinf(bed), bed, np.maximum(bed, aquifer.cells.lowest))
        rows.append(np.c_[course.cells, conductance * course.length, stage, bed])
    return rows


def _read_periods(section: AquiferSection, size: int, priors: _Priors) -> list[Stresses]:
    """Read the recharge and the pumping of each period. Every head is still free."""
    starts = [-np.inf, *(section.periods or [])[1:]]
    if len(starts) * size > limits.FORECAST_VALUES:
        message = f"cells x periods is past the limit of {limits.FORECAST_VALUES:,}: use fewer"
        raise StudyError(message, "aquifer", "periods")

    def rates(written: Any, name: str, place: StressPlace, key: tuple, **kind: Any) -> list[float]:
        value = priors.known(written, name, place, key, **kind)
        with at("aquifer", *key):
            values = _by_period(value, len(starts))
            if any(isinstance(each, tuple) for each in values):
                raise StudyError("write one number for each period")
        return values

    recharge = rates(
        section.recharge,
        RECHARGE,
        StressPlace("recharge"),
        ("recharge",),
        unit="{length}/{time}",
        label="the recharge",
    )
    if min(recharge) < 0:
        raise StudyError("this cannot be negative", "aquifer", "recharge")
    pumping = [
        rates(
            well.rate,
            f"{well.name}.rate",
            StressPlace("pumping", np.array([i])),
            ("pumping", i, "rate"),
            unit="{length}³/{time}",
            possible=ANY_NUMBER,
            label=f"the rate of {well.name}",
        )
        for i, well in enumerate(section.pumping)
    ]
    return [
        Stresses(np.full(size, np.nan), np.array([w[n] for w in pumping]), recharge[n], start)
        for n, start in enumerate(starts)
    ]


def _by_period(value: object, count: int) -> list:
    if not isinstance(value, ByPeriod):
        return [value] * count
    if len(value.by_period) != count:
        raise StudyError(
            f"by_period has {len(value.by_period)} values for {count} periods: give one for each "
            "of aquifer.periods"
        )
    return value.by_period
