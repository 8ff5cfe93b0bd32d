"""Moves of joint inference that need no run of the engine, as they keep the flow as it is."""

from typing import TYPE_CHECKING

import numpy as np

from plumewise.inference.likelihood import is_allowed
from plumewise.inference.observations import observed_density
from plumewise.parameters.space import Effect
from plumewise.site.conductivity import FIELD_KEYS
from plumewise.site.misfit import ERROR_SIZES
from plumewise.site.releases import END, START, mass_rates
from plumewise.site.sources import PRESENT, SMOOTHNESS, shape_key

if TYPE_CHECKING:
    from plumewise.inference.joint_target import Evaluation, JointTarget

STEPS = 10  # for each suspect, each history and each size of the error
FIELD_STEPS = 8
MEAN, VARIANCE, LENGTH = (f"conductivity.{key}" for key in FIELD_KEYS[:3])
STEP_SD = 0.7  # of a score


def switch_suspects(
    target: "JointTarget",
    scores: np.ndarray,
    at: "Evaluation",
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

    here = density(scores)
    for _ in range(STEPS * len(suspects)):
        chosen = np.isin(owners, rng.choice(suspects, rng.integers(1, 3)))
        chosen &= rates if rng.random() < 0.5 else presences
        proposal = np.where(chosen, rng.standard_normal(len(scores)), scores)
        if (there := density(proposal)) - here > -rng.standard_exponential():
            scores, here = proposal, there
    for suspect, name in target.site.suspects.items():
        absent = target.site_values(scores)[target.site.place(name)] <= 0
        idle = absent & (owners == suspect) & ~presences
        proposal = np.where(idle, rng.standard_normal(len(scores)), scores)
        scores = proposal if is_allowed(target.support, target.site_values(proposal)) else scores
    return scores


def redraw_history(
    target: "JointTarget", scores: np.ndarray, source: int, rng: np.random.Generator
) -> np.ndarray:
    """Change a history's smoothness and the level of its autoregression, but none of its rates.

    The samples fix the rates, and so hold the shape scores to a thin curved ridge. This moves along
    it, by Metropolis steps in which the autoregression's path is kept (Yu & Meng 2011).
    """
    site, scores = target.site, scores.copy()
    names, order = site.of_source(site.sources[source]), list(target.space.priors)
    first, steps = np.flatnonzero(site.owners == source)[0], np.sum(site.owners == source)
    shapes = [order.index(names[shape_key(step)]) for step in range(steps)]
    smoothness = order.index(names[SMOOTHNESS])
    release = target.releases(target.site_values(scores))[first]

    def memory(score: float) -> float:
        scores[smoothness] = score
        time = target.site_values(scores)[site.place(names[SMOOTHNESS])]
        return np.exp((release[START] - release[END]) / time)

    def innovations(path: np.ndarray, kept: float) -> np.ndarray:
        return np.r_[path[0], (path[1:] - kept * path[:-1]) / np.sqrt(1 - kept**2)]

    def density(path: np.ndarray, score: float) -> float:
        kept = memory(score)
        squares = (innovations(path, kept) ** 2).sum() + score**2
        return -(squares + (steps - 1) * np.log(1 - kept**2)) / 2

    path, score = scores[shapes], scores[smoothness]
    kept = memory(score)
    for step in range(1, steps):
        path[step] = kept * path[step - 1] + np.sqrt(1 - kept**2) * path[step]
    here = density(path, score)
    for _ in range(STEPS):
        rise, change = STEP_SD * rng.standard_normal(2) * rng.random(2) ** 0.5
        if (there := density(path + rise, score + change)) - here > -rng.standard_exponential():
            path, score, here = path + rise, score + change, there
    scores[shapes] = innovations(path, memory(score))
    return scores


def redraw_field(
    target: "JointTarget", point: np.ndarray, power: float, rng: np.random.Generator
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

    def state(scores: np.ndarray) -> tuple[np.ndarray, float]:
        white, density = field.latent.whitened(values := values_at(scores), ln_k)
        return white, density + power * field.log_likelihood(values)[0] - scores @ scores / 2

    middle, slopes = target.scores.values(np.zeros(count))
    ways = np.zeros((2, count))
    for column, name in enumerate(names):
        ways[0, column] = name == MEAN
        if name in (VARIANCE, LENGTH):
            ways[1, column] = middle[field.space.place(name)] / slopes[column]
    white, here = state(scores)
    for way in np.tile(ways[ways.any(axis=1)], (FIELD_STEPS, 1)):
        proposal = scores + way * rng.standard_normal() * rng.random() ** 2
        proposed, there = state(proposal)
        same_cells = np.array_equal(np.isnan(proposed), np.isnan(white))
        if same_cells and there - here > -rng.standard_exponential():
            scores, white, here = proposal, proposed, there
    return np.concatenate([scores, np.where(np.isnan(white), noise, white), point[count + cells :]])


def redraw_error(
    target: "JointTarget",
    point: np.ndarray,
    at: "Evaluation",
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

    here = density(scores)
    for column in np.tile(np.flatnonzero(sizes), STEPS):
        proposal = scores.copy()
        proposal[column] += STEP_SD * rng.standard_normal() * rng.random()
        if (there := density(proposal)) - here > -rng.standard_exponential():
            scores, here = proposal, there
    return np.concatenate([scores, point[target.count :]])
