"""Finding every mode before the chains start, by sequential Monte Carlo (Del Moral et al. 2006).

A population of prior draws is reweighted and moved while the likelihood's power rises to 1.
"""

import numpy as np

from plumewise.compiled import compiled
from plumewise.progress import Progress
from plumewise.samplers import switches
from plumewise.samplers.target import Target, log_prior

MOST_STAGES = 300
# A population whose evidence is this far below the best has found only a negligible mode.
NEGLIGIBLE_LOG_EVIDENCE = 20


def tempered(
    target: Target, populations: np.ndarray, rng: np.random.Generator, goal: float, sweeps: int
) -> np.ndarray:
    """Carry (population, member, parameter) from the prior to the posterior, each on its own."""
    progress, results = Progress("starting populations"), []
    for done, points in enumerate(populations):
        progress.update(done, len(populations))
        results.append(_temper(target, points.copy(), rng, goal, sweeps))
    best = max(results, key=lambda result: result[1])
    floor = best[1] - NEGLIGIBLE_LOG_EVIDENCE
    return np.array([points if evidence > floor else best[0] for points, evidence in results])


def _temper(
    target: Target, points: np.ndarray, rng: np.random.Generator, goal: float, sweeps: int
) -> tuple[np.ndarray, float]:
    count, power, log_evidence = len(points), 0.0, 0.0
    fit = move(target, points, power, 0, rng)
    for stage in range(1, MOST_STAGES + 1):
        rise = goal - power
        while stage < MOST_STAGES and _effective_share(rise * fit) < 0.5:
            rise *= 0.7
        weights = np.exp(rise * (fit - fit.max()))
        log_evidence += rise * fit.max() + np.log(weights.mean())
        comb = (rng.random() + np.arange(count)) / count * weights.sum()
        points = points[np.minimum(np.searchsorted(weights.cumsum(), comb), count - 1)]
        power += rise
        fit = move(target, points, power, sweeps, rng)
        if power > goal - 1e-12:
            break
    return points, log_evidence


def _effective_share(log_weights: np.ndarray) -> float:
    weights = np.exp(log_weights[np.isfinite(log_weights)] - log_weights.max())
    return weights.sum() ** 2 / (weights @ weights) / len(weights)


@compiled
def move(
    target: Target, points: np.ndarray, power: float, sweeps: int, rng: np.random.Generator
) -> np.ndarray:
    """Differential-evolution steps, in place. Returns each point's log-likelihood."""
    count, size = points.shape
    fit, proposal, difference = np.empty(count), np.empty(size), np.empty(size)
    for member in range(count):
        fit[member] = target.log_likelihood(points[member])
    for _ in range(sweeps):
        for member in range(count):
            a = (member + 1 + int(rng.random() * (count - 1))) % count
            b = (member + 1 + int(rng.random() * (count - 1))) % count
            stride = 2.38 / np.sqrt(2 * size) * np.exp(-2.5 * rng.random() ** 2)
            for i in range(size):
                difference[i] = points[a, i] - points[b, i]
                proposal[i] = points[member, i] + stride * difference[i]
            gain = 0.0
            if len(target.switched) > 0 and rng.random() < switches.SHARE:
                gain = switches.propose(
                    target.box, target.switched, points[member], difference, proposal, rng
                )
            gain += log_prior(target.box, proposal) - log_prior(target.box, points[member])
            if gain == -np.inf:
                continue
            proposed_fit = target.log_likelihood(proposal)
            if np.log(rng.random()) < gain + power * (proposed_fit - fit[member]):
                fit[member] = proposed_fit
                for i in range(size):
                    points[member, i] = proposal[i]
    return fit
