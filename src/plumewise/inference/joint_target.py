"""The likelihood of a field and its sources together, over coordinates whose prior is N(0, I).

A point holds one normal score for each uncertain parameter, then the field's white noise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from plumewise.engines.builtin.gradient import FlowRun, TransportRun
from plumewise.engines.mesh import Mesh
from plumewise.engines.model import Model
from plumewise.errors import EngineError
from plumewise.geostatistics.latent import LatentField
from plumewise.geostatistics.likelihood import field_likelihood
from plumewise.geostatistics.simulation import FieldSimulator
from plumewise.inference.sample_likelihood import sample_log_densities
from plumewise.seeds import generator
from plumewise.study.aquifer import Aquifer
from plumewise.study.conductivity import Measurements, RandomField
from plumewise.study.parameters import Parameters
from plumewise.study.priors import span
from plumewise.study.releases import END, START, WIDTH
from plumewise.study.samples import Heads, Results, Sampling
from plumewise.study.sources import Sources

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
    results: Results | None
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


class JointTarget:
    def __init__(self, site: Site, mesh: Mesh, seed: int) -> None:
        self.site, self.mesh, self.heads = site, mesh, site.heads or NO_HEADS
        simulator = FieldSimulator(
            site.aquifer.grid, site.field.covariance, site.measurements, generator(seed, "path")
        )
        self.field = LatentField(
            simulator, *span(site.field.parameters.values["conductivity.length"])
        )
        self.measured = field_likelihood(site.field, site.measurements)
        self.known, self.places = site.parameters.template()
        quantiles = [prior.quantile(ndtr(SCORES)) for prior in site.parameters.priors.values()]
        self.quantiles = np.reshape(quantiles, (-1, len(SCORES)))
        self.size = len(self.places) + site.aquifer.grid.size
        self.error = site.results.variances() if site.results else np.empty((0, 2))
        self.some_releases = site.sources.releases(
            site.sources.draw(site.aquifer, generator(0), 1)[0]
        )
        self.last_failure = "every source drawn lies outside the aquifer"

    def __call__(self, point: np.ndarray) -> Evaluation | None:
        """None where the model cannot run, which counts as impossible."""
        site, count = self.site, len(self.places)
        values, slopes = self._values(point[:count])
        releases = values[3:].reshape(-1, WIDTH) if site.sampling else self.some_releases
        inside = site.aquifer.holds(*releases[:, :2].T) & (releases[:, START] < releases[:, END])
        ln_k, pull_field = self.field(values[:3], point[count:])
        if not (inside.all() and np.abs(ln_k).max() < 100):
            return None
        model = Model(self.mesh, self.mesh.conductivity(np.exp(ln_k)), releases)
        try:
            if site.sampling:
                transport = TransportRun(model, site.sampling, self.heads.places)
            water = transport.water if site.sampling else FlowRun(model, self.heads.places)
        except EngineError as error:
            self.last_failure = str(error)
            return None
        samples = np.maximum(transport.samples, 0) if site.sampling else np.empty(0)
        sd = np.sqrt(self.error[:, 0] * samples**2 + self.error[:, 1])
        fit, by_sample = self._sample_fit(samples, sd)
        misses = (self.heads.head - water.heads) / self.heads.error
        measured, by_measured = self._measured_fit(values[:3])

        def pull_back(by_sample: np.ndarray, by_head: np.ndarray, direct: np.ndarray) -> np.ndarray:
            if site.sampling:
                by_ln_k, by_release = transport.pull_back(by_sample * (samples > 0), by_head)
            else:
                by_ln_k, by_release = water.pull_back(by_head), np.empty(0)
            by_field, by_noise = pull_field(np.bincount(self.mesh.parent, by_ln_k))
            by_value = np.concatenate([by_field + direct, by_release.ravel()])
            return np.concatenate([by_value[self.places] * slopes, by_noise])

        def probe(rng: np.random.Generator) -> np.ndarray:
            by_head = rng.standard_normal(len(misses)) / self.heads.error
            direct = by_measured * rng.standard_normal(3)
            return pull_back(rng.standard_normal(len(sd)) / sd, by_head, direct)

        return Evaluation(
            fit - misses @ misses / 2 + measured,
            lambda: pull_back(by_sample, misses / self.heads.error, by_measured),
            probe,
            {"values": values[self.places], "samples": samples, "heads": water.heads, "ln_k": ln_k},
        )

    def _values(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All values, and the uncertain ones' slopes by their scores."""
        spacing, rows = SCORES[1] - SCORES[0], np.arange(len(scores))
        place = (np.clip(scores, SCORES[0], SCORES[-2]) - SCORES[0]) / spacing
        below, above = (self.quantiles[rows, place.astype(int) + n] for n in (0, 1))
        values = self.known.copy()
        values[self.places] = below + place % 1 * (above - below)
        return values, (above - below) / spacing

    def _sample_fit(self, samples: np.ndarray, sd: np.ndarray) -> tuple[float, np.ndarray]:
        if (results := self.site.results) is None:
            return 0.0, samples
        nudged = np.array([samples, samples + 1e-5 * sd])
        at, near = sample_log_densities(
            nudged, results.concentration, results.non_detect, self.error
        )
        return at.sum(), (near - at) / (1e-5 * sd)

    def _measured_fit(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """The K measurements' likelihood of the field's three parameters."""
        if not (self.places < 3).any():
            return 0.0, np.zeros(3)
        nudges = 1e-5 * np.array([1, values[1], values[2]])
        at, *near = map(
            self.measured.log_density, values + np.vstack([0 * nudges, np.diag(nudges)])
        )
        return at, (np.array(near) - at) / nudges
