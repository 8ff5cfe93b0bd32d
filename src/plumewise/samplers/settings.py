"""How a sampler is run. The study file's `sampler` section documents each setting."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SamplerSettings:
    name: str | None = None
    chains: int = 5
    steps: int | None = None
    kept: int | None = None
    max_steps: int = 5_000_000
    crossover: float = 0.3
    cores: int = 1  # No draw depends on it, and it is no key of a study.
