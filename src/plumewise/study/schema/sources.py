"""The `sources` section."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from plumewise.files.sections import Section, ShapeSection
from plumewise.study.schema.base import DepthKeys, Positive, Uncertain


class HistorySection(Section):
    """The rate is an unknown curve from `start` to `end`, and `mass_rate` is its average.
    With no `end` the curve runs to the last sample, and then goes on from its last rate, less and
    less surely. `history: {}` takes the default."""

    steps: Annotated[int, Field(ge=2, le=40)] = 16
    """Equal stretches of time, each with its own rate."""


class ResidualSection(Section):
    """What goes on leaking after `end`, as from the soil under a tank that was removed."""

    fraction: Uncertain
    """Its share of the source's last rate or concentration, from 0 to 1."""
    half_life: Uncertain | None = None
    """The time in which it halves. Left out, it does not fade."""


class SourceSection(DepthKeys):
    """A release. Each of its numbers but `radius` and `probability` may be a prior."""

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
    mass: Uncertain | None = None
    """In place of a rate: all that was released. With no `end` and no `half_life` it is a spill,
    which lasts one day from `start`."""
    water_rate: Uncertain | None = None
    """Injected volume per time. The water flows at all times, the solute from `start` to `end`."""
    concentration: Uncertain | None = None
    """Of the injected water. With no rate, the source's cells are held at this concentration."""
    half_life: Uncertain | None = None
    """The time in which the rate or the concentration halves. The one given is that at `start`."""
    residual: ResidualSection | None = None
    """Left out, nothing is released after `end`."""
    history: HistorySection | None = None
    """For a rate that changes in time. Left out, it is constant."""
    probability: Annotated[float, Field(gt=0, lt=1)] | None = None
    """For a suspect: the chance, before the samples, that it released anything."""

    @property
    def held(self) -> bool:
        return self.concentration is not None and self.water_rate is None

    @property
    def is_spill(self) -> bool:
        return self.mass is not None and self.end is None and self.half_life is None

    @model_validator(mode="after")
    def _check(self) -> Self:
        dissolved = self.concentration is not None
        amounts = dissolved + (self.mass_rate is not None) + (self.mass is not None)
        if amounts != 1 or (self.water_rate is not None and not dissolved):
            raise ValueError(
                "give either mass_rate, or mass, or concentration with or without water_rate"
            )
        placed = [self.x is not None, self.y is not None]
        if self.area and (any(placed) or self.within or self.radius):
            raise ValueError("an area has its own place: remove x, y, within and radius")
        if not (all(placed) or self.area or self.within):
            raise ValueError("give x and y, a polygon to search `within`, or an `area`")
        if not (self.name[:1].isalnum() and self.name.isprintable()) or "/" in self.name:
            raise ValueError("a source's name starts with a letter or digit and holds no '/'")
        if self.history and self.mass_rate is None:
            raise ValueError("a history needs a mass_rate")
        if self.residual and self.end is None and not self.is_spill:
            raise ValueError("a residual follows the source's end: give `end`, or remove it")
        if self.probability and dissolved:
            raise ValueError("a suspect needs a mass_rate or a mass")
        if self.name.partition(".")[0] == "conductivity" or self.name.endswith(".residual"):
            raise ValueError(f"the name {self.name!r} is taken: rename the source")
        return self
