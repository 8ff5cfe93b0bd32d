"""The top level of a study file, and its smaller sections."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from plumewise import limits
from plumewise.files.sections import Pair, Section, ShapeSection, TableSection
from plumewise.study.schema.aquifer import AquiferSection
from plumewise.study.schema.base import Count, DepthKeys, FolderName, Positive, PriorSection
from plumewise.study.schema.conductivity import FieldSection
from plumewise.study.schema.observations import HeadsSection, ObservationsSection
from plumewise.study.schema.settings import (
    EmulatorSection,
    EngineSection,
    SamplerSection,
    SensitivitySection,
)
from plumewise.study.schema.sources import SourceSection


class UnitsSection(Section):
    """Every number in the study is in these units. A mass is a concentration times a volume."""

    length: str = "m"
    """Such as `m` or `ft`."""
    time: str = "d"
    """Such as `d` or `yr`."""
    concentration: str = "mg/L"
    """Any amount in a volume, such as `ug/L`, `kg/m3`, `pCi/L`, `mmol/L` or `mg/L as N`."""
    time_zero: date | None = None
    """The date of time 0, for a study that has both numbers and dates. With dates alone it is
    1899-12-30, as in a spreadsheet."""


class DrillingSection(Section):
    """Where one more sample would tell most. `drilling: {}` takes the defaults."""

    time: float | None = None
    """When it would be taken: one of the forecast's times. Left out, the first."""
    receptor: str | None = None
    """Learn whether this receptor ever passes the threshold. Left out, learn of the sources."""


class ReceptorSection(DepthKeys):
    """It may be written as its point alone."""

    point: Pair | None = None
    """Such as a supply well."""
    line: ShapeSection | None = None
    """Such as a property line, or a polygon's edge. Its highest concentration counts."""
    pump: str | None = None
    """The name of a pumping well. The water that it pumps counts."""
    clip: bool = False
    """Accept a line that lies partly outside the aquifer, and follow only the rest."""
    threshold: Positive | None = None
    """Left out, the forecast's."""

    @model_validator(mode="before")
    @classmethod
    def _from_point(cls, value: Any) -> Any:
        return {"point": value} if isinstance(value, list | tuple) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("point", "line", "pump")
        if self.pump and (self.layer or self.screen):
            raise ValueError("a pumping well has its own depth: remove layer and screen")
        return self


class ForecastSection(Section):
    times: Annotated[list[float], Field(min_length=1, max_length=limits.FORECAST_TIMES)]
    """When to map the plume."""
    today: float | None = None
    """What "now" and "from now on" count from. Left out, the time of the last sample."""
    realizations: Annotated[int, Field(ge=2, le=limits.REALIZATIONS)] = 200
    """Ensemble size. A study with nothing uncertain runs once."""
    threshold: Positive | None = None
    """Map the probability of a concentration above this."""
    head_threshold: float | None = None
    """Map the probability of a head above this."""
    receptors: Annotated[dict[str, ReceptorSection], Field(max_length=100)] = Field(
        default_factory=dict
    )
    """By name: where to follow the concentration through time."""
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
    crs: str | None = None
    """The projected system of all coordinates, such as `EPSG:32632`. With it, maps are exported."""
    wells: TableSection | None = None
    """Columns `well`, `x`, `y`: the places for every table that has none of its own."""
    engine: EngineSection = Field(default_factory=EngineSection)
    """A name, or a section with settings."""
    cross_check: Literal["builtin", "mf6", "mt3dms"] | None = None
    """Run the reference model on this engine too, and report the difference."""
    aquifer: AquiferSection
    """The flow and transport model."""
    sources: list[SourceSection] = Field(default_factory=list)
    """Without any, the study stops at conductivity fields."""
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
    """How strongly the samples respond to each prior of the sources and of the aquifer."""

    @property
    def engine_name(self) -> str:
        needs_modflow = self.aquifer.periods or self.aquifer.modflow6
        return self.engine.name or ("mf6" if needs_modflow else "builtin")

    @property
    def has_field(self) -> bool:
        return isinstance(self.aquifer.conductivity, FieldSection)

    @property
    def has_samples(self) -> bool:
        measured = self.observations and self.observations.table
        return bool(measured or (self.synthetic and self.synthetic.wells))

    @property
    def heads(self) -> HeadsSection | None:
        return self.observations.heads if self.observations else None

    @property
    def fits_heads(self) -> bool:
        """Whether the heads enter the likelihood. They may also just set a boundary's trend."""
        beyond_trend = not self.aquifer.has_trend or (self.has_field and self.has_samples)
        return bool(self.heads and self.sources and beyond_trend)

    @property
    def obstacle_to_joint(self) -> str | None:
        """Why samples cannot inform a whole field through the built-in engine's gradient."""
        if self.aquifer.modflow6 or self.engine_name != "builtin":
            return f"{self.engine_name} gives no gradient"
        if any(source.held for source in self.sources):
            return "a source that is held at a concentration has no gradient"
        if self.sampler.name or self.emulator.name:
            return "the study names a sampler or an emulator"
        return None

    @property
    def has_field_patterns(self) -> bool:
        return bool(self.has_field and self.has_samples and self.obstacle_to_joint)

    @property
    def is_joint(self) -> bool:
        """Whether Hamiltonian chains run on the engine itself."""
        if self.has_samples:
            return bool(self.has_field and self.sources and not self.obstacle_to_joint)
        return self.fits_heads
