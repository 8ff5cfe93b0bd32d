"""Invented sites whose heterogeneity a study leaves out, and their posteriors."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import erf, erfinv

from plumewise.engines.simulator import Simulator
from plumewise.fields.simulation import FieldSimulator
from plumewise.site.conductivity import Covariance, Measurements
from plumewise.site.samples import LabResults, Sampling
from plumewise.study.study import Study
from tests.studies import study, with_samples

SITE = {
    "aquifer.grid": {"nx": 70, "ny": 44, "dx": 5, "dy": 5, "refine": 1},
    "aquifer.dispersivity": {"longitudinal": 12, "transverse": 2.5},
    "aquifer.fixed_heads.0.head": 1.75,
    "sources.0": {
        "name": "tank",
        "x": {"uniform": [5, 120]},
        "y": {"uniform": [20, 200]},
        "start": {"uniform": [-500, 500]},
        "end": 800,
        "mass_rate": {"loguniform": [300, 30_000]},
    },
}
NOISE, LIMIT = 0.15, 0.05
NO_MEASUREMENTS = Measurements(np.empty((0, 2)), np.empty(0))


class Kind(NamedTuple):
    variance: float  # of ln K
    length: float
    wells: int
    visits: int = 5
    channelled: bool = False


class TrueSite(NamedTuple):
    study: Study
    truth: dict[str, float]
    simulator: Simulator
    k: np.ndarray
    releases: np.ndarray


def true_field(s: Study, kind: Kind, rng: np.random.Generator) -> np.ndarray:
    """Give ln K about its mean. Channels are by Zinn and Harvey's (2003) transform."""
    fields = FieldSimulator(s.aquifer.grid, Covariance(), NO_MEASUREMENTS, rng)
    if not kind.channelled:
        return np.sqrt(kind.variance) * fields.draw(np.array([0, 1, kind.length, 0]), rng)
    smooth = FieldSimulator(s.aquifer.grid, Covariance("matern", 2.5), NO_MEASUREMENTS, rng)
    scores = smooth.draw(np.array([0, 1, kind.length, 0]), rng)
    return -np.sqrt(2 * kind.variance) * erfinv(2 * erf(np.abs(scores) / np.sqrt(2)) - 1)


def true_site(seed: int, kind: Kind, *changes: dict, known: dict | None = None) -> TrueSite:
    """Sample a plume in a random field. The study has one K, and leaves its error open.

    The priors reach far beyond the true sources, so that they cannot help the coverage. `known`
    gives the true values of any priors that `changes` add.
    """
    s, rng = study(SITE, *changes), np.random.default_rng(seed)
    source = rng.uniform((40, 80, 0, 1000), (100, 140, 400, 10_000))
    truth = dict(zip(("tank.x", "tank.y", "tank.start", "tank.mass_rate"), source)) | (known or {})
    simulator, k = Simulator(s.aquifer).at(s.k, truth)
    k = k * np.exp(true_field(s, kind, rng)) if kind.variance else k
    places = rng.uniform((125, 65), (290, 155), (kind.wells, 2))
    times = np.tile(np.linspace(500, 1300, kind.visits), kind.wells)
    names = tuple(map(str, range(kind.wells)))
    sampling = Sampling(names, places, np.arange(kind.wells).repeat(kind.visits), times)
    releases = s.space.releases(np.array([truth[name] for name in s.space.priors]))
    true = simulator.samples(k, releases, sampling)
    seen = true * np.exp(NOISE * rng.standard_normal(len(true)))
    results = LabResults(np.maximum(seen, LIMIT), seen < LIMIT, 0.0, 0.0)
    return TrueSite(with_samples(s, sampling, results), truth, simulator, k, releases)


def without_bend(s: Study) -> Study:
    scores = [name for name, each in s.space.parameters.items() if each.is_score]
    return replace(s, space=s.space.replacing(dict.fromkeys(scores, 0.0)))


def judged(s: Study, draws: np.ndarray, truth: dict[str, float]) -> list[dict]:
    """Tell whether each 90% range holds the truth, and its width against the prior's."""
    rows = []
    for drawn, (name, prior) in zip(draws.T, s.space.priors.items()):
        if name in truth:
            ends = np.quantile(drawn, [0.05, 0.95])
            width, whole = (np.ptp(prior.to_scale(e)) for e in (ends, prior.quantile([0.05, 0.95])))
            held = ends[0] <= truth[name] <= ends[1]
            rows.append({"name": name, "held": held, "width": width / whole})
    return rows
