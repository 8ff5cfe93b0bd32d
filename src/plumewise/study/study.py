"""A study with its files read and checked."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plumewise.parameters.priors import Priors
from plumewise.site.aquifer import Aquifer
from plumewise.site.conductivity import Measurements, RandomField
from plumewise.site.receptor import Receptor
from plumewise.site.releases import START
from plumewise.site.samples import Heads, LabResults, Noise, Sampling
from plumewise.site.sources import Sources
from plumewise.site.units import Units
from plumewise.study.schema.conductivity import FieldSection
from plumewise.study.schema.settings import EngineSection
from plumewise.study.schema.study import StudyFile

CORRECTING_RUNS, CHECKING_RUNS = 10, 6


@dataclass(frozen=True)
class Scenario:
    """One prior set at one noise level."""

    name: str
    prior_set: str | None
    noise: float | None
    sources: Sources
    field: RandomField | None


@dataclass(frozen=True)
class Study:
    path: Path
    file: StudyFile
    units: Units
    engine: EngineSection  # with its name and programs settled
    emulator: str
    aquifer: Aquifer
    k: np.ndarray | None  # by cell, where it is no random field; a prior's is its middle
    field: RandomField | None  # where it is not
    measurements: Measurements | None  # None where the study makes its own
    sources: Sources
    sampling: Sampling | None
    results: LabResults | None  # None where the study makes its own
    heads: Heads | None
    scenarios: dict[str, Scenario]
    receptors: dict[str, Receptor]
    tables_read: tuple[str, ...]
    analyte: str  # as the table of samples names it, or empty
    backward_fault: str | None = None  # why backward runs of the user's model were given up

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def priors(self) -> Priors:
        return (self.field.parameters.priors if self.field else {}) | self.sources.priors

    @property
    def truth(self) -> dict[str, float] | None:
        return self.file.synthetic.truth if self.file.synthetic else None

    @property
    def joint(self) -> bool:
        return self.file.joint

    @property
    def perturbs(self) -> bool:
        """Whether samples inform a field of departures from the K of the user's own model."""
        return bool(self.aquifer.model and self.field and self.sampling)

    @property
    def infers_field(self) -> bool:
        return bool(self.field and self.field.parameters.priors and not self.perturbs)

    @property
    def infers_sources(self) -> bool:
        return self.sampling is not None

    @property
    def surrogate(self) -> str | None:
        """The surrogate that is sampled on, in place of the response table or beside it."""
        return self.file.emulator.compare if self.emulator == "table" else self.emulator

    @property
    def refining_runs(self) -> int:
        settings = self.file.emulator
        if self.emulator == "table" or self.perturbs or not settings.carry_error:
            return 0
        usual = settings.training * 3 if self.engine.name == "builtin" else settings.training // 3
        return (
            usual * (len(self.scenarios) == 1) if settings.refining is None else settings.refining
        )

    @property
    def correcting_runs(self) -> int:
        """Forward runs of the user's own model that correct its emulator."""
        if self.perturbs:
            return self.file.emulator.correcting
        return CORRECTING_RUNS * bool(
            self.aquifer.model and self.sampling and self.emulator == "table"
        )

    @property
    def backward_runs(self) -> int:
        """Of the user's own model."""
        if not (self.aquifer.model and self.sampling and self.emulator == "table"):
            return 0
        return len(self.sampling.visits(self.aquifer.model.steady)[0])

    @property
    def is_checked(self) -> bool:
        """Whether the engine is run at the answer, to check what stood in for it."""
        return bool(self.emulator != "table" or self.correcting_runs) and not self.perturbs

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
        sampled = self.infers_field or self.infers_sources
        return [
            (name, control)
            for name, control in pairs
            if sampled
            and not (self.joint or self.refining_runs or self.correcting_runs)
            and name != control
        ]

    @property
    def realizations(self) -> int:
        if self.file.forecast is None:
            return 0
        return self.file.forecast.realizations if self.field or self.sources.priors else 1

    @property
    def field_count(self) -> int:
        section = self.file.aquifer.conductivity
        if not isinstance(section, FieldSection):
            return 0
        return self.realizations if self.sources.names else section.realizations

    @property
    def sharing_sources(self) -> tuple[str, ...]:
        """The sources, if there are several and their plumes add up at receptors."""
        model, held = self.aquifer.model, self.aquifer.holds_a_source
        adding = not (held or (model and (model.has_sources or model.obstacle)))
        return (
            self.sources.names if len(self.sources.names) > 1 and self.receptors and adding else ()
        )

    @property
    def mass_time(self) -> float | None:
        """When the released mass is told: at the last sample, or else at the forecast's end."""
        if self.aquifer.holds_a_source:
            return None  # Such a source has no stated rate.
        if self.sampling:
            return float(self.sampling.time.max())
        uncertain = self.sources.priors.keys() - self.sources.companions
        return float(self.forecast_times[-1]) if uncertain else None

    @property
    def first_release(self) -> float:
        starts = (each.sources.spans()[:, START, 0] for each in self.scenarios.values())
        return min(each.min(initial=np.inf) for each in starts)

    @property
    def forecast_times(self) -> np.ndarray:
        return np.unique(self.file.forecast.times if self.file.forecast else [])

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

    def sampled_priors(self, scenario: str) -> Priors:
        chosen = self.scenarios[scenario]
        field = chosen.field.parameters.priors if chosen.field and not self.perturbs else {}
        return field | (chosen.sources.priors if self.sampling else {})

    def reference_releases(self) -> np.ndarray:
        """The true sources of a synthetic study; otherwise a draw near the priors' middle."""
        priors = self.sources.priors
        if self.truth is not None:
            return self.sources.releases(np.array([self.truth[name] for name in priors]))
        draws = self.sources.draw(self.aquifer, np.random.default_rng(0), 200)
        middle = np.array([prior.quantile(0.5) for prior in priors.values()])
        middle[[name.endswith(".present") for name in priors]] = 1e-9
        draws = np.vstack([middle, draws])
        draws = draws[self.sources.possible(draws, self.aquifer)]
        distance = (((draws - middle) / draws.std(axis=0)) ** 2).sum(axis=1)
        return self.sources.releases(draws[distance.argmin()])
