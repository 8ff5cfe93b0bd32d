"""Relative entropy, KL(p || q), between two sampled posteriors, with no smoothing constant.

Jointly it is E_p[ln p - ln q], from the two log-densities and their normalising constants. For
one parameter, each marginal is the density of greatest entropy on its prior's range with the
draws' mean and variance: a truncated normal, or in the limit an exponential or a uniform.
Where a route has no log-density over the whole priors, the joint one is a fitted normal.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from plumewise.densities import log_densities
from plumewise.inference.infer import Problem
from plumewise.inference.posterior import thinned
from plumewise.parameters.priors import Prior, Priors
from plumewise.samplers.target import to_points

MOST_DRAWS = 10_000
JOINT = "joint"

LogDensity = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Density:
    """A posterior's draws and normalised log-densities, all in terms of parameter values."""

    priors: Priors
    draws: np.ndarray
    joint: LogDensity
    marginals: list[LogDensity]
    method: str  # of the joint density


def density_of(problem: Problem, draws: np.ndarray, rng: np.random.Generator) -> Density:
    priors, target = problem.space.priors, problem.target
    fits = [_marginal(prior, values) for prior, values in zip(priors.values(), draws.T)]
    draws = thinned(draws, MOST_DRAWS)
    constant = _log_evidence(lambda z: log_densities(target, z), to_points(priors, draws), rng)

    def joint(values: np.ndarray) -> np.ndarray:
        points = to_points(priors, values)
        return log_densities(target, points) - constant - points[:, target.log_scale].sum(axis=1)

    return Density(priors, draws, joint, fits, "log-densities")


def fitted_density(priors: Priors, draws: np.ndarray) -> Density:
    fits = [_marginal(prior, values) for prior, values in zip(priors.values(), draws.T)]
    points, logged = to_points(priors, draws), [prior.log for prior in priors.values()]
    mean, sd = points.mean(axis=0), points.std(axis=0)
    normal = multivariate_normal(cov=np.atleast_2d(np.corrcoef(points.T)))

    def joint(values: np.ndarray) -> np.ndarray:
        points = to_points(priors, values)
        return (
            normal.logpdf((points - mean) / sd) - np.log(sd).sum() - points[:, logged].sum(axis=1)
        )

    return Density(priors, thinned(draws, MOST_DRAWS), joint, fits, "normal fit")


def relative_entropy(p: Density, q: Density) -> dict[str, float]:
    """Give nats by parameter and jointly. They are infinite where p allows what q rules out."""
    found = {}
    for column, name in enumerate(p.priors):
        (low, high), (least, most) = p.priors[name].stated_range(), q.priors[name].stated_range()
        values = p.draws[:, column]
        found[name] = np.inf
        if least <= low and high <= most:
            found[name] = np.mean(p.marginals[column](values) - q.marginals[column](values))
    finite = np.isfinite(list(found.values())).all()
    found[JOINT] = np.mean(p.joint(p.draws) - q.joint(p.draws)) if finite else np.inf
    return {name: max(float(value), 0.0) for name, value in found.items()}


def _marginal(prior: Prior, values: np.ndarray) -> LogDensity:
    points = prior.to_scale(values)
    mean, sd = points.mean(), points.std()
    ends = (prior.to_scale([prior.low, prior.high]) - mean) / sd
    edges = np.linspace(max(ends[0], -12), min(ends[1], 12), 2001)
    nodes = (edges[1:] + edges[:-1]) / 2

    def log_total(slope: float, curve: float) -> float:
        return logsumexp(slope * nodes + curve * nodes**2) + np.log(edges[1] - edges[0])

    # The convex dual of maximum entropy. A density that is extrapolated must not turn upward.
    most_curve = None if np.abs(ends).max() <= 12 else 0
    slope, curve = minimize(
        lambda c: log_total(*c) - c[1], [0, -0.5], bounds=[(None, None), (None, most_curve)]
    ).x
    constant = log_total(slope, curve) + np.log(sd)

    def log_density(values: np.ndarray) -> np.ndarray:
        points = prior.to_scale(values)
        standard = (points - mean) / sd
        return slope * standard + curve * standard**2 - constant - points * prior.log

    return log_density


def _log_evidence(log_density: LogDensity, points: np.ndarray, rng: np.random.Generator) -> float:
    """Bridge sampling (Meng & Wong 1996) between the draws and a Gaussian fitted to them."""
    mean, sd = points.mean(axis=0), points.std(axis=0)
    bridge = multivariate_normal(cov=np.atleast_2d(np.corrcoef(points.T)), seed=rng)
    proposed = mean + sd * bridge.rvs(len(points)).reshape(points.shape)
    own, other = (
        log_density(z) - bridge.logpdf((z - mean) / sd) + np.log(sd).sum()
        for z in (points, proposed)
    )
    estimate = np.median(own)
    for _ in range(30):
        above = logsumexp(other - np.logaddexp(other, estimate))
        estimate = above - logsumexp(-np.logaddexp(own, estimate))
    return float(estimate)
