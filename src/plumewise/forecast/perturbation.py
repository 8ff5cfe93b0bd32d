"""The forward runs that correct an emulator of the user's own model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from plumewise.batch import Batch
from plumewise.fields.likelihood import field_likelihood, weighted_draws
from plumewise.forecast.fields import simulate_fields
from plumewise.responses.design import samples_at
from plumewise.seeds import generator
from plumewise.site.conductivity import Measurements, RandomField
from plumewise.site.releases import MASS_RATE
from plumewise.site.samples import Sampling
from plumewise.site.sources import Sources


@dataclass
class ForwardRuns:
    """Each has its own field, where the study has a random one. They are kept in `ln_k`."""

    simulator: Any
    sources: Sources
    sampling: Sampling
    random_field: RandomField | None
    data: Measurements
    seed: int
    scenario: str
    ln_k: list[np.ndarray] = field(default_factory=list)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        k, seed, scenario = self.simulator.own.k, self.seed, self.scenario
        if self.random_field:
            rng = generator(seed, scenario, "parameters")
            drawn, weights = weighted_draws(
                self.random_field, field_likelihood(self.random_field, self.data), rng
            )
            batch = Batch(seed, scenario, len(self.ln_k), len(self.ln_k) + len(points))
            draws = drawn[rng.choice(len(drawn), len(drawn), p=weights)]
            made = simulate_fields(
                batch, self.simulator.own.cells, self.random_field, self.data, draws, k
            )
            self.ln_k += list(made.ln_k.values)
            k = np.exp(made.ln_k.values)
        return samples_at(points, self.simulator, k, self.sources, self.sampling)

    def baseline(self) -> np.ndarray:
        """The samples with no source of the study's."""
        if not self.simulator.own.has_sources:
            return np.zeros(len(self.sampling.time))
        releases = self.sources.releases(
            self.sources.draw(self.simulator.aquifer, generator(0), 1)[0]
        )
        releases[:, MASS_RATE] = 0
        return self.simulator.samples(self.simulator.own.k, releases, self.sampling)
