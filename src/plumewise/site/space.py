"""The parameter space of a site: which of its draws are possible, and the releases of each."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plumewise.errors import StudyError
from plumewise.parameters.priors import Priors, quantiles
from plumewise.parameters.space import Effect, ParameterSpace
from plumewise.site.aquifer import Aquifer
from plumewise.site.placement import encloses
from plumewise.site.releases import (
    END,
    FIRST_KEY,
    KEYS,
    LATER_STEPS,
    PLACEMENT,
    PRESENCE_AT,
    RESIDUAL_AT,
    ROW_COUNT,
    SMOOTHNESS_AT,
    START,
    STEP_COUNT,
    WIDTH,
    X,
    Y,
    expand,
)
from plumewise.site.sources import (
    FRACTION,
    MASS,
    OPEN_FROM,
    PRESENT,
    SMOOTHNESS,
    parameter_name,
    shape_key,
)

MOST_ALIKE = 5


@dataclass(frozen=True)
class SiteSpace(ParameterSpace):
    """The sources' parameters, with those of the medium and of the error that are uncertain."""

    @cached_property
    def sources(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(p.source for p in self.parameters.values() if p.source))

    def of_source(self, source: str) -> dict[str, str]:
        """Give the names of a source's parameters, by their keys."""
        return {p.key: name for name, p in self.parameters.items() if p.source == source}

    @cached_property
    def layout(self) -> np.ndarray:
        """Each source's row for `expand`."""
        rows = []
        for source in self.sources:
            keys = self.of_source(source)
            steps = next(step for step in itertools.count() if shape_key(step) not in keys)
            count = (steps or 1) + LATER_STEPS * (OPEN_FROM in keys) + (FRACTION in keys)
            wanted = KEYS[0], SMOOTHNESS, shape_key(0), PRESENT, OPEN_FROM, MASS, FRACTION
            places = [self.place(parameter_name(source, key)) for key in wanted]
            rows.append([count, steps or 1, *places])
        return np.array(rows, int).reshape(-1, RESIDUAL_AT + 1)

    @property
    def owners(self) -> np.ndarray:
        """The number of each release's source."""
        return np.repeat(np.arange(len(self.sources)), self.layout[:, ROW_COUNT])

    @property
    def suspects(self) -> dict[str, str]:
        """The name of each suspect's presence, by the suspect."""
        names = {source: parameter_name(source, PRESENT) for source in self.sources}
        return {source: name for source, name in names.items() if name in self.priors}

    @property
    def has_history_or_suspect(self) -> bool:
        return bool(((self.layout[:, STEP_COUNT] > 1) | (self.layout[:, PRESENCE_AT] >= 0)).any())

    @property
    def first_release(self) -> float:
        return float(self.spans()[:, START, 0].min(initial=np.inf))

    @property
    def modelled(self) -> Priors:
        """The priors of what an engine's run depends on."""
        return self.priors_with(*(set(Effect) - {Effect.NONE}))

    def is_linear_in(self, name: str) -> bool:
        """Tell whether a surrogate leaves a parameter out, and scales its unit responses by it."""
        parameter = self.parameters[name]
        by_rate = parameter.effect == Effect.AMPLITUDE and parameter.key != "concentration"
        return by_rate and self.has_history_or_suspect

    @cached_property
    def alike(self) -> list[list[str]]:
        """Groups of sources that nothing but their names tells apart."""
        groups: dict[tuple, list[str]] = {}
        for source in self.sources:
            own = tuple((key, self.values[name]) for key, name in self.of_source(source).items())
            groups.setdefault(own, []).append(source)
        return [group for group in groups.values() if 1 < len(group) <= MOST_ALIKE]

    @cached_property
    def ranked(self) -> np.ndarray:
        """Pairs of places among the values, of which the first must not be the smaller.

        Alike suspects are present in the order of their names. That keeps one of several equal
        copies of the posterior, and keeps each source under one name while chains run.
        """
        pairs = [
            self.places(*(self.suspects[source] for source in pair))
            for group in self.alike
            for pair in itertools.pairwise(group)
            if group[0] in self.suspects
        ]
        return np.array(pairs, int).reshape(-1, 2)

    def releases(self, draws: np.ndarray) -> np.ndarray:
        """Give the releases of a draw, or of an array of draws, as (..., release, key)."""
        values = self.at(np.atleast_2d(draws))
        releases = np.ascontiguousarray(values[:, self._key_places[self.owners]])
        is_plain = (self.layout[:, SMOOTHNESS_AT:] < 0).all()
        for given, made in () if is_plain else zip(values, releases):
            expand(self.layout, given, made)
        return releases.reshape(*draws.shape[:-1], -1, WIDTH)

    def spans(self) -> np.ndarray:
        """Give the range of each source's `KEYS`, as (source, key, lowest and highest)."""
        return self.limits()[self._key_places]

    def search_area(self, source: str, aquifer: Aquifer) -> tuple[np.ndarray, np.ndarray]:
        """Give a source's box, as (x or y, lowest and highest), and the edges of its polygon."""
        spans = self.spans()[self.sources.index(source)]
        return spans[[X, Y]], aquifer.placements[int(spans[PLACEMENT, 0])].search

    def possible(self, draws: np.ndarray, aquifer: Aquifer) -> np.ndarray:
        """Tell the draws whose sources lie where they may, and end after they start."""
        values = self.at(draws)
        keys = values[:, self._key_places].T
        in_order = (values[:, self.ranked[:, 0]] >= values[:, self.ranked[:, 1]]).all(axis=1)
        for x, y, number in zip(keys[X], keys[Y], keys[PLACEMENT, :, 0].astype(int)):
            in_order &= encloses(aquifer.placements[number].search, x, y)
        return in_order & (aquifer.cells.holds(keys[X], keys[Y]) & (keys[START] < keys[END])).all(
            axis=0
        )

    def typical(self, aquifer: Aquifer) -> np.ndarray:
        """Give a possible draw near the middle of the priors, with every suspect present."""
        middles = {name: float(prior.quantile(0.5)) for name, prior in self.priors.items()}
        middle = np.array([*(middles | dict.fromkeys(self.suspects.values(), 1e-9)).values()])
        draws = np.vstack([middle, self.draw(aquifer, np.random.default_rng(0), 200)])
        draws = draws[self.possible(draws, aquifer)]
        return draws[(((draws - middle) / draws.std(axis=0)) ** 2).sum(axis=1).argmin()]

    def hypercube(self, aquifer: Aquifer, rng: np.random.Generator, count: int) -> np.ndarray:
        """Draw a Latin hypercube over the priors. Impossible points give way to plain draws."""
        strata = rng.permuted(np.tile(np.arange(count), (len(self.priors), 1)), axis=1).T
        points = quantiles(self.priors, (strata + rng.random(strata.shape)) / count)
        impossible = ~self.possible(points, aquifer)
        points[impossible] = self.draw(aquifer, rng, impossible.sum())
        return points

    def draw(self, aquifer: Aquifer, rng: np.random.Generator, count: int) -> np.ndarray:
        """Draw from the priors, keeping only what is possible."""
        if not (self.priors and count):
            return np.empty((count, len(self.priors)))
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

    @property
    def _key_places(self) -> np.ndarray:
        return self.layout[:, FIRST_KEY, None] + np.arange(WIDTH)
