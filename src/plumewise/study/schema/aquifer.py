"""The `aquifer` section."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from plumewise.study import limits
from plumewise.study.schema.base import (
    Count,
    NonNegative,
    Number,
    Pair,
    Positive,
    Section,
    TableSection,
    Uncertain,
    shapes,
)


class GridSection(Section):
    origin: Pair = (0, 0)
    """The south-west corner."""
    nx: Annotated[int, Field(ge=2)]
    """Cells from west to east."""
    ny: Count
    """Cells from south to north."""
    dx: Positive
    """Cell size from west to east."""
    dy: Positive
    """Cell size from south to north."""
    refine: Count | None = None
    """Solve on cells split this many times each way, and report on the grid. Left out, it is
    chosen from the undershoot and the grid error, and the grid error that remains is carried."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        cells = self.nx * self.ny * (self.refine or 1) ** 2
        if cells > limits.CELLS:
            raise ValueError(f"{cells:,} cells is past the limit of {limits.CELLS:,}: use fewer")
        return self


class RasterSection(Section):
    raster: str
    """A text file of `ny` rows and `nx` columns; the first row is north."""


class ZonedSection(Section):
    by_zone: dict[int, Positive]
    """K for each zone of `aquifer.zones`."""


class FieldSection(Section):
    """ln K as a Gaussian random field."""

    measurements: TableSection | None = None
    """Columns `x`, `y`, `k`. Every field passes through them."""
    covariance: Literal["exponential"] = "exponential"
    """`variance * exp(-distance / length)`."""
    mean: Uncertain
    """Mean of ln K, with K in the study's units."""
    variance: Uncertain
    """Variance of ln K."""
    length: Uncertain
    """Correlation length."""


def _kind_of_conductivity(value: Any) -> str:
    if not isinstance(value, dict | Section):
        return "<number>"
    return next((f"<{key}>" for key in ("raster", "by_zone") if key in dict(value)), "<field>")


Conductivity = Annotated[
    Annotated[Positive, Tag("<number>")]
    | Annotated[RasterSection, Tag("<raster>")]
    | Annotated[ZonedSection, Tag("<by_zone>")]
    | Annotated[FieldSection, Tag("<field>")],
    Discriminator(_kind_of_conductivity),
]


class DispersivitySection(Section):
    longitudinal: NonNegative
    """Along the flow."""
    transverse: NonNegative
    """Across the flow."""


Head = Annotated[Number | Annotated[Pair, Tag("<list>")], shapes("a number, or [first, last]")]


class ByPeriod(Section):
    """Written in place of a head, a pumping rate or the recharge, in transient flow."""

    by_period: list[Head]
    """One value for each of `aquifer.periods`."""


Changing = Annotated[ByPeriod, Tag("<mapping>")]


class StorageSection(Section):
    specific_storage: Positive
    """Per length."""
    specific_yield: Annotated[float, Field(gt=0, le=1)] | None = None
    """Needed where the aquifer is not confined."""


class FixedHeadSection(Section):
    """Cells whose head is held, at their centres. Every other edge is no-flow."""

    side: Literal["west", "east", "south", "north"] | None = None
    """The aquifer's cells along this edge of the grid."""
    points: Annotated[list[Pair], Field(min_length=1)] | None = None
    """The cells that hold these points."""
    head: Annotated[Number | Annotated[Pair, Tag("<list>")] | Changing, shapes("a head")]
    """One head, or `[a, b]` varying linearly: south to north, west to east, or along the points."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("side", "points")
        return self


class PumpingSection(Section):
    name: str
    """Shown on the site map."""
    x: float
    """Easting."""
    y: float
    """Northing."""
    rate: Annotated[Number | Changing, shapes("a number, or {by_period: [...]}")]
    """Water pumped out, as volume per time. A negative rate injects clean water."""


class AquiferSection(Section):
    grid: GridSection
    """The cells that results are reported on."""
    top: float
    """Elevation of the aquifer's top."""
    bottom: float
    """Elevation of its base."""
    confined: bool = True
    """`true`: the thickness is `top - bottom`, whatever the head. `false`: it follows the head."""
    zones: RasterSection | None = None
    """Whole numbers; 0 is outside the aquifer."""
    porosity: Annotated[float, Field(gt=0, le=1)]
    """Effective porosity, as a fraction."""
    dispersivity: DispersivitySection
    """In length units."""
    retardation: Annotated[float, Field(ge=1)] = 1
    """Linear sorption."""
    decay: NonNegative = 0
    """First-order rate, of dissolved and sorbed mass alike."""
    fixed_heads: list[FixedHeadSection] = Field(default_factory=list)
    """At least one."""
    pumping: list[PumpingSection] = Field(default_factory=list)
    """Wells that move water."""
    recharge: Annotated[Number | Changing, shapes("a number, or {by_period: [...]}")] = 0
    """Clean water entering from above, as length per time."""
    periods: Annotated[list[float], Field(min_length=2, max_length=limits.PERIODS)] | None = None
    """For transient flow: when each period starts. Flow is steady until the second."""
    storage: StorageSection | None = None
    """Needed with `periods`."""
    conductivity: Conductivity
    """A number, `{raster: FILE}`, `{by_zone: {...}}`, or a random field."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.top <= self.bottom:
            raise ValueError(f"top ({self.top:g}) must lie above bottom ({self.bottom:g})")
        if bool(self.periods) != bool(self.storage):
            raise ValueError("transient flow needs both periods and storage")
        if self.periods and self.periods != sorted(set(self.periods)):
            raise ValueError("periods are start times, and must increase")
        if self.storage and not self.confined and not self.storage.specific_yield:
            raise ValueError("an unconfined aquifer needs storage.specific_yield")
        return self
