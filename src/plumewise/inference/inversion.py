"""All that a posterior rests on, and the problem that it poses on a response."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import numpy as np
import xarray as xr

from plumewise.inference.errors.bend import (
    Bend,
    apparent_values,
    bend_of,
    bent_parameters,
    shift_by_cells,
)
from plumewise.inference.errors.density import standard_misses
from plumewise.inference.fit import add_fit
from plumewise.inference.infer import Problem
from plumewise.inference.likelihood import ResponseLikelihood, support_of
from plumewise.inference.observations import (
    NO_HEADS,
    Observations,
    observations_of,
    observed_density,
)
from plumewise.inference.posterior import draws_of
from plumewise.inference.relabel import relabeller
from plumewise.parameters.space import ParameterSpace
from plumewise.responses.corrected import Corrected, corrected, no_correction
from plumewise.responses.design import Runs
from plumewise.responses.misses import CarriedError, Misses, no_error
from plumewise.responses.response import MANY_SAMPLES, Network, predict_all
from plumewise.responses.surrogate import Surrogate
from plumewise.responses.table import ResponseTable, table_response
from plumewise.site.aquifer import Aquifer
from plumewise.site.samples import Heads, LabResults, Sampling
from plumewise.site.sources import PRESENT
from plumewise.site.space import SiteSpace

# The draws that show how the samples are fitted.
MOST_FIT_DRAWS, LEAST_FIT_DRAWS, MOST_FIT_VALUES = 2000, 200, 2_000_000


class StandIn(NamedTuple):
    """What is sampled in the engine's place: a response, and the error that it is known to have."""

    response: Corrected
    error: CarriedError


@dataclass(frozen=True)
class Inversion:
    space: SiteSpace
    aquifer: Aquifer
    sampling: Sampling
    results: LabResults
    heads: Heads = NO_HEADS
    cell: float = 0.0  # the size of the cells that are solved on, where their error is allowed for

    @property
    def network(self) -> Network:
        return Network(self.sampling, self.heads.places)

    @property
    def observed(self) -> np.ndarray:
        """The observations as a response would give them, without the background."""
        return np.r_[
            (self.results.concentration - self.aquifer.background).clip(0), self.heads.head
        ]

    def observations(self, carried: CarriedError) -> Observations:
        return observations_of(
            self.space, self.aquifer.background, self.sampling, self.results, self.heads, carried
        )

    def error_in_samples(self, misses: Misses | None, level: np.ndarray) -> CarriedError:
        """Carry misses that were measured on the samples alone. The heads get none."""
        if misses is None:
            return no_error(len(level))
        patterns, variance = misses.carried(level[: self.network.samples])
        heads = 0, len(self.heads.head)
        return CarriedError(np.pad(patterns, ((0, 0), heads)), np.pad(variance, heads))

    def stand_in(self, inner: ResponseTable | Surrogate, misses: Misses | None = None) -> StandIn:
        """Take a response as it is, with any misses that were measured over the priors."""
        response = table_response(inner, self.space) if isinstance(inner, ResponseTable) else inner
        return StandIn(
            corrected(response, no_correction(self.space, self.network), self.space),
            misses.carried(self.observed) if misses else no_error(self.network.size),
        )

    def sample_error(self, stand_in: StandIn, runs: Runs) -> float:
        """Give the response's error at these runs, as a root mean square of the samples' sd."""
        response, observations = stand_in.response, self.observations(stand_in.error)
        # The engine ran on the cells of the fit, and not on infinitely fine ones.
        correction = response.correction._replace(grid_shift=0 * response.correction.grid_shift)
        values = self.space.at(runs.points)
        own, engine = (
            observations.with_background(values, each)
            for each in (
                predict_all(response._replace(correction=correction), values),
                runs.samples,
            )
        )
        sizes = values[:, observations.size_places]
        misses = standard_misses(observations.samples, own, engine, sizes)
        return float(np.sqrt(np.mean(misses**2)))

    def density_misses(self, stand_in: StandIn, runs: Runs) -> np.ndarray:
        """Give each run's log-likelihood on the response, less that on the engine."""
        observations, values = self.observations(stand_in.error), self.space.at(runs.points)
        own, engine = (
            [observed_density(observations, *row) for row in zip(values, each)]
            for each in (predict_all(stand_in.response, values), runs.observations)
        )
        return np.subtract(own, engine)

    def bend(self, space: SiteSpace, limits: np.ndarray | None = None) -> Bend:
        by_cells = shift_by_cells(self.cell, self.aquifer.transverse)
        return bend_of(space, self.sampling, self.results, limits, by_cells)

    def problem(self, stand_in: StandIn) -> Problem:
        space, limits = self.space, self.space.limits()
        if isinstance(surrogate := stand_in.response.inner, Surrogate):
            used, bent = surrogate.places, bent_parameters(space)
            limits[used] = limits[used].clip(*surrogate.domain[used].T[..., None])
            ranges = {n: limits[space.place(n)] for n in space.priors if n not in bent}
            space = space.replacing(
                {n: space.priors[n].within(*ends) for n, ends in ranges.items()}
            )
        likelihood = ResponseLikelihood(
            support_of(space, self.aquifer),
            self.bend(space, limits),
            stand_in.response,
            self.observations(stand_in.error),
        )
        return Problem(
            space,
            likelihood,
            partial(space.draw, self.aquifer),
            "dream",
            temper=True,
            relabel=relabeller(space),
            costly=len(self.sampling.time) > MANY_SAMPLES,
            switched=suspects_blocks(space),
        )


def apparent_draws(problem: Problem, draws: np.ndarray) -> np.ndarray:
    """Give the draws as the wells see them, which is how the model must be run."""
    return _bent(cast(ResponseLikelihood, problem.likelihood).bend, problem.space, draws)


def add_apparent(posterior: xr.DataTree, space: ParameterSpace, bend: Bend) -> np.ndarray:
    """Give the draws as the wells see them, and add them as a group if they differ."""
    draws = _bent(bend, space, draws_of(posterior, space.priors))
    if len(bend.places):
        columns = draws.T.reshape(-1, *posterior["sample_stats"].lp.shape)
        true = posterior["posterior"].to_dataset()
        bent = {name: true[name].copy(data=each) for name, each in zip(space.priors, columns)}
        posterior["apparent"] = true.assign(bent)
    return draws


def _bent(bend: Bend, space: ParameterSpace, draws: np.ndarray) -> np.ndarray:
    return apparent_values(bend, space.at(draws))[:, space.template()[1]]


def with_fit(
    posterior: xr.DataTree, problem: Problem, sampling: Sampling, rng: np.random.Generator
) -> xr.DataTree:
    """Add how the posterior fits the observations, and its apparent values if those differ."""
    space, likelihood = problem.space, cast(ResponseLikelihood, problem.likelihood)
    draws = add_apparent(posterior, space, likelihood.bend)
    count = np.clip(MOST_FIT_VALUES // len(sampling.time), LEAST_FIT_DRAWS, MOST_FIT_DRAWS)
    chosen = np.unique(np.linspace(0, len(draws) - 1, count).astype(int))
    values = space.at(draws[chosen])
    predicted = predict_all(likelihood.response, values)
    add_fit(posterior, likelihood.observations, sampling, values, predicted, rng)
    return posterior


def suspects_blocks(space: ParameterSpace) -> np.ndarray:
    """Find each suspect's first and last place in a draw. Its presence comes last."""
    drawn = [space.parameters[name] for name in space.priors]
    owners = [each.source for each in drawn]
    blocks = [(owners.index(each.source), n) for n, each in enumerate(drawn) if each.key == PRESENT]
    return np.array(blocks, int).reshape(-1, 2)
