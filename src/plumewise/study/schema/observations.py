"""The `observations` section."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from plumewise.files.sections import Section, TableSection
from plumewise.study.schema.base import NonNegative, Positive


class ErrorSection(Section):
    """A sample's sd is `hypot(relative * simulated, absolute)`."""

    relative: Annotated[float, Field(ge=0, le=2)] = 0
    """A fraction: 0.1 is 10%."""
    absolute: NonNegative | None = None
    """A concentration. Left out or 0, it is a ten-thousandth of the largest sample."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.relative or self.absolute):
            raise ValueError("no sample is exact: give relative, absolute or both, above 0")
        return self


class HeadsSection(TableSection):
    """Columns `x`, `y`, `head`: water levels, which inform the flow, or set a trend."""

    table: str = ""
    """Left out, the samples' table."""
    analyte: str | None = None
    """The rows to use, where the table holds other things too."""
    error: Positive | None = None
    """The sd of each well's average level. Left out, it follows from their scatter."""


class ObservationsSection(TableSection):
    """Columns `well`, `x`, `y`, `time`, `concentration`. `<5` and `>50` are censored."""

    table: str = ""
    """A delimited text file or a workbook. It may be left out where there are `heads`."""
    analyte: str | None = None
    """The rows to use, or the header of its own column, where the table holds several."""
    error: ErrorSection | None = None
    """Of the lab and the model together. Left out, it is [inferred](methods.md#unknown-error)."""
    heads: HeadsSection | None = None
    """Measured heads."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.table or (self.heads and self.heads.table and not self.error)):
            raise ValueError("give a `table` of samples, or `heads` with their table")
        return self
