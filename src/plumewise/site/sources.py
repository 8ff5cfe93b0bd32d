"""The sources' parameters, and those sampled with them: drawing them, and making releases."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plumewise.errors import StudyError
from plumewise.parameters.priors import Priors, quantiles, span
from plumewise.parameters.space import Parameters
from plumewise.site.aquifer import Aquifer
from plumewise.site.modflow.model import FIELD_SCORES
from plumewise.site.placement import encloses
from plumewise.site.releases import END, KEYS, PLACEMENT, START, WATER_RATE, WIDTH, X, Y, expand
from plumewise.site.samples import ERROR_PARAMETERS

MOST_ALIKE = 5


@dataclass(frozen=True)
class Sources(Parameters):
    """Every source's `KEYS` come first, then the parameters of histories and suspects, then the
    `companions`: what is uncertain of the aquifer and of the error."""

    names: tuple[str, ...]
    companions: tuple[str, ...] = ()

    @property
    def has_extras(self) -> bool:
        return len(self.values) > WIDTH * len(self.names) + len(self.companions)

    @property
    def modelled(self) -> Priors:
        """The priors of what an engine's run depends on."""
        added_later = (*ERROR_PARAMETERS, *FIELD_SCORES, "aquifer.background")
        return {name: prior for name, prior in self.priors.items() if name not in added_later}

    @property
    def vary_aquifer(self) -> bool:
        return any(name in self.companions for name in self.modelled)

    @property
    def infer_error(self) -> bool:
        return ERROR_PARAMETERS[0] in self.companions

    @property
    def flat_width(self) -> int:
        return WIDTH * len(self.owners) + len(self.companions)

    def errors(self, uncertain: np.ndarray) -> np.ndarray:
        """The error's parameters, which come last, or none."""
        count = len(ERROR_PARAMETERS) * self.infer_error
        return uncertain[..., uncertain.shape[-1] - count :]

    def named(self, uncertain: np.ndarray) -> dict[str, float]:
        return dict(zip(self.priors, map(float, uncertain)))

    @cached_property
    def alike(self) -> list[list[str]]:
        """Groups of sources that nothing but their names tells apart."""
        groups: dict[tuple, list[str]] = {}
        for name in self.names:
            own = (
                (key.rpartition("."), value)
                for key, value in self.values.items()
                if key not in self.companions
            )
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
            ],
            int,
        ).reshape(-1, 3)

    @property
    def owners(self) -> np.ndarray:
        """The source of each release."""
        return np.repeat(np.arange(len(self.names)), self.layout[:, 0])

    def flat_releases(self, uncertain: np.ndarray) -> np.ndarray:
        """(draw, release and key, then companion) from (draw, parameter)."""
        values = self.at(uncertain)
        if not self.has_extras:
            return values
        releases = np.empty((len(values), self.flat_width))
        for given, made in zip(values, releases):
            expand(self.layout, given, made)
        return releases

    def releases(self, uncertain: np.ndarray) -> np.ndarray:
        """(..., release, key) at these values of the uncertain parameters."""
        flat = self.flat_releases(np.atleast_2d(uncertain))[:, : WIDTH * len(self.owners)]
        return flat.reshape(*uncertain.shape[:-1], -1, WIDTH)

    def spans(self) -> np.ndarray:
        """(source, key, lowest and highest)."""
        spans = [span(value) for value in self.values.values()]
        return np.reshape(spans[: WIDTH * len(self.names)], (-1, WIDTH, 2))

    def search_area(self, name: str, aquifer: Aquifer) -> tuple[np.ndarray, np.ndarray]:
        """The source's box, as (x or y, lowest and highest), and the edges of its polygon."""
        spans = self.spans()[self.names.index(name)]
        return spans[[X, Y]], aquifer.placements[int(spans[PLACEMENT, 0])].search

    def alter_flow(self) -> bool:
        """Whether the flow depends on an uncertain parameter."""
        spans = self.spans()
        injecting = spans[spans[:, WATER_RATE, 1] > 0]
        return bool(np.ptp(injecting[:, [X, Y, WATER_RATE]], axis=2).any())

    def possible(self, uncertain: np.ndarray, aquifer: Aquifer) -> np.ndarray:
        """Which rows of (draw, parameter) lie where they may and end after they start."""
        values = self.at(uncertain)
        keys = values[:, : WIDTH * len(self.names)].reshape(len(values), -1, WIDTH).T
        in_order = (values[:, self.ranked[:, 0]] >= values[:, self.ranked[:, 1]]).all(axis=1)
        for x, y, number in zip(keys[X], keys[Y], keys[PLACEMENT, :, 0].astype(int)):
            in_order &= encloses(aquifer.placements[number].search, x, y)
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


def is_shape(parameter: str) -> bool:
    """One of the normal scores behind a history, which mean nothing by themselves."""
    return parameter.rpartition(".")[2].startswith("shape_")


def source_of(parameter: str) -> str | None:
    """Name the source that a parameter belongs to. `error.x` has one, and `error.well` has none."""
    owner, _, key = parameter.rpartition(".")
    is_its_own = key in (*KEYS, "smoothness", "present") or is_shape(parameter)
    return owner if is_its_own and owner.partition(".")[0] != "conductivity" else None
