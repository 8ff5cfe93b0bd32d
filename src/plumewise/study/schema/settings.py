"""Sections that say how to compute, not what is there."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from plumewise.files.sections import Section
from plumewise.study.schema.base import Count, Positive


class NamedSection(Section):
    """A section that may be written as its name alone."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value.lower()} if isinstance(value, str) else value


class EngineSection(NamedSection):
    name: Literal["builtin", "mf6", "mt3dms"] | None = None
    """Left out: `builtin`, or `mf6` for transient flow."""
    flow_program: str | None = None
    """For `mt3dms`: MODFLOW-2005, if it is not `mf2005` on PATH."""
    transport_program: str | None = None
    """For `mt3dms`: MT3DMS or MT3D-USGS, if it is not `mt3dms` or `mt3dusgs` on PATH."""
    time_step: Positive | None = None
    """MODFLOW's longest time step. Left out, it is [chosen](methods.md#time-steps) for you."""
    timeout: Positive = 3600
    """Seconds after which one MODFLOW run counts as hung."""


class SamplerSection(NamedSection):
    name: Literal["metropolis", "dream", "emcee"] | None = None
    """Left out: `metropolis` for conductivity, `dream` for sources."""
    chains: Annotated[int, Field(ge=2, le=200)] = 5
    """Chains run side by side. `emcee` has at least 32 walkers. Joint inference has 4 unless
    this is given, two to a job."""
    steps: Annotated[int, Field(ge=100, le=1_000_000)] | None = None
    """Steps of each chain in the first round. Left out: 20,000; `dream` 50,000; `emcee` 6,000."""
    kept: Annotated[int, Field(ge=20)] | None = None
    """How many of the last steps are kept. Left out: 80%; `dream` 40%; `emcee` 60%."""
    max_steps: Annotated[int, Field(ge=20)] = 5_000_000
    """Rounds double in length until the chains converge or the next would pass this total.
    Joint inference stops at 3,000 trajectories a chain unless this is given."""
    crossover: Annotated[float, Field(gt=0, le=1)] = 0.3
    """The lowest of DREAM's three crossover rates, and the likeliest before they adapt."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kept and self.kept >= (self.steps or 0):
            raise ValueError("give steps too, above kept: the steps before the kept ones tune")
        return self


SurrogateName = Literal["auto", "mlp", "kriging", "svr"]


class MlpSection(Section):
    """Settings of scikit-learn's `MLPRegressor`."""

    hidden: Annotated[tuple[Annotated[int, Field(ge=1, le=1000)], ...], Field(min_length=1)] = (
        32,
        32,
    )
    """Neurons in each hidden layer."""
    activation: Literal["tanh", "relu", "logistic"] = "tanh"
    """Of the hidden layers."""
    solver: Literal["lbfgs", "adam"] = "lbfgs"
    """The optimiser."""
    iterations: Count = 1000
    """The most that it takes."""


class EmulatorSection(NamedSection):
    """What stands in for the engine while the sources are sampled."""

    name: Literal["table"] | SurrogateName | None = None
    """`auto` is the surrogate with the least test error. Left out: `table` where a response table
    is valid, and otherwise `auto`."""
    compare: SurrogateName | None = None
    """Sample on this surrogate too, and report how far it moves each posterior."""
    training: Annotated[int, Field(ge=20, le=5000)] = 500
    """Engine runs that surrogates learn from.
    Your own model has [other defaults](own-model.md#runs)."""
    testing: Annotated[int, Field(ge=10, le=5000)] = 200
    """Further runs that measure their error."""
    refining: Annotated[int, Field(ge=0, le=20_000)] | None = None
    """The most runs that retrain the surrogate near the posterior. Left out: three times
    `training` on the built-in engine, a third of it on others, and 0 with several scenarios."""
    correcting: Annotated[int, Field(ge=40, le=2000)] = 120
    """Where a random field acts [through patterns](methods.md#routes): the runs that show them."""
    batch_size: Count | None = None
    """Runs a job. Left out, it follows from the grid and the engine."""
    carry_error: bool = True
    """Add a surrogate's measured error to the likelihood's."""
    mlp: MlpSection = Field(default_factory=MlpSection)
    """The multi-layer perceptron."""


class SensitivitySection(Section):
    """LH-OAT and Sobol indices of the simulated samples. `sensitivity: {}` takes the defaults."""

    strata: Annotated[int, Field(ge=10, le=100_000)] = 1000
    """Points of the Latin hypercube."""
    step: Annotated[float, Field(gt=0, le=0.25)] = 0.05
    """A share of each prior's range."""
    relative: bool = False
    """Also step by that share of each value. This depends on where the origin is."""
