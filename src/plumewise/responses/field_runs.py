"""Engine runs that each have a random field of their own, which show what a field can do."""

from dataclasses import dataclass, field

import numpy as np

from plumewise.batch import Batch
from plumewise.fields.batches import simulate_fields
from plumewise.fields.likelihood import field_likelihood, weighted_draws
from plumewise.responses.design import Runner, Runs
from plumewise.seeds import generator
from plumewise.site.conductivity import Measurements, RandomField


@dataclass
class FieldRuns:
    runner: Runner
    random_field: RandomField
    data: Measurements
    seed: int
    scenario: str
    ln_k: list[np.ndarray] = field(default_factory=list)  # of all runs so far

    def __call__(self, points: np.ndarray) -> Runs:
        aquifer, rng = (
            self.runner.simulator.aquifer,
            generator(self.seed, self.scenario, "parameters"),
        )
        likelihood = field_likelihood(self.random_field, self.data)
        drawn, weights = weighted_draws(self.random_field, likelihood, rng)
        draws = drawn[rng.choice(len(drawn), len(drawn), p=weights)]
        batch = Batch(self.seed, self.scenario, len(self.ln_k), len(self.ln_k) + len(points))
        base = aquifer.model.k if aquifer.model else None
        made = simulate_fields(batch, aquifer.cells, self.random_field, self.data, draws, base)
        self.ln_k += list(made.ln_k.values)
        return self.runner.run(points, np.exp(made.ln_k.values.astype(float)))
