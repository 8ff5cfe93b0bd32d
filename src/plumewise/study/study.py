"""A study with its files read and checked."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from plumewise.engines.settings import EngineSettings
from plumewise.parameters.priors import Priors
from plumewise.parameters.space import Block, Parameter
from plumewise.samplers.settings import SamplerSettings
from plumewise.site.aquifer import Aquifer
from plumewise.site.conductivity import Measurements, RandomField
from plumewise.site.receptor import Receptor
from plumewise.site.samples import Heads, LabResults, Noise, Sampling
from plumewise.site.space import SiteSpace
from plumewise.site.units import Units
from plumewise.study.plan import Plan, make_plan
from plumewise.study.schema.conductivity import FieldSection
from plumewise.study.schema.study import StudyFile

YEAR = 365.25


@dataclass(frozen=True)
class Scenario:
    """One prior set at one noise level."""

    name: str
    prior_set: str | None
    noise: float | None
    space: SiteSpace
    field: RandomField | None

    @property
    def parameters(self) -> dict[str, Parameter]:
        return (self.field.space.parameters if self.field else {}) | self.space.parameters


@dataclass(frozen=True)
class Study:
    path: Path
    file: StudyFile
    units: Units
    engine: EngineSettings
    aquifer: Aquifer
    k: np.ndarray | None  # by cell, where it is no random field; a prior's is its middle
    field: RandomField | None  # where it is not
    measurements: Measurements | None  # None where the study makes its own
    space: SiteSpace
    sampling: Sampling | None
    results: LabResults | None  # None where the study makes its own
    heads: Heads | None
    scenarios: dict[str, Scenario]
    receptors: dict[str, Receptor]
    tables_read: tuple[str, ...]
    analyte: str  # as the table of samples names it, or empty
    backward_fault: str | None = None  # why backward runs of the user's model were given up

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self)

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def parameters(self) -> dict[str, Parameter]:
        return (self.field.space.parameters if self.field else {}) | self.space.parameters

    @property
    def priors(self) -> Priors:
        return (self.field.space.priors if self.field else {}) | self.space.priors

    @property
    def truth(self) -> dict[str, float] | None:
        return self.file.synthetic.truth if self.file.synthetic else None

    @property
    def sampler(self) -> SamplerSettings:
        return SamplerSettings(**self.file.sampler.model_dump())

    @property
    def comparisons(self) -> list[tuple[str, str]]:
        """Each scenario with its controls: the first noise level, and the first prior set."""
        first = next(iter(self.scenarios.values()))
        names = {(each.prior_set, each.noise): name for name, each in self.scenarios.items()}
        pairs = [
            (name, names[control])
            for (prior_set, noise), name in names.items()
            for control in ((prior_set, first.noise), (first.prior_set, noise))
        ]
        return [pair for pair in pairs if pair[0] != pair[1] and self.plan.has_posterior]

    @property
    def field_count(self) -> int:
        section = self.file.aquifer.conductivity
        if not isinstance(section, FieldSection):
            return 0
        return self.plan.realizations if self.space.sources else section.realizations

    @property
    def sharing_sources(self) -> tuple[str, ...]:
        """The sources, if there are several and their plumes add up at receptors."""
        model, sources = self.aquifer.model, self.space.sources
        adding = not (
            self.aquifer.holds_a_source or (model and (model.has_sources or model.obstacle))
        )
        return sources if len(sources) > 1 and self.receptors and adding else ()

    @property
    def mass_time(self) -> float | None:
        """When the released mass is told: at the last sample, or else at the forecast's end."""
        if self.aquifer.holds_a_source:
            return None  # Such a source has no stated rate.
        if self.sampling:
            return float(self.sampling.time.max())
        return float(self.forecast_times[-1]) if self.space.priors_in(Block.SOURCES) else None

    @property
    def first_release(self) -> float:
        return min(each.space.first_release for each in self.scenarios.values())

    @property
    def forecast_times(self) -> np.ndarray:
        return np.unique(self.file.forecast.times if self.file.forecast else [])

    @property
    def present(self) -> np.ndarray:
        """Today, and the time soon after that shows how the plume is changing.

        Either is left out if the forecast does not reach it.
        """
        forecast = self.file.forecast
        today = forecast.today if forecast else None
        if today is None and self.sampling:
            today = float(self.sampling.time.max())
        if forecast is None or today is None or today > (end := max(forecast.times)):
            return np.empty(0)
        age = max(today - self.first_release, 0)
        return np.unique([today, min(today + min(YEAR / self.units.days, age / 10), end)])

    @property
    def key_times(self) -> np.ndarray:
        """The forecast's times, or without one the time of the last sample."""
        if self.sampling and not self.file.forecast:
            return self.sampling.time.max(keepdims=True)
        return self.forecast_times

    def observations(self, scenario: str) -> LabResults | Noise | None:
        level, synthetic = self.scenarios[scenario].noise, self.file.synthetic
        if level is None or synthetic is None:
            return self.results
        return Noise(self.file.seed, level, synthetic.error_floor)

    def on_forward_route(self, fault: str) -> Study:
        """Give the study without backward runs. It is refused if it cannot do without them."""
        study = replace(self, backward_fault=fault)
        study.plan  # noqa: B018
        return study

    def reference_releases(self) -> np.ndarray:
        """Give the true sources of a synthetic study; otherwise a draw near the priors' middle."""
        if self.truth is None:
            return self.space.releases(self.space.typical(self.aquifer))
        return self.space.releases(np.array([self.truth.get(n, 0.0) for n in self.space.priors]))
