"""The `aquifer` section."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from plumewise import limits
from plumewise.files.sections import Pair, Section, ShapeSection
from plumewise.study.schema.base import Count, Positive, Uncertain
from plumewise.study.schema.boundaries import (
    FixedHeadSection,
    GeneralHeadSection,
    PumpingSection,
    Rate,
    RiverSection,
)
from plumewise.study.schema.conductivity import Conductivity

FLOW_KEYS = {"grid", "outline", "top", "bottom", "confined", "zones", "periods", "storage"}
FLOW_KEYS |= {"fixed_heads", "general_heads", "rivers", "pumping", "recharge"}


class GridSection(Section):
    """Without `nx` and `ny`, the grid covers the outline, or else the wells with a margin."""

    origin: Pair = (0, 0)
    """The south-west corner."""
    nx: Annotated[int, Field(ge=2)] | None = None
    """Cells from west to east."""
    ny: Count | None = None
    """Cells from south to north."""
    dx: Positive
    """Cell size from west to east."""
    dy: Positive
    """Cell size from south to north."""
    rotation: float = 0
    """About the origin, in degrees counter-clockwise. The sides keep their names as they turn."""
    refine: Count | None = None
    """Solve on cells split this many times each way, and report on the grid. Left out, it is
    chosen from the undershoot and the grid error, and the grid error that remains is carried."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.nx) != bool(self.ny) or ("origin" in self.model_fields_set and not self.nx):
            raise ValueError("give both nx and ny, or leave them and the origin out")
        return self


class ZonesSection(Section):
    raster: str | None = None
    """Whole numbers, in any form that K's raster takes; 0 is outside the aquifer."""
    polygons: ShapeSection | None = None
    """In place of a raster. A cell in none of them is outside the aquifer."""
    field: str = "zone"
    """The attribute that numbers or names each polygon's zone."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("raster", "polygons")
        return self


class DispersivitySection(Section):
    longitudinal: Uncertain
    """Along the flow."""
    transverse: Uncertain
    """Across the flow."""
    vertical: Uncertain | None = None
    """Across it upward, in a layered model. Left out, a tenth of `transverse`."""


class StorageSection(Section):
    specific_storage: Positive
    """Per length."""
    specific_yield: Annotated[float, Field(gt=0, le=1)] | None = None
    """Needed where the aquifer is not confined."""


class AquiferSection(Section):
    """A study with no sources needs only `grid` and `conductivity`."""

    modflow6: str | None = None
    """The folder of [your own model](own-model.md), in place of the grid, the flow and K."""
    transport_model: str | None = None
    """Which of its transport models to use, where it has several."""
    start: float | None = None
    """When it starts. Left out: 0, or with dates its `START_DATE_TIME`."""
    runs: Count | None = None
    """The most transport runs to make with it."""
    evapotranspiration_takes_solute: bool = False
    """In it: `true` for a solute that plants take up or that evaporates with the water."""
    grid: GridSection | None = None
    """The cells that results are reported on."""
    outline: ShapeSection | None = None
    """A polygon. Cells whose centres lie outside it are outside the aquifer."""
    top: float | None = None
    """Elevation of the aquifer's top."""
    bottom: float | None = None
    """Elevation of its base."""
    confined: bool = True
    """`true`: the thickness is `top - bottom`, whatever the head. `false`: it follows the head."""
    zones: ZonesSection | None = None
    """For K by zone, or for the aquifer's extent."""
    porosity: Uncertain | None = None
    """Effective porosity, as a fraction. This and the next four may be priors."""
    dispersivity: DispersivitySection | None = None
    """In length units."""
    retardation: Uncertain = 1
    """Linear sorption."""
    decay: Uncertain = 0
    """First-order rate, of dissolved and sorbed mass alike."""
    background: Uncertain = 0
    """The concentration everywhere, to which the sources add. It does not decay."""
    fixed_heads: list[FixedHeadSection] = Field(default_factory=list)
    """Flow needs one of these, a general head or a river."""
    general_heads: list[GeneralHeadSection] = Field(default_factory=list)
    """Boundaries with a resistance."""
    rivers: list[RiverSection] = Field(default_factory=list)
    """They give clean water, and take solute with the water that they gain."""
    pumping: list[PumpingSection] = Field(default_factory=list)
    """Wells that move water."""
    recharge: Rate = 0
    """Clean water entering from above, as length per time. It may be a prior."""
    periods: Annotated[list[float], Field(min_length=2, max_length=limits.PERIODS)] | None = None
    """For transient flow: when each period starts. Flow is steady until the second."""
    storage: StorageSection | None = None
    """Needed with `periods`."""
    conductivity: Conductivity | None = None
    """A number or a prior, `{raster: FILE}`, `{by_zone: {...}}`, or a random field. With
    `modflow6`, a random field of departures from the model's ln K."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = self.model_fields_set
        with_a_model = {"transport_model", "start", "runs", "evapotranspiration_takes_solute"}
        for key in sorted(given & FLOW_KEYS) if self.modflow6 else ():
            raise ValueError(f"the model of `modflow6` sets {key}: remove it")
        for key in sorted(given & with_a_model) if not self.modflow6 else ():
            raise ValueError(f"{key} goes with `modflow6`: remove it")
        for key in ("grid", "conductivity") if not self.modflow6 else ():
            if getattr(self, key) is None:
                raise ValueError(f"{key} is missing: add it")
        if (self.top is None) != (self.bottom is None):
            raise ValueError("give both top and bottom")
        if self.top is not None and self.bottom is not None and self.top <= self.bottom:
            raise ValueError(f"top ({self.top:g}) must lie above bottom ({self.bottom:g})")
        if bool(self.periods) != bool(self.storage):
            raise ValueError("transient flow needs both periods and storage")
        if self.periods and self.periods != sorted(set(self.periods)):
            raise ValueError("periods are start times, and must increase")
        if self.storage and not self.confined and not self.storage.specific_yield:
            raise ValueError("an unconfined aquifer needs storage.specific_yield")
        return self

    @property
    def has_trend(self) -> bool:
        return any(boundary.head == "trend" for boundary in self.fixed_heads)
