"""The `sources` section."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from plumewise.files.sections import Section, ShapeSection
from plumewise.study.schema.base import DepthKeys, Positive, Uncertain


class HistorySection(Section):
    """The rate is an unknown curve from `start` to `end`, and `mass_rate` is its average.
    `history: {}` takes the default."""

    steps: Annotated[int, Field(ge=2, le=40)] = 16
    """Equal stretches of time, each with its own rate."""


class SourceSection(DepthKeys):
    """A release. Its place, times, rates and concentration may be priors."""

    name: Annotated[str, Field(max_length=80)]
    """Its parameters are called `NAME.x` and so on."""
    x: Uncertain | None = None
    """Easting."""
    y: Uncertain | None = None
    """Northing."""
    within: ShapeSection | None = None
    """A polygon to search. With `x` and `y` left out, every place in it is equally likely."""
    area: ShapeSection | None = None
    """In place of `x` and `y`: a polygon over which the release is spread evenly."""
    radius: Positive | None = None
    """Spreads the release evenly over a disc about `x` and `y`."""
    start: Uncertain = 0
    """When the release begins."""
    end: Uncertain | None = None
    """When it stops. Left out, it continues."""
    mass_rate: Uncertain | None = None
    """Mass per time, with no water: g/d in the default units."""
    water_rate: Uncertain | None = None
    """Injected volume per time. The water flows at all times, the solute from `start` to `end`."""
    concentration: Uncertain | None = None
    """Of the injected water. With no rate, the source's cells are held at this concentration."""
    history: HistorySection | None = None
    """For a rate that changes in time. Left out, it is constant."""
    probability: Annotated[float, Field(gt=0, lt=1)] | None = None
    """For a suspect: the chance, before the samples, that it released anything."""

    @property
    def held(self) -> bool:
        return self.mass_rate is None and self.water_rate is None

    @model_validator(mode="after")
    def _check(self) -> Self:
        dissolved = self.concentration is not None
        if dissolved == (self.mass_rate is not None) or (
            self.water_rate is not None and not dissolved
        ):
            raise ValueError("give either mass_rate, or concentration with or without water_rate")
        placed = [self.x is not None, self.y is not None]
        if self.area and (any(placed) or self.within or self.radius):
            raise ValueError("an area has its own place: remove x, y, within and radius")
        if not (all(placed) or self.area or self.within):
            raise ValueError("give x and y, a polygon to search `within`, or an `area`")
        if not (self.name[:1].isalnum() and self.name.isprintable()) or "/" in self.name:
            raise ValueError("a source's name starts with a letter or digit and holds no '/'")
        if self.history and (self.end is None or dissolved):
            raise ValueError("a history needs an end and a mass_rate")
        if self.probability and dissolved:
            raise ValueError("a suspect needs a mass_rate")
        if self.name.partition(".")[0] == "conductivity":
            raise ValueError("the name 'conductivity' is taken: rename the source")
        return self
