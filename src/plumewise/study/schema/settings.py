"""Sections that say how to compute, not what is there."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from plumewise.study.schema.base import Count, Positive, Section


class NamedSection(Section):
    """A section that may be written as its name alone."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value.lower()} if isinstance(value, str) else value


class EngineSection(NamedSection):
    name: Literal["builtin", "mf6"] = "builtin"
    """The flow and transport solver."""
    time_step: Positive | None = None
    """MODFLOW's longest time step. Left out, it is chosen from the flow."""
    timeout: Positive = 3600
    """Seconds after which one MODFLOW run counts as hung."""


class SamplerSection(NamedSection):
    name: Literal["metropolis", "dream"] | None = None
    """Left out: `metropolis` for conductivity, `dream` for sources."""
    chains: Annotated[int, Field(ge=2, le=200)] = 5
    """Chains run side by side."""
    steps: Annotated[int, Field(ge=100, le=1_000_000)] | None = None
    """Steps of each chain in the first round. Left out: 20,000, or 50,000 for `dream`."""
    kept: Annotated[int, Field(ge=20)] | None = None
    """How many of the last steps are kept. Left out: 80%, or 40% for `dream`."""
    max_steps: Count = 5_000_000
    """Rounds double in length until the chains converge or the next would pass this total."""
    crossover: Annotated[float, Field(gt=0, le=1)] = 0.3
    """The lowest of DREAM's three crossover rates, and the likeliest before they adapt."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kept and self.kept >= (self.steps or 0):
            raise ValueError("give steps too, above kept: the steps before the kept ones tune")
        return self
