"""How a study names a table or a shape, and the strict base of all its sections."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, model_validator

Pair = tuple[float, float]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
        coerce_numbers_to_str=True,
    )

    def one_of(self, *keys: str) -> None:
        if sum(getattr(self, key) is not None for key in keys) != 1:
            raise ValueError(f"give exactly one of {', '.join(keys)}")


def by_shape(value: Any) -> str:
    """Choose a union's branch by what was typed, so that one fault gives one message."""
    if isinstance(value, dict | BaseModel):
        return "<mapping>"
    return "<list>" if isinstance(value, list | tuple) else "<number>"


def shapes(expected: str) -> Discriminator:
    return Discriminator(
        by_shape, custom_error_type="shape", custom_error_message=f"write {expected}"
    )


Values = Annotated[
    Annotated[str, Tag("<number>")] | Annotated[list[str], Tag("<list>")],
    shapes("a value, or a list of values"),
]


class TableSection(Section):
    """A table of the user's. It may be written as its file name alone."""

    table: str
    """A delimited text file or an xlsx workbook, relative to the study file."""
    sheet: str | None = None
    """Of a workbook, where more than one has the columns."""
    columns: dict[str, str] = Field(default_factory=dict)
    """The file's own header for each column that is named otherwise, as in `{x: Rechtswert}`."""
    unit: str | None = None
    """The unit of the measured values, where the file does not say and the study's differs."""
    crs: str | None = None
    """Of its coordinates, where it is not the study's."""
    coordinate_unit: str | None = None
    """Of its x and y, where the file leaves that open, such as `m`, `ftUS` or `intl ft`."""
    where: dict[str, Values] = Field(default_factory=dict)
    """Use only the rows with these values, as in `{Aquifer: shallow, Matrix: [WG, W]}`."""
    ignore: list[str] = Field(default_factory=list)
    """The columns that change nothing, though they [seem to](inputs.md#unused-columns)."""
    codes: dict[str, dict[str, Literal["keep", "below", "above", "leave_out"]]] = Field(
        default_factory=dict
    )
    """By header, what the lab's own [codes](inputs.md#flags-and-codes) mean, as in
    `{Flag: {BD: below}}`."""
    leave_out: list[str] = Field(default_factory=list)
    """Wells whose rows are not used."""
    date_order: Literal["day-first", "month-first"] | None = None
    """Needed where the file's dates, such as 03/04/2021, do not show it."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"table": value} if isinstance(value, str) else value


class ShapeSection(Section):
    """A line or a polygon. It may be written as its file name alone, or as its vertices alone."""

    file: str | None = None
    """GeoJSON, a shapefile or a GeoPackage."""
    layer: str | None = None
    """Where the file has several."""
    where: dict[str, str] = Field(default_factory=dict)
    """Use only the features with these attributes, as in `{name: tank farm}`."""
    vertices: Annotated[list[Pair], Field(min_length=2)] | None = None
    """In place of a file: `[[x, y], [x, y], ...]`."""

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, value: Any) -> Any:
        if isinstance(value, str | list):
            return {"file" if isinstance(value, str) else "vertices": value}
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("file", "vertices")
        return self
