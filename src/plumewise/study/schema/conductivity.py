"""The forms of `aquifer.conductivity`."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from plumewise import limits
from plumewise.files.sections import Section, TableSection
from plumewise.study.schema.base import NonNegative, Positive, PriorSection, Uncertain


class RasterSection(Section):
    raster: str
    """A GeoTIFF, an ESRI ASCII grid, or text of `ny` rows and `nx` columns, north first."""


class ZonedSection(Section):
    by_zone: dict[str, Uncertain]
    """K for each zone of `aquifer.zones`: a number or a prior."""


class MeasurementsSection(TableSection):
    """Columns `x`, `y`, and `k` or a transmissivity."""

    error: NonNegative = 0
    """The sd of each measurement's ln K: 0.7 is a factor of two."""


class AnisotropySection(Section):
    ratio: Annotated[float, Field(ge=1, le=100)] = 1
    """`length` over the correlation length across it."""
    angle: float = 0
    """Of the longer axis, in degrees counter-clockwise from east."""
    vertical: Annotated[float, Field(ge=1, le=1000)] | None = None
    """In your own model: `length` over the vertical one. Left out, layers are independent."""


class FieldSection(Section):
    """ln K as a Gaussian random field. With measurements, its parameters have
    [default priors](methods.md#conductivity-fields)."""

    measurements: MeasurementsSection | None = None
    """With no error and no nugget, every field passes through them."""
    covariance: Literal["exponential", "matern", "spherical"] = "exponential"
    """The model of correlation."""
    smoothness: Annotated[float, Field(ge=0.3, le=2.5)] = 1.5
    """Of the `matern` model."""
    anisotropy: AnisotropySection | None = None
    """Left out, every direction is alike."""
    mean: Uncertain | None = None
    """Mean of ln K, with K in the study's units."""
    variance: Uncertain | None = None
    """Variance of ln K, apart from the nugget."""
    length: Uncertain | None = None
    """Correlation length; for `spherical`, the range."""
    nugget: Uncertain | None = None
    """Variance of ln K with no correlation. Left out, it is 0 if `variance` is given."""
    realizations: Annotated[int, Field(ge=2, le=limits.REALIZATIONS)] = 200
    """Fields to draw, in a study with no sources."""


def _kind(value: Any) -> str:
    if not isinstance(value, dict | Section):
        return "<number>"
    kinds = {"raster": "<raster>", "by_zone": "<by_zone>"}
    kinds |= dict.fromkeys(PriorSection.model_fields, "<prior>")
    return next((kind for key, kind in kinds.items() if key in dict(value)), "<field>")


Conductivity = Annotated[
    Annotated[Positive, Tag("<number>")]
    | Annotated[PriorSection, Tag("<prior>")]
    | Annotated[RasterSection, Tag("<raster>")]
    | Annotated[ZonedSection, Tag("<by_zone>")]
    | Annotated[FieldSection, Tag("<field>")],
    Discriminator(_kind),
]
