"""How strongly the simulated samples respond to each source parameter."""

import itertools
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import qmc, sobol_indices

from plumewise.parameters.priors import Prior, Priors, quantiles
from plumewise.responses.error import LEAST_DENOMINATOR
from plumewise.responses.response import Emulator, predict_all
from plumewise.site.aquifer import Aquifer
from plumewise.site.sources import Sources
from plumewise.study.schema.settings import SensitivitySection

SOBOL_POINTS = 4096
MOST_SAMPLES = 200
LEVELS = 256  # of a prior that is tied to another
# A change is relative to at least this share of the highest value, or clean samples would rule.

Response = Callable[[np.ndarray], np.ndarray]  # (point, parameter) to (point, output)


def sensitivity(
    sources: Sources,
    aquifer: Aquifer,
    emulator: Emulator,
    settings: SensitivitySection,
    rng: np.random.Generator,
) -> pd.DataFrame:
    every = -(-len(emulator.predicted) // MOST_SAMPLES)

    def simulated(points: np.ndarray) -> np.ndarray:
        parts = np.array_split(sources.flat_releases(points), every)
        return np.vstack([predict_all(emulator, part)[:, ::every].copy() for part in parts])

    def response(points: np.ndarray) -> np.ndarray:
        """NaN for a source outside the aquifer, or one that ends before it starts."""
        return np.where(sources.possible(points, aquifer)[:, None], simulated(points), np.nan)

    priors, points = sources.priors, sources.hypercube(aquifer, rng, settings.strata)
    indices = {"lh_oat": lh_oat(response, priors, points, settings.step, relative=False)}
    if settings.relative:
        indices["lh_oat_relative"] = lh_oat(response, priors, points, settings.step, relative=True)
    from_cube = possible_quantiles(sources, aquifer, points[0])
    indices["sobol_first"], indices["sobol_total"] = sobol(
        lambda shares: simulated(from_cube(shares)), len(priors), rng
    )
    table = pd.DataFrame(indices).assign(parameter=list(priors))
    return table[table.parameter.isin(sources.modelled)].melt("parameter", var_name="method")


def lh_oat(
    response: Response, priors: Priors, points: np.ndarray, step: float, *, relative: bool
) -> np.ndarray:
    """The mean of |200 (F' - F) / (F' + F) / step|, in n (m + 1) runs."""
    base, indices = response(points), []
    for column, prior in enumerate(priors.values()):
        moved = points.copy()
        ahead, behind = (_step(prior, points[:, column], s, relative) for s in (step, -step))
        moved[:, column] = np.where((prior.low <= ahead) & (ahead <= prior.high), ahead, behind)
        changed = response(moved)
        total = np.maximum(np.abs(changed + base), 2 * LEAST_DENOMINATOR * np.nanmax(base))
        indices.append(np.nanmean(200 * np.abs(changed - base) / total / step))
    return np.array(indices)


def possible_quantiles(sources: Sources, aquifer: Aquifer, example: np.ndarray) -> Response:
    """A map from the unit cube to the priors, as they are cut to possible sources.

    Sobol indices need independent inputs. Where a polygon ties y to x, or an end must follow a
    start, the first is drawn from its own distribution and the second given the first (Rosenblatt
    1952). `example` is any possible point.
    """
    names, shares = list(sources.priors), (np.arange(LEVELS) + 0.5) / LEVELS
    levels = quantiles(sources.priors, np.tile(shares[:, None], len(names)))
    ties = []
    for source, keys in itertools.product(sources.names, (("x", "y"), ("start", "end"))):
        columns = [names.index(name) for key in keys if (name := f"{source}.{key}") in names]
        lattice = np.tile(example, (LEVELS ** len(columns), 1))
        lattice[:, columns] = [*itertools.product(*levels[:, columns].T)]
        if not (possible := sources.possible(lattice, aquifer)).all():
            ties.append((columns, possible.reshape(LEVELS, -1)))

    def from_cube(cube: np.ndarray) -> np.ndarray:
        points = quantiles(sources.priors, cube)
        for (first, *second), possible in ties:
            row = _pick(possible.sum(axis=1)[None], cube[:, first])
            points[:, first] = levels[row, first]
            for column in second:
                points[:, column] = levels[_pick(possible[row], cube[:, column]), column]
        return points

    return from_cube


def _pick(weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each row of weights, the level below which this share of them lies."""
    below = weights.cumsum(axis=1)
    return (below <= shares[:, None] * below[:, -1:]).sum(axis=1)


def sobol(response: Response, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """First-order and total indices, averaged over the outputs in proportion to their variance.

    The response takes points of the unit cube.
    """
    a, b = np.hsplit(qmc.Sobol(2 * size, rng=rng).random(SOBOL_POINTS), 2)
    mixed = [np.where(np.arange(size) == column, b, a) for column in range(size)]
    f_a, f_b, *f_ab = (response(u).T for u in (a, b, *mixed))
    variance = np.var([f_a, f_b], axis=(0, 2))
    found = sobol_indices(func={"f_A": f_a, "f_B": f_b, "f_AB": np.array(f_ab)}, n=SOBOL_POINTS)
    weights = variance / variance.sum()
    return [
        weights @ np.reshape(each, (-1, size)) for each in (found.first_order, found.total_order)
    ]


def _step(prior: Prior, values: np.ndarray, step: float, relative: bool) -> np.ndarray:
    if relative:
        return values * (1 + step)
    # For a uniform prior this is its whole range; a normal one's far tails do not count.
    width = np.ptp(prior.to_scale(prior.quantile([0.025, 0.975]))) / 0.95
    return prior.from_scale(prior.to_scale(values) + step * width)
