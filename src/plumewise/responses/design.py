"""The engine runs that responses learn from, are corrected by and are tested on."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from plumewise.batch import Batch
from plumewise.responses.response import Network
from plumewise.seeds import generator
from plumewise.site.aquifer import Aquifer
from plumewise.site.releases import CONCENTRATION, MASS_RATE, START, STEP_COUNT, alone
from plumewise.site.space import SiteSpace


class Runs(NamedTuple):
    points: np.ndarray  # (run, uncertain parameter)
    samples: np.ndarray  # (run, sample), above the background
    heads: np.ndarray  # (run, well)
    # (run, release, sample): each release alone, at a unit rate where its source follows one.
    # It has no releases unless a surrogate is to learn each source by itself.
    units: np.ndarray

    @property
    def observations(self) -> np.ndarray:
        return np.c_[self.samples, self.heads]

    def take(self, rows: slice | np.ndarray) -> Runs:
        return Runs(*(each[rows] for each in self))


def joined(*runs: Runs) -> Runs:
    return Runs(*map(np.concatenate, zip(*runs)))


def design(space: SiteSpace, aquifer: Aquifer, sizes: tuple[int, int], seed: int) -> np.ndarray:
    """Draw one Latin hypercube for training, and then one for testing."""
    parts = zip(("training", "testing"), sizes)
    return np.vstack([space.hypercube(aquifer, generator(seed, name), n) for name, n in parts])


def follows_rate(space: SiteSpace, source: int) -> bool:
    """Tell whether a source is given by its mass rate, and not by a concentration."""
    return not space.spans()[source, CONCENTRATION, 1]


@dataclass(frozen=True)
class Runner:
    """Runs an engine at draws of a site's parameters, and observes each run."""

    simulator: Any  # a `Simulator`, or one of the user's own model
    space: SiteSpace
    network: Network
    by_source: bool = False  # Each release is also run alone.

    def run(self, points: np.ndarray, k: np.ndarray, batch: Batch | None = None) -> Runs:
        """Run all `points`, or a batch's share of them. `k` may have a row for each run."""
        batch = batch or Batch(0, "", 0, len(points))  # A run draws no random numbers.
        points, places = points[batch.realizations], self.network.head_places

        def one_run(row: int, _: np.random.Generator) -> tuple:
            values, releases = self.space.named(points[row]), self.space.releases(points[row])
            simulator, own_k = self.simulator.at(k if k.ndim == 1 else k[row], values)
            return (
                simulator.samples(own_k, releases, self.network.sampling),
                simulator.heads(own_k, releases, places) if len(places) else np.empty(0),
                self._units(simulator, own_k, releases),
            )

        return Runs(points, *map(np.array, zip(*batch.each("engine runs", one_run))))

    def baseline(self, k: np.ndarray) -> np.ndarray:
        """Give the observations that the user's model makes with no source of the study's."""
        model = self.simulator.aquifer.model
        if not (model and model.has_sources):
            return np.zeros(self.network.size)
        releases = self.space.releases(self.space.draw(self.simulator.aquifer, generator(0), 1)[0])
        releases[:, MASS_RATE] = 0
        return self.simulator.samples(k, releases, self.network.sampling)

    def _units(self, simulator: Any, k: np.ndarray, releases: np.ndarray) -> np.ndarray:
        """A source that follows no rate is run whole, and is given to its first release."""
        space, sampling = self.space, self.network.sampling
        units = np.zeros((len(releases) * self.by_source, self.network.samples))
        for source in range(len(space.sources) * self.by_source):
            own = space.owners == source
            rows = np.flatnonzero(own)
            if not follows_rate(space, source):
                units[rows[0]] = simulator.samples(k, alone(releases, own), sampling)
                continue
            # In steady flow, each step of a history is the first one, delayed.
            alike = space.layout[source, STEP_COUNT] if simulator.aquifer.flow.steady else 1
            for group in [rows[:alike], *rows[alike:, None]]:
                single = releases[group[:1]]
                single[:, MASS_RATE], start = 1, single[0, START]
                if sampling.time.max() <= start:
                    continue
                times = (sampling.time + start - releases[group, START, None]).clip(start)
                well = np.tile(sampling.well, len(group))
                shifted = replace(sampling, well=well, time=times.ravel())
                with_water = np.vstack([alone(releases, own)[~own], single])
                units[group] = simulator.samples(k, with_water, shifted).reshape(times.shape)
        return units
