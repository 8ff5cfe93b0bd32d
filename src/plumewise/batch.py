"""Batches of realizations. Each is seeded by its index, so batching changes no number."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from plumewise.errors import EngineError
from plumewise.progress import Progress
from plumewise.seeds import generator

# Past this many failures the model is at fault, and more runs would only waste time.
MOST_FAILURES = 5


@dataclass(frozen=True)
class Batch:
    seed: int
    scenario: str
    first: int
    end: int

    @property
    def realizations(self) -> np.ndarray:
        return np.arange(self.first, self.end)

    def chosen(self, count: int) -> list[int]:
        """Each realization's posterior draw: the same one for its field and for its sources."""
        streams = (generator(self.seed, self.scenario, "draw", each) for each in self.realizations)
        return [int(rng.integers(count)) for rng in streams]

    def each(self, purpose: str, work: Callable[[int, np.random.Generator], object]) -> list:
        """Do `work` for each realization. Any failure fails the batch: to drop it would bias."""
        progress, done, failures = Progress(purpose), [], []
        for row, realization in enumerate(self.realizations):
            progress.update(row, len(self.realizations))
            try:
                done.append(work(row, generator(self.seed, self.scenario, purpose, realization)))
            except EngineError as error:
                failures.append(f"realization {realization}: {error}")
                if len(failures) == MOST_FAILURES:
                    break
        if failures:
            count = f"{len(failures)} of {len(failures) + len(done)} realizations tried"
            heading = f"{count} in this batch failed, and no forecast is made from the rest:"
            raise EngineError("\n  ".join([heading, *failures]))
        return done
