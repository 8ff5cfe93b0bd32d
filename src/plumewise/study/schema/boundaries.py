"""Where water enters and leaves the aquifer."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from plumewise.files.sections import Pair, Section, ShapeSection, by_shape, shapes
from plumewise.study.schema.base import Number, PriorSection, Uncertain

Sloping = Annotated[Pair, Tag("<list>")]
Level = Annotated[Number | Sloping, shapes("a number, or [first, last]")]


class ByPeriod(Section):
    """Written in place of a head, a stage, a pumping rate or the recharge, in transient flow."""

    by_period: list[Level]
    """One value for each of `aquifer.periods`."""


def _kind(value: Any) -> str:
    if isinstance(value, dict | Section) and dict(value).keys() & PriorSection.model_fields.keys():
        return "<prior>"
    return "<trend>" if value == "trend" else by_shape(value)


def _kinds(expected: str) -> Discriminator:
    return Discriminator(_kind, custom_error_type="shape", custom_error_message=f"write {expected}")


Changing = Annotated[ByPeriod, Tag("<mapping>")]
Unknown = Annotated[PriorSection, Tag("<prior>")]
Head = Annotated[Number | Sloping | Changing | Unknown, _kinds("a head")]
Rate = Annotated[Number | Changing | Unknown, _kinds("a number, a prior, or {by_period: [...]}")]


class BoundarySection(Section):
    side: Literal["west", "east", "south", "north", "all"] | None = None
    """The aquifer's cells along this edge of the grid. `all` is the aquifer's whole rim."""
    points: Annotated[list[Pair], Field(min_length=1)] | None = None
    """The cells that hold these points."""
    line: ShapeSection | None = None
    """The cells that this line crosses."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("side", "points", "line")
        return self


class FixedHeadSection(BoundarySection):
    """Cells whose head is held, at their centres. An edge with no boundary is no-flow."""

    head: Annotated[
        Number | Sloping | Changing | Unknown | Annotated[Literal["trend"], Tag("<trend>")],
        Discriminator(_kind),
    ]
    """One head, a prior, or `[a, b]` varying linearly: south to north, west to east, or along
    the points or the line. `trend` is a plane fitted to `observations.heads`."""


class GeneralHeadSection(BoundarySection):
    """Water enters at `conductance` times the boundary's length times (`head` - the cell's)."""

    head: Head
    """As for a fixed head."""
    conductance: Uncertain
    """For each unit of the boundary's length, as length per time. It may be a prior."""


class RiverSection(BoundarySection):
    """A general head whose leakage grows no further once the head is below its bed."""

    stage: Head
    """As for a fixed head."""
    bottom: Level
    """Elevation of the bed's base."""
    conductance: Uncertain
    """The bed's K times the river's width over the bed's thickness. It may be a prior."""


class PumpingSection(Section):
    name: str
    """Shown on the site map."""
    x: float
    """Easting."""
    y: float
    """Northing."""
    rate: Rate
    """Water pumped out, as volume per time. A negative rate injects clean water. It may be a
    prior, which is then called `NAME.rate`."""
