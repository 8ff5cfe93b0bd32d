"""The top level of a study file, and its sections about sources, samples and the forecast."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from plumewise.study import limits
from plumewise.study.schema.aquifer import AquiferSection
from plumewise.study.schema.base import (
    Count,
    FolderName,
    NonNegative,
    Pair,
    Positive,
    PriorSection,
    Section,
    TableSection,
    Uncertain,
)
from plumewise.study.schema.settings import (
    EmulatorSection,
    EngineSection,
    SamplerSection,
    SensitivitySection,
)


class UnitsSection(Section):
    """Every number in the study is in these units. A mass is a concentration times a volume."""

    length: str = "m"
    """Such as `m` or `ft`."""
    time: str = "d"
    """Such as `d` or `yr`."""
    concentration: str = "mg/L"
    """Such as `mg/L`, `ug/L` or `kg/m3`."""


class HistorySection(Section):
    """The rate is an unknown curve from `start` to `end`, and `mass_rate` is its average.
    `history: {}` takes the default."""

    steps: Annotated[int, Field(ge=2, le=40)] = 16
    """Equal stretches of time, each with its own rate."""


class SourceSection(Section):
    """A point release. Any of its numbers may be a prior."""

    name: Annotated[str, Field(max_length=80)]
    """Its parameters are called `NAME.x` and so on."""
    x: Uncertain
    """Easting."""
    y: Uncertain
    """Northing."""
    start: Uncertain = 0
    """When the release begins."""
    end: Uncertain | None = None
    """When it stops. Left out, it continues."""
    mass_rate: Uncertain | None = None
    """Mass per time, with no water: g/d in the default units."""
    water_rate: Uncertain | None = None
    """Injected volume per time. The water flows at all times, the solute from `start` to `end`."""
    concentration: Uncertain | None = None
    """Of the injected water."""
    history: HistorySection | None = None
    """For a rate that changes in time. Left out, it is constant."""
    probability: Annotated[float, Field(gt=0, lt=1)] | None = None
    """For a suspect: the chance, before the samples, that it released anything."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        injects = self.water_rate is not None
        if injects != (self.concentration is not None) or injects == (self.mass_rate is not None):
            raise ValueError("give either mass_rate, or both water_rate and concentration")
        if not (self.name[:1].isalnum() and self.name.isprintable()) or "/" in self.name:
            raise ValueError("a source's name starts with a letter or digit and holds no '/'")
        if self.history and (self.end is None or injects):
            raise ValueError("a history needs an end and a mass_rate")
        if self.probability and injects:
            raise ValueError("a suspect needs a mass_rate, as added water would change the flow")
        if self.name == "conductivity":
            raise ValueError("the name 'conductivity' is taken: rename the source")
        return self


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
    """Columns `well`, `x`, `y`, `head`: steady water levels, which inform a random field."""

    error: Positive
    """The sd of each, as a length."""


class ObservationsSection(TableSection):
    """Columns `well`, `x`, `y`, `time`, `concentration`. `<5` is a non-detect."""

    table: str = ""
    """A delimited text file. It may be left out where there are `heads`."""
    analyte: str | None = None
    """The rows to use, where the table has an analyte column."""
    error: ErrorSection | None = None
    """Measurement and model error together. Needed with `table`."""
    heads: HeadsSection | None = None
    """Measured heads."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.table) != bool(self.error) or not (self.table or self.heads):
            raise ValueError("give `table` with `error`, such as {relative: 0.1}, or `heads`")
        return self


class DrillingSection(Section):
    """Where one more sample would tell most. `drilling: {}` takes the defaults."""

    time: float | None = None
    """When it would be taken: one of the forecast's times. Left out, the first."""
    receptor: str | None = None
    """Learn whether this receptor ever passes the threshold. Left out, learn of the sources."""


class ForecastSection(Section):
    times: Annotated[list[float], Field(min_length=1, max_length=limits.FORECAST_TIMES)]
    """When to map the plume."""
    realizations: Annotated[int, Field(ge=2, le=limits.REALIZATIONS)] = 200
    """Ensemble size. A study with nothing uncertain runs once."""
    threshold: Positive | None = None
    """Map the probability of a concentration above this."""
    head_threshold: float | None = None
    """Map the probability of a head above this."""
    receptors: Annotated[dict[str, Pair], Field(max_length=100)] = Field(default_factory=dict)
    """Name and place of each point to forecast at, such as a supply well."""
    batch_size: Count | None = None
    """Realizations a job. Left out, it follows from the grid and the engine."""


class SyntheticSection(Section):
    """Data made by the study itself, in place of tables."""

    truth: dict[str, float] = Field(default_factory=dict)
    """A value for every prior, by parameter name."""
    conductivity_lattice: tuple[Count, Count] = (5, 4)
    """K is measured at this many columns and rows of the reference field."""
    wells: dict[str, Pair] = Field(default_factory=dict)
    """Name and place of each sampled well."""
    times: list[float] = Field(default_factory=list)
    """When every well is sampled."""
    noise_levels: list[Annotated[float, Field(ge=0, le=2)]] = Field(default_factory=list)
    """Relative sd of the noise, one scenario each. The first is the control."""
    noise_draws: Annotated[int, Field(ge=1, le=200)] = 5
    """Relative entropy is repeated over this many draws of the noise."""
    error_floor: Positive = 0.01
    """The likelihood's relative sd where the noise level is lower."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({bool(self.wells), bool(self.times), bool(self.noise_levels)}) > 1:
            raise ValueError("give wells, times and noise_levels together")
        if len({f"{level:g}" for level in self.noise_levels}) < len(self.noise_levels):
            raise ValueError("a noise level is listed twice: remove one")
        return self


class StudyFile(Section):
    name: FolderName
    """Results go to `results/NAME/` under the working directory."""
    seed: int = 1
    """The same seed gives the same numbers."""
    units: UnitsSection = Field(default_factory=UnitsSection)
    """Metres, days and mg/L unless stated."""
    engine: EngineSection = Field(default_factory=EngineSection)
    """A name, or a section with settings."""
    cross_check: Literal["builtin", "mf6", "mt3dms"] | None = None
    """Run the reference model on this engine too, and report the difference."""
    aquifer: AquiferSection
    """The flow and transport model."""
    sources: Annotated[list[SourceSection], Field(min_length=1)]
    """One or more releases."""
    observations: ObservationsSection | None = None
    """Samples, from which the sources' priors are updated."""
    forecast: ForecastSection | None = None
    """Maps of where the plume goes."""
    drilling: DrillingSection | None = None
    """Needs samples and a forecast."""
    synthetic: SyntheticSection | None = None
    """For a study of a method."""
    prior_sets: dict[FolderName, dict[str, PriorSection]] = Field(default_factory=dict)
    """One scenario each. A set replaces the priors that it names."""
    sampler: SamplerSection = Field(default_factory=SamplerSection)
    """A name, or a section with settings."""
    emulator: EmulatorSection = Field(default_factory=EmulatorSection)
    """A name, or a section with settings."""
    sensitivity: SensitivitySection | None = None
    """How strongly the samples respond to each source parameter."""
