"""The sources' parameters: reading them, drawing them, and turning them into releases."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plumewise.errors import StudyError
from plumewise.study.aquifer import Aquifer
from plumewise.study.parameters import Parameters, read_value
from plumewise.study.priors import NORMAL_REACH, Prior, Priors, quantiles, span
from plumewise.study.releases import END, KEYS, START, WATER_RATE, WIDTH, X, Y, expand
from plumewise.study.schema.study import SourceSection

MOST_ALIKE = 5


@dataclass(frozen=True)
class Sources(Parameters):
    """Every source's `KEYS` come first, then the parameters of histories and suspects."""

    names: tuple[str, ...]

    @property
    def has_extras(self) -> bool:
        return len(self.values) > WIDTH * len(self.names)

    @cached_property
    def alike(self) -> list[list[str]]:
        """Groups of sources that nothing but their names tells apart."""
        groups: dict[tuple, list[str]] = {}
        for name in self.names:
            own = ((key.rpartition("."), value) for key, value in self.values.items())
            groups.setdefault(tuple((key[2], v) for key, v in own if key[0] == name), []).append(
                name
            )
        return [group for group in groups.values() if 1 < len(group) <= MOST_ALIKE]

    @cached_property
    def ranked(self) -> np.ndarray:
        """Pairs of places among the values, of which the first must not be the smaller.

        Alike suspects are present in the order of their names. That keeps one of several equal
        copies of the posterior, and keeps each source under one name while chains run.
        """
        names = list(self.values)
        pairs = [
            [names.index(f"{name}.present") for name in pair]
            for group in self.alike
            for pair in itertools.pairwise(group)
            if f"{group[0]}.present" in names
        ]
        return np.array(pairs, int).reshape(-1, 2)

    @cached_property
    def layout(self) -> np.ndarray:
        """For `expand`."""
        place = {name: number for number, name in enumerate(self.values)}
        return np.array(
            [
                (
                    sum(is_shape(each) and each.rpartition(".")[0] == name for each in place) or 1,
                    place.get(f"{name}.smoothness", -1),
                    place.get(f"{name}.present", -1),
                )
                for name in self.names
            ]
        )

    @property
    def owners(self) -> np.ndarray:
        """The source of each release."""
        return np.repeat(np.arange(len(self.names)), self.layout[:, 0])

    def flat_releases(self, uncertain: np.ndarray) -> np.ndarray:
        """(draw, release and key) from (draw, parameter)."""
        values = self.at(uncertain)
        if not self.has_extras:
            return values
        releases = np.empty((len(values), WIDTH * len(self.owners)))
        for given, made in zip(values, releases):
            expand(self.layout, given, made)
        return releases

    def releases(self, uncertain: np.ndarray) -> np.ndarray:
        """(release, key) at these values of the uncertain parameters."""
        return self.flat_releases(uncertain[None]).reshape(-1, WIDTH)

    def spans(self) -> np.ndarray:
        """(source, key, lowest and highest)."""
        spans = [span(value) for value in self.values.values()]
        return np.reshape(spans[: WIDTH * len(self.names)], (-1, WIDTH, 2))

    def alter_flow(self) -> bool:
        """Whether the flow depends on an uncertain parameter."""
        spans = self.spans()
        injecting = spans[spans[:, WATER_RATE, 1] > 0]
        return bool(np.ptp(injecting[:, [X, Y, WATER_RATE]], axis=2).any())

    def possible(self, uncertain: np.ndarray, aquifer: Aquifer) -> np.ndarray:
        """Which rows of (draw, parameter) lie in the aquifer and end after they start."""
        values = self.at(uncertain)
        keys = values[:, : WIDTH * len(self.names)].reshape(len(uncertain), -1, WIDTH).T
        in_order = (values[:, self.ranked[:, 0]] >= values[:, self.ranked[:, 1]]).all(axis=1)
        return in_order & (aquifer.holds(keys[X], keys[Y]) & (keys[START] < keys[END])).all(axis=0)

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


def is_shape(parameter: str) -> bool:
    """One of the normal scores behind a history, which mean nothing by themselves."""
    return parameter.rpartition(".")[2].startswith("shape_")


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
    for section in sections:
        values |= _extras(section, values)
    return Sources(values, tuple(section.name for section in sections))


def _extras(section: SourceSection, values: dict[str, float | Prior]) -> Priors:
    name, extras = section.name, {}
    if section.history:
        window = span(values[f"{name}.end"])[1] - span(values[f"{name}.start"])[0]
        extras["smoothness"] = Prior(window / section.history.steps / 2, 10 * window, log=True)
        score = Prior(-NORMAL_REACH, NORMAL_REACH, sd=1)
        extras |= {f"shape_{step + 1}": score for step in range(section.history.steps)}
    if section.probability:
        extras["present"] = Prior(section.probability - 1, section.probability)
    return {f"{name}.{key}": prior for key, prior in extras.items()}
