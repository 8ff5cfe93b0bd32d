"""Moves of joint inference that need no run of the engine, as they keep the flow as it is."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from plumewise.inference.likelihood import is_allowed
from plumewise.inference.observations import observed_density
from plumewise.parameters.space import Effect
from plumewise.site.conductivity import FIELD_KEYS
from plumewise.site.misfit import ERROR_SIZES
from plumewise.site.releases import END, START, STEP_COUNT, mass_rates
from plumewise.site.sources import PRESENT, SMOOTHNESS, shape_key

if TYPE_CHECKING:
    from plumewise.inference.joint_target import Evaluation, JointTarget

STEPS = 10  # for each suspect, each history and each size of the error
FIELD_STEPS = 8
MEAN, VARIANCE, LENGTH = (f"conductivity.{key}" for key in FIELD_KEYS[:3])
STEP_SD = 0.7  # of a score


def metropolis(
    density: Callable[[np.ndarray], float],
    point: np.ndarray,
    moves: Iterable[Callable[[np.ndarray], np.ndarray]],
    rng: np.random.Generator,
) -> np.ndarray:
    """Try each move in turn. `density` is logarithmic, and each move is symmetric under it."""
    here = density(point)
    for move in moves:
        proposal = move(point)
        if (there := density(proposal)) - here > -rng.standard_exponential():
            point, here = proposal, there
    return point


def shifts(steps: Iterable[np.ndarray]) -> Iterable[Callable[[np.ndarray], np.ndarray]]:
    return (partial(np.add, step) for step in steps)


def switch_suspects(
    target: JointTarget,
    scores: np.ndarray,
    at: Evaluation,
    power: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Give one or two suspects a new presence from its prior, and half the time new rates too.

    Last, those that are absent are placed afresh, since nothing informs their place.
    """
    suspects, heads = list(target.site.suspects), at.record["predicted"][len(at.units) :]
    parameters = [target.space.parameters[name] for name in target.space.priors]
    owners = np.array([each.source for each in parameters])
    rates = np.array([each.effect == Effect.AMPLITUDE for each in parameters])
    presences = np.array([each.key == PRESENT for each in parameters])

    def density(scores: np.ndarray) -> float:
        if not is_allowed(target.support, values := target.site_values(scores)):
            return -np.inf
        predicted = np.r_[at.units @ mass_rates(target.releases(values)), heads]
        return power * observed_density(target.observations, values, predicted)

    def redraw(scores: np.ndarray) -> np.ndarray:
        chosen = np.isin(owners, rng.choice(suspects, rng.integers(1, 3)))
        chosen &= rates if rng.random() < 0.5 else presences
        return np.where(chosen, rng.standard_normal(len(scores)), scores)

    scores = metropolis(density, scores, [redraw] * STEPS * len(suspects), rng)
    for suspect, name in target.site.suspects.items():
        absent = target.site_values(scores)[target.site.place(name)] <= 0
        idle = absent & (owners == suspect) & ~presences
        proposal = np.where(idle, rng.standard_normal(len(scores)), scores)
        scores = proposal if is_allowed(target.support, target.site_values(proposal)) else scores
    return scores


def redraw_history(
    target: JointTarget, scores: np.ndarray, source: int, rng: np.random.Generator
) -> np.ndarray:
    """Change a history's smoothness and the level of its autoregression, but none of its rates.

    The samples fix the rates, and so hold the shape scores to a thin curved ridge. This moves along
    it, by Metropolis steps in which the autoregression's path is kept (Yu & Meng 2011).
    """
    site, scores = target.site, scores.copy()
    names, order = site.of_source(site.sources[source]), list(target.space.priors)
    first, steps = np.flatnonzero(site.owners == source)[0], site.layout[source, STEP_COUNT]
    shapes = [order.index(names[shape_key(step)]) for step in range(steps)]
    smoothness = order.index(names[SMOOTHNESS])
    release = target.releases(target.site_values(scores))[first]

    def memory(score: float) -> float:
        scores[smoothness] = score
        time = target.site_values(scores)[site.place(names[SMOOTHNESS])]
        return np.exp((release[START] - release[END]) / time)

    def innovations(path: np.ndarray, kept: float) -> np.ndarray:
        return np.r_[path[0], (path[1:] - kept * path[:-1]) / np.sqrt(1 - kept**2)]

    def density(state: np.ndarray) -> float:
        rise, score = state
        kept = memory(score)
        squares = (innovations(path + rise, kept) ** 2).sum() + score**2
        return -(squares + (steps - 1) * np.log(1 - kept**2)) / 2

    kept = memory(scores[smoothness])
    path = np.linalg.solve(
        np.array([innovations(e, kept) for e in np.eye(steps)]).T, scores[shapes]
    )
    tries = STEP_SD * rng.standard_normal((STEPS, 2)) * rng.random((STEPS, 2)) ** 0.5
    rise, score = metropolis(density, np.array([0, scores[smoothness]]), shifts(tries), rng)
    scores[shapes] = innovations(path + rise, memory(score))
    return scores


def redraw_field(
    target: JointTarget, point: np.ndarray, power: float, rng: np.random.Generator
) -> np.ndarray:
    """Change the field's mean, variance and length, but not the field itself (Yu & Meng 2011).

    One field tells little of its mean, or of a variance and a length that grow together. Yet with
    its white noise kept, informative samples allow neither to move.
    """
    field, count = target.field, target.count
    assert field
    names, cells = list(field.space.priors), len(field.latent.simulator.path)
    scores, noise = point[:count], point[count : count + cells]

    def values_at(scores: np.ndarray) -> np.ndarray:
        return target.scores.values(scores)[0][: target.first]

    smooth = np.where(np.arange(len(point) - count) < cells, point[count:], 0)
    ln_k = field.latent(values_at(scores), smooth)[0]

    fixed = np.isnan(field.latent.whitened(values_at(scores), ln_k)[0])

    def density(scores: np.ndarray) -> float:
        white, of_field = field.latent.whitened(values := values_at(scores), ln_k)
        if not np.array_equal(np.isnan(white), fixed):
            return -np.inf
        return of_field + power * field.log_likelihood(values)[0] - scores @ scores / 2

    middle, slopes = target.scores.values(np.zeros(count))
    ways = np.zeros((2, count))
    for column, name in enumerate(names):
        ways[0, column] = name == MEAN
        if name in (VARIANCE, LENGTH):
            ways[1, column] = middle[field.space.place(name)] / slopes[column]
    tries = np.tile(ways[ways.any(axis=1)], (FIELD_STEPS, 1))
    tries *= rng.standard_normal((len(tries), 1)) * rng.random((len(tries), 1)) ** 2
    scores = metropolis(density, scores, shifts(tries), rng)
    white = field.latent.whitened(values_at(scores), ln_k)[0]
    return np.concatenate([scores, np.where(fixed, noise, white), point[count + cells :]])


def redraw_error(
    target: JointTarget,
    point: np.ndarray,
    at: Evaluation,
    power: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Take Metropolis steps in the sizes of an inferred error, which trajectories move slowly."""
    sizes, scores = np.isin(list(target.space.priors), ERROR_SIZES), point[: target.count]

    def density(scores: np.ndarray) -> float:
        values, predicted = target.site_values(scores), at.record["predicted"]
        return (
            power * observed_density(target.observations, values, predicted) - scores @ scores / 2
        )

    tries = np.tile(np.eye(target.count)[sizes], (STEPS, 1))
    tries *= STEP_SD * rng.standard_normal((len(tries), 1)) * rng.random((len(tries), 1))
    return np.r_[metropolis(density, scores, shifts(tries), rng), point[target.count :]]
