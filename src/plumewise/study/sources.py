"""Sources as a table of parameters: one row a source, one column a key."""

from dataclasses import dataclass

import numpy as np

from plumewise.errors import StudyError
from plumewise.study.aquifer import Aquifer
from plumewise.study.parameters import Parameters, read_value
from plumewise.study.priors import Prior, quantiles, span
from plumewise.study.schema.study import SourceSection

KEYS = ("x", "y", "start", "end", "mass_rate", "water_rate", "concentration")
X, Y, START, END, MASS_RATE, WATER_RATE, CONCENTRATION = range(len(KEYS))
WIDTH = len(KEYS)


@dataclass(frozen=True)
class Sources(Parameters):
    @property
    def names(self) -> list[str]:
        return [name.removesuffix(".x") for name in list(self.values)[::WIDTH]]

    def releases(self, uncertain: np.ndarray) -> np.ndarray:
        """(source, key) at these values of the uncertain parameters."""
        return self.at(uncertain).reshape(-1, WIDTH)

    def spans(self) -> np.ndarray:
        """(source, key, lowest and highest)."""
        return np.array([span(value) for value in self.values.values()]).reshape(-1, WIDTH, 2)

    def alter_flow(self) -> bool:
        """Whether the flow depends on an uncertain parameter."""
        spans = self.spans()
        injecting = spans[spans[:, WATER_RATE, 1] > 0]
        return bool(np.ptp(injecting[:, [X, Y, WATER_RATE]], axis=2).any())

    def possible(self, uncertain: np.ndarray, aquifer: Aquifer) -> np.ndarray:
        """Which rows of (draw, parameter) lie in the aquifer and end after they start."""
        keys = self.at(uncertain).reshape(len(uncertain), -1, WIDTH).T
        return (aquifer.holds(keys[X], keys[Y]) & (keys[START] < keys[END])).all(axis=0)

    def hypercube(self, aquifer: Aquifer, rng: np.random.Generator, count: int) -> np.ndarray:
        """A Latin hypercube over the priors. Impossible points give way to plain draws."""
        strata = rng.permuted(np.tile(np.arange(count), (len(self.priors), 1)), axis=1).T
        points = quantiles(self.priors, (strata + rng.random(strata.shape)) / count)
        impossible = ~self.possible(points, aquifer)
        points[impossible] = self.draw(aquifer, rng, impossible.sum())
        return points

    def draw(self, aquifer: Aquifer, rng: np.random.Generator, count: int) -> np.ndarray:
        """Possible values of the uncertain parameters, from their priors."""
        if not self.priors:
            return np.empty((count, 0))
        found = np.empty((0, len(self.priors)))
        for _ in range(10_000):
            draws = self.from_priors(rng, max(count, 64))
            found = np.vstack([found, draws[self.possible(draws, aquifer)]])
            if len(found) >= count:
                return found[:count]
        raise StudyError(
            "almost no draw of these priors lies in the aquifer and ends after it starts: "
            "narrow them",
            "sources",
        )


def mass_rates(releases: np.ndarray) -> np.ndarray:
    return releases[:, MASS_RATE] + releases[:, WATER_RATE] * releases[:, CONCENTRATION]


def possible_range(key: str, aquifer: Aquifer) -> tuple[float, float]:
    grid, always = aquifer.grid, (-np.inf, np.inf)
    ranges = {"x": (grid.west, grid.east), "y": (grid.south, grid.north)}
    return (ranges | {"start": always, "end": always}).get(key, (0, np.inf))


def read_sources(sections: list[SourceSection], aquifer: Aquifer) -> Sources:
    values: dict[str, float | Prior] = {}
    for index, section in enumerate(sections):
        if f"{section.name}.x" in values:
            raise StudyError(
                f"two sources are named {section.name!r}: rename one", "sources", index
            )
        x, y = section.x, section.y
        if isinstance(x, float) and isinstance(y, float) and not aquifer.holds(x, y):
            raise StudyError(aquifer.outside(f"source {section.name}", x, y), "sources", index)
        for key in KEYS:
            written = getattr(section, key)
            if written is None:
                written = np.inf if key == "end" else 0.0
            try:
                value = read_value(written, possible_range(key, aquifer), ("sources", index, key))
            except StudyError as error:
                prefix = "the source would be outside the aquifer; " if key in "xy" else ""
                raise StudyError(f"{prefix}{error}", *error.key) from None
            values[f"{section.name}.{key}"] = value
        if span(values[f"{section.name}.start"])[0] >= span(values[f"{section.name}.end"])[1]:
            raise StudyError("the release must end after it starts", "sources", index, "end")
    return Sources(values)
