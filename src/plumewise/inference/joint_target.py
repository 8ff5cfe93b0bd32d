"""The likelihood of a field and its sources together, over coordinates whose prior is N(0, I).

A point holds one normal score for each uncertain parameter, then the field's white noise.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from plumewise.densities import log_density
from plumewise.engines.builtin.gradient import FlowRun, TransportRun
from plumewise.engines.mesh import Mesh
from plumewise.engines.model import Model
from plumewise.errors import EngineError
from plumewise.fields.latent import LatentField
from plumewise.fields.likelihood import field_likelihood, weighted_draws
from plumewise.fields.simulation import FieldSimulator
from plumewise.inference.sample_errors import (
    power_for_shared_misfit,
    sample_errors,
    slopes,
    spreads,
)
from plumewise.parameters.priors import Priors, span
from plumewise.parameters.space import Parameters
from plumewise.seeds import generator
from plumewise.site.aquifer import TRANSPORT, TREND, Aquifer
from plumewise.site.conductivity import FIELD_KEYS, Measurements, RandomField
from plumewise.site.placement import encloses
from plumewise.site.releases import END, START, WIDTH
from plumewise.site.samples import Heads, LabResults, Sampling
from plumewise.site.sources import Sources

FIELD = len(FIELD_KEYS)  # values, which come first
NUDGE = 1e-5
SCORES = np.linspace(-5.5, 5.5, 2201)
NO_HEADS = Heads(np.empty((0, 2)), np.empty(0), 1.0)


@dataclass(frozen=True)
class Site:
    """All that a joint inference rests on."""

    aquifer: Aquifer
    field: RandomField
    measurements: Measurements
    sources: Sources
    sampling: Sampling | None
    results: LabResults | None
    heads: Heads | None

    @property
    def parameters(self) -> Parameters:
        """Without samples nothing informs the sources, and they are left to their priors."""
        sources = self.sources.values if self.sampling else {}
        return Parameters(self.field.parameters.values | sources)


class Evaluation(NamedTuple):
    log_likelihood: float
    gradient: Callable[[], np.ndarray]
    probe: Callable[
        [np.random.Generator], np.ndarray
    ]  # Its covariance is the Gauss-Newton Hessian.
    record: dict[str, np.ndarray]  # what is kept of a draw
    allowed: bool  # A trajectory may pass outside a search area, but not end there.


class JointTarget:
    def __init__(self, site: Site, mesh: Mesh, seed: int) -> None:
        self.site, self.mesh, self.heads = site, mesh, site.heads or NO_HEADS
        simulator = FieldSimulator(
            site.aquifer.grid, site.field.covariance, site.measurements, generator(seed, "path")
        )
        self.measured = field_likelihood(site.field, site.measurements)
        lengths = span(site.field.parameters.values["conductivity.length"])
        nuggets = span(site.field.parameters.values["conductivity.nugget"])
        self.guides = self._guided_by_measurements(generator(seed, "guides"))
        self.field = LatentField(simulator, lengths, nuggets[1] > 0)
        self.known, self.places = site.parameters.template()
        priors = site.parameters.replacing(self.guides).priors.values()
        quantiles = [prior.quantile(ndtr(SCORES)) for prior in priors]
        self.quantiles = np.reshape(quantiles, (-1, len(SCORES)))
        self.size = len(self.places) + self.field.size
        self.errors = site.sampling and site.results and sample_errors(site.sampling, site.results)
        self.names = list(site.parameters.values)
        self.some_releases = site.sources.releases(
            site.sources.draw(site.aquifer, generator(0), 1)[0]
        )
        self.last_failure = "every source drawn lies outside the aquifer"

    def __call__(self, point: np.ndarray) -> Evaluation | None:
        """None where the model cannot run, which counts as impossible."""
        site, count = self.site, len(self.places)
        values, by_score = self._values(point[:count])
        named, end = dict(zip(self.names, values)), FIELD + WIDTH * len(site.sources.names)
        releases = values[FIELD:end].reshape(-1, WIDTH) if site.sampling else self.some_releases
        ln_k, pull_field = self.field(values[:FIELD], point[count:])
        inside = site.aquifer.holds(*releases[:, :2].T) & (releases[:, START] < releases[:, END])
        if not (inside.all() and np.abs(ln_k).max() < 100):
            return None
        aquifer = site.aquifer.with_values(named)
        mesh = self.mesh if aquifer is site.aquifer else self.mesh.of(aquifer)
        model = Model(mesh, mesh.conductivity(np.exp(ln_k)), releases)
        try:
            if site.sampling:
                transport = TransportRun(model, site.sampling, self.heads.places)
            water = transport.water if site.sampling else FlowRun(model, self.heads.places)
        except EngineError as error:
            self.last_failure = str(error)
            return None
        plume = np.maximum(transport.samples, 0) if site.sampling else np.empty(0)
        samples, direct = plume + aquifer.background, np.zeros(len(values))
        fit, by_sample, sd = self._sample_fit(samples, values, direct)
        misses = (self.heads.head - water.heads) / self.heads.error
        measured = self._measured_fit(values[:FIELD], direct)

        def pull_back(by_sample: np.ndarray, by_head: np.ndarray, direct: np.ndarray) -> np.ndarray:
            by_value = direct.copy()
            if site.sampling:
                by_ln_k, by_release = transport.pull_back(by_sample * (plume > 0), by_head)
                by_value[FIELD:end] = by_release.ravel()
            else:
                by_ln_k = water.pull_back(by_head)
            for place, name in enumerate(self.names[end:], end):
                if name == "aquifer.background":
                    by_value[place] = by_sample.sum()
                elif name in TRANSPORT or name in TREND:
                    step = NUDGE * by_score[np.searchsorted(self.places, place)]
                    nudged = self.mesh.of(aquifer.with_values({name: values[place] + step}))
                    by_value[place] = transport.change(nudged.aquifer) / step
            by_field, by_noise = pull_field(np.bincount(self.mesh.parent, by_ln_k))
            by_value[:FIELD] += by_field
            return np.concatenate([by_value[self.places] * by_score, by_noise])

        def probe(rng: np.random.Generator) -> np.ndarray:
            by_head = rng.standard_normal(len(misses)) / self.heads.error
            shaken = direct * rng.standard_normal(len(direct))
            return pull_back(rng.standard_normal(len(sd)) / sd, by_head, shaken)

        return Evaluation(
            fit - misses @ misses / 2 + measured,
            lambda: pull_back(by_sample, misses / self.heads.error, direct),
            probe,
            {"values": values[self.places], "samples": samples, "heads": water.heads, "ln_k": ln_k},
            all(encloses(model.placement(each).search, *each[:2]) for each in releases),
        )

    def _guided_by_measurements(self, rng: np.random.Generator) -> Priors:
        """What the K measurements alone say of the parameters.

        Scores are taken on those guides in place of the priors, which may be so wide that a chain
        would start in an absurd aquifer. The fit makes up the difference.
        """
        parameters, guides = self.site.field.parameters, {}
        drawn, weights = weighted_draws(self.site.field, self.measured, rng)
        for (name, prior), column in zip(parameters.priors.items(), drawn.T):
            centre = np.average(points := prior.to_scale(column), weights=weights)
            sd = np.sqrt(np.average((points - centre) ** 2, weights=weights))
            if sd < 0.7 * points.std():
                guides[name] = replace(prior, centre=centre, sd=max(1.3 * sd, 0.02 * points.std()))
        return guides

    def _values(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All values, and the uncertain ones' slopes by their scores."""
        spacing, rows = SCORES[1] - SCORES[0], np.arange(len(scores))
        place = (np.clip(scores, SCORES[0], SCORES[-2]) - SCORES[0]) / spacing
        below, above = (self.quantiles[rows, place.astype(int) + n] for n in (0, 1))
        values = self.known.copy()
        values[self.places] = below + place % 1 * (above - below)
        return values, (above - below) / spacing

    def _sample_fit(
        self, samples: np.ndarray, values: np.ndarray, by_value: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The fit, its slopes by the samples, and their sd. The error's slopes go in `by_value`."""
        errors, site = self.errors, self.site
        if not (errors and site.sampling and site.results):
            return 0.0, samples, samples
        power = power_for_shared_misfit(site.sampling, site.results)
        first = len(values) - len(errors.unknown)
        errors.unknown[:] = values[first:]
        fit, sd = log_density(errors, samples), spreads(errors, samples, errors.unknown)
        for n, value in enumerate(values[first:]):
            errors.unknown[n] *= 1 + NUDGE
            by_value[first + n] = power * (log_density(errors, samples) - fit) / (NUDGE * value)
            errors.unknown[n] = value
        return power * fit, power * slopes(errors, samples, NUDGE * sd), sd / np.sqrt(power)

    def _measured_fit(self, values: np.ndarray, by_value: np.ndarray) -> float:
        """The K measurements' likelihood of the field's parameters. Its slopes go in `by_value`."""
        if not (self.places < FIELD).any():
            return 0.0
        nudges = NUDGE * np.array([1, values[1], values[2], values[1]])
        points = values + np.vstack([0 * nudges, np.diag(nudges)])
        fits = np.array([log_density(self.measured, point) for point in points])
        for name, guide in self.guides.items():
            column, prior = (
                points[:, self.names.index(name)],
                self.site.field.parameters.priors[name],
            )
            column = column.clip(prior.low, prior.high)
            fits += prior.log_density(column) - guide.log_density(column)
        at, *near = fits
        by_value[:FIELD] = (np.array(near) - at) / nudges
        return at
