"""The likelihood of a site on the engine itself, over coordinates whose prior is N(0, I).

A point holds one normal score for each uncertain parameter, and then the white noise of any field.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from plumewise.compiled import compiled
from plumewise.engines.builtin.gradient import FlowRun, TransportRun
from plumewise.engines.mesh import Mesh
from plumewise.engines.model import Model
from plumewise.errors import EngineError
from plumewise.inference.errors.bend import Bend, apparent_values
from plumewise.inference.errors.density import slopes, spreads
from plumewise.inference.inversion import Inversion
from plumewise.inference.joint_field import JointField
from plumewise.inference.joint_moves import (
    redraw_error,
    redraw_field,
    redraw_history,
    switch_suspects,
)
from plumewise.inference.likelihood import is_allowed, is_runnable, support_of
from plumewise.inference.observations import observed_density
from plumewise.parameters.scores import Scores
from plumewise.parameters.space import Block, Effect, ParameterSpace
from plumewise.responses.misses import CarriedError
from plumewise.responses.response import expand_releases
from plumewise.site.medium import varied, varied_k
from plumewise.site.releases import STEP_COUNT, WIDTH
from plumewise.site.sources import PRESENT, SMOOTHNESS
from plumewise.site.space import SiteSpace

NUDGE = 1e-5  # of a score or of an sd, for derivatives by differences
LARGEST_LN_K = 100


class Evaluation(NamedTuple):
    log_likelihood: float
    gradient: Callable[[], np.ndarray]
    # A random vector whose covariance is the Gauss-Newton Hessian.
    probe: Callable[[np.random.Generator], np.ndarray]
    record: dict[str, np.ndarray]  # what is kept of a draw
    allowed: bool  # A trajectory may pass outside a search area, but not end there.
    units: np.ndarray  # (sample, release): the response to a unit rate


IMPOSSIBLE = Evaluation(-np.inf, lambda: np.empty(0), lambda _: np.empty(0), {}, False, np.empty(0))


class JointTarget:
    """K is `field`, or else `k` by cell."""

    def __init__(
        self,
        inversion: Inversion,
        mesh: Mesh,
        carried: CarriedError,
        field: JointField | None = None,
        k: np.ndarray | None = None,
    ) -> None:
        self.inversion, self.mesh, self.field, self.k = inversion, mesh, field, k
        self.site = site = _informed(inversion)
        self.space = ParameterSpace((field.space.parameters if field else {}) | site.parameters)
        self.scores = Scores(self.space.replacing(field.guides if field else {}))
        self.observations = inversion.observations(carried)
        self.support = support_of(site, inversion.aquifer)
        self.bend = inversion.bend(site)
        self.count = len(self.space.priors)
        self.first = len(self.space.values) - len(site.values)  # the place of the site's values
        self.glides = np.ones(self.count + (field.latent.size if field else 0), bool)
        keys = [self.space.parameters[name].key for name in self.space.priors]
        self.glides[: self.count] = ~np.isin(keys, [PRESENT, SMOOTHNESS])
        self.last_failure = "every source drawn lies outside the aquifer"

    def start(self, rng: np.random.Generator) -> np.ndarray:
        point, size = rng.standard_normal(len(self.glides)), len(self.site.priors)
        draw = self.site.draw(self.inversion.aquifer, rng, 1)[0]
        point[self.count - size : self.count] = Scores(self.site).of(draw)
        return point

    def __call__(self, point: np.ndarray) -> Evaluation | None:
        """Give None where the engine fails. That counts as impossible, and is reported."""
        site, observations, first = self.site, self.observations, self.first
        values, by_score = self.scores.values(point[: self.count])
        own, ln_k, measured, direct = values[first:], np.empty(0), 0.0, np.zeros(len(values))
        if self.field:
            ln_k, pull_field = self.field.latent(values[:first], point[self.count :])
            measured, direct[:first] = self.field.log_likelihood(values[:first])
        runnable = is_runnable(self.support, apparent_values(self.bend, own[None])[0])
        if not (runnable and np.abs(ln_k).max(initial=0) < LARGEST_LN_K):
            return IMPOSSIBLE
        k = np.exp(ln_k) if self.k is None else self.k
        count = len(observations.simulated)
        try:
            model = self._model(own, k)
            sampling, places = self.inversion.sampling, self.inversion.heads.places
            run = TransportRun(model, sampling, places) if count else FlowRun(model, places)
        except EngineError as error:
            self.last_failure = str(error)
            return None
        plume = run.samples if isinstance(run, TransportRun) else np.empty(0)
        predicted, steps = np.r_[plume, run.heads], np.zeros(len(values))
        steps[self.scores.places] = NUDGE * by_score
        fit = observed_density(observations, own, predicted)
        simulated, sizes = observations.simulated.copy(), own[observations.size_places]
        sample_sd = spreads(observations.samples, simulated, sizes)
        head_sd = spreads(observations.heads, run.heads, sizes[:0])
        by_sample = slopes(observations.samples, simulated, NUDGE * sample_sd)
        by_head = slopes(observations.heads, run.heads, NUDGE * head_sd)
        for place in first + observations.size_places:
            nudged = own + steps[first:] * (np.arange(len(own)) == place - first)
            direct[place] = (observed_density(observations, nudged, predicted) - fit) / steps[place]

        def pull_back(by_sample: np.ndarray, by_head: np.ndarray, direct: np.ndarray) -> np.ndarray:
            by_value, by_noise = direct.copy(), np.empty(0)
            if isinstance(run, TransportRun):
                by_ln_k, by_release = run.pull_back(by_sample * (plume > 0), by_head)
                by_value[first:] += _through_releases(
                    self.bend, site.layout, own, steps[first:], by_release
                )
            else:
                by_ln_k = run.pull_back(by_head)
            if observations.background_place >= 0:
                by_value[first + observations.background_place] += by_sample.sum()
            by_value[first:] += self._through_medium(run, own, steps[first:], k)
            if self.field:
                by_field, by_noise = pull_field(np.bincount(self.mesh.parent, by_ln_k))
                by_value[:first] += by_field
            return np.concatenate([by_value[self.scores.places] * by_score, by_noise])

        def probe(rng: np.random.Generator) -> np.ndarray:
            noises = (rng.standard_normal(len(sd)) / sd for sd in (sample_sd, head_sd))
            return pull_back(next(noises), next(noises), direct * rng.standard_normal(len(direct)))

        return Evaluation(
            fit + measured,
            lambda: pull_back(by_sample, by_head, direct),
            probe,
            {"values": values[self.scores.places], "predicted": predicted, "ln_k": ln_k},
            is_allowed(self.support, own),
            run.units if isinstance(run, TransportRun) else np.empty(0),
        )

    def jump(
        self, point: np.ndarray, at: Evaluation, power: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Move what trajectories move slowly, or not at all."""
        if self.observations.size_places.size:
            point = redraw_error(self, point, at, power, rng)
        if self.field and self.field.space.priors:
            point = redraw_field(self, point, power, rng)
        if self.glides.all():
            return point
        scores = point[: self.count]
        if self.site.suspects:
            scores = switch_suspects(self, scores, at, power, rng)
        for source in np.flatnonzero(self.site.layout[:, STEP_COUNT] > 1):
            scores = redraw_history(self, scores, int(source), rng)
        return np.concatenate([scores, point[self.count :]])

    def site_values(self, scores: np.ndarray) -> np.ndarray:
        return self.scores.values(scores)[0][self.first :]

    def releases(self, values: np.ndarray) -> np.ndarray:
        releases = np.empty((len(self.site.owners), WIDTH))
        _bent_releases(self.bend, self.site.layout, values, releases)
        return releases

    def _model(self, values: np.ndarray, k: np.ndarray) -> Model:
        aquifer = self.inversion.aquifer
        named = {name: values[self.site.place(name)] for name in self.site.priors_in(Block.MEDIUM)}
        mesh = self.mesh.of(varied(aquifer, named)) if named else self.mesh
        return Model(mesh, mesh.conductivity(varied_k(aquifer, k, named)), self.releases(values))

    def _through_medium(
        self, run: TransportRun | FlowRun, values: np.ndarray, steps: np.ndarray, k: np.ndarray
    ) -> np.ndarray:
        """Give the gradient by the medium's values, of what the run last pulled back."""
        gradient = np.zeros(len(values))
        flow = run.water.flow if isinstance(run, TransportRun) else run.flow
        for name in self.site.priors_in(Block.MEDIUM).keys() & self.site.modelled.keys():
            place, nudged = self.site.place(name), values.copy()
            nudged[place] += steps[place]
            known_flow = None if self.site.parameters[name].effect == Effect.FLOW else flow
            gradient[place] = run.change(self._model(nudged, k), known_flow) / steps[place]
        return gradient


def _informed(inversion: Inversion) -> SiteSpace:
    """Without samples, only what sets the flow is informed. The rest is held near its middle."""
    space = inversion.space
    if len(inversion.sampling.time):
        return space
    informed = space.priors_with(Effect.FLOW).keys() & space.priors_in(Block.MEDIUM).keys()
    typical = space.named(space.typical(inversion.aquifer))
    return space.replacing({name: value for name, value in typical.items() if name not in informed})


@compiled
def _bent_releases(bend: Bend, layout: np.ndarray, values: np.ndarray, made: np.ndarray) -> None:
    bend.apply(values)
    expand_releases(layout, bend.apparent, made)


@compiled
def _through_releases(
    bend: Bend, layout: np.ndarray, values: np.ndarray, steps: np.ndarray, by_release: np.ndarray
) -> np.ndarray:
    """Turn a gradient by the releases into one by each value that has a step."""
    here, there = np.empty(by_release.shape), np.empty(by_release.shape)
    gradient, nudged = np.zeros(len(values)), values.copy()
    _bent_releases(bend, layout, values, here)
    for place in np.flatnonzero(steps):
        nudged[place] += steps[place]
        _bent_releases(bend, layout, nudged, there)
        nudged[place] = values[place]
        for row, key in np.ndindex(here.shape):
            if there[row, key] != here[row, key]:
                change = there[row, key] - here[row, key]
                gradient[place] += by_release[row, key] * change / steps[place]
    return gradient
