"""What all sections share: names, depths, and numbers that may be priors."""

import math
import re
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    Field,
    Tag,
    model_validator,
)

from plumewise.files.sections import Pair, Section, shapes
from plumewise.parameters.priors import NORMAL_REACH, Prior

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"\w([\w .-]{0,78}\w)?", name):
        raise ValueError(
            f"{name!r} cannot name a folder: use up to 80 letters, digits, spaces, '-', '_' and "
            "'.', starting and ending with a letter or digit"
        )
    return name


FolderName = Annotated[str, AfterValidator(_folder_name)]


Number = Annotated[float, Tag("<number>")]


class PriorSection(Section):
    """A prior, written in place of a number."""

    uniform: Pair | None = None
    """Lowest and highest value."""
    loguniform: Pair | None = None
    """Lowest and highest value; every factor of ten is equally likely."""
    normal: Pair | None = None
    """Mean and standard deviation."""
    bounds: Pair | None = None
    """Cuts a `normal` prior to this range."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("uniform", "loguniform", "normal")
        for low, high in filter(None, (self.uniform, self.loguniform, self.bounds)):
            if low >= high:
                raise ValueError(
                    f"the range [{low:g}, {high:g}] is inverted or empty: put the lower value first"
                )
        if self.bounds and not self.normal:
            raise ValueError("bounds go with a normal prior only: remove them")
        if self.loguniform and self.loguniform[0] <= 0:
            raise ValueError("a loguniform range must lie above 0")
        if self.normal and self.normal[1] <= 0:
            raise ValueError("normal takes [mean, sd], and the sd must be above 0")
        if self.prior().low >= self.prior().high:
            raise ValueError("the bounds lie more than six sd from the mean: move one or the other")
        return self

    def prior(self) -> Prior:
        if self.normal:
            mean, sd = self.normal
            whole = Prior(mean - NORMAL_REACH * sd, mean + NORMAL_REACH * sd, centre=mean, sd=sd)
            return whole.within(*(self.bounds or (-math.inf, math.inf)))
        low, high = self.uniform or self.loguniform or (0, 0)
        return Prior(low, high, log=bool(self.loguniform))


Uncertain = Annotated[
    Number | Annotated[PriorSection, Tag("<mapping>")],
    shapes("a number, or a prior such as {uniform: [low, high]}"),
]


class DepthKeys(Section):
    layer: Count | None = None
    """In [your own model](own-model.md), counted from 1."""
    screen: Pair | None = None
    """In place of `layer`: the elevations of its top and bottom."""

    @model_validator(mode="after")
    def _check_depth(self) -> Self:
        if self.layer and self.screen:
            raise ValueError("give layer or screen, not both")
        return self
