"""Which engine is run, and how. The study file's `engine` section documents each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EngineSettings:
    name: str = "builtin"
    timeout: float = 3600
    time_step: float | None = None
    flow_program: str | None = None
    transport_program: str | None = None
