"""How strongly the simulated samples respond to each prior of the sources and of the aquifer."""

import itertools
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import qmc, sobol_indices

from plumewise.parameters.priors import Prior, Priors, quantiles
from plumewise.responses.misses import LEAST_DENOMINATOR
from plumewise.responses.response import Response, predict_all
from plumewise.site.aquifer import Aquifer
from plumewise.site.sources import parameter_name
from plumewise.site.space import SiteSpace

SOBOL_POINTS = 4096
MOST_SAMPLES = 200
LEVELS = 256  # of a prior that is tied to another

Model = Callable[[np.ndarray], np.ndarray]  # (point, parameter) to (point, output)


def sensitivity(
    space: SiteSpace,
    aquifer: Aquifer,
    emulator: Response,
    samples: int,
    rng: np.random.Generator,
    *,
    strata: int,
    step: float,
    relative: bool,
) -> pd.DataFrame:
    """The emulator's first `samples` observations count. Any others are heads."""
    every = -(-samples // MOST_SAMPLES)
    space = space.replacing({name: 0.0 for name in space.priors if name not in space.modelled})

    def simulated(points: np.ndarray) -> np.ndarray:
        parts = np.array_split(space.at(points), every)
        return np.vstack([predict_all(emulator, part)[:, :samples:every].copy() for part in parts])

    def response(points: np.ndarray) -> np.ndarray:
        """Give NaN for a source outside the aquifer, or one that ends before it starts."""
        return np.where(space.possible(points, aquifer)[:, None], simulated(points), np.nan)

    priors, points = space.priors, space.hypercube(aquifer, rng, strata)
    indices = {"lh_oat": lh_oat(response, priors, points, step, relative=False)}
    if relative:
        indices["lh_oat_relative"] = lh_oat(response, priors, points, step, relative=True)
    from_cube = possible_quantiles(space, aquifer, points[0])
    indices["sobol_first"], indices["sobol_total"] = sobol(
        lambda shares: simulated(from_cube(shares)), len(priors), rng
    )
    table = pd.DataFrame(indices).assign(parameter=list(priors))
    return table.melt("parameter", var_name="method")


def lh_oat(
    response: Model, priors: Priors, points: np.ndarray, step: float, *, relative: bool
) -> np.ndarray:
    """The mean of |200 (F' - F) / (F' + F) / step|, in n (m + 1) runs."""
    base, indices = response(points), []
    for column, prior in enumerate(priors.values()):
        moved = points.copy()
        ahead, behind = (_step(prior, points[:, column], s, relative) for s in (step, -step))
        moved[:, column] = np.where((prior.low <= ahead) & (ahead <= prior.high), ahead, behind)
        changed = response(moved)
        # A change is relative to no less than a share of the peak, or clean samples would rule.
        total = np.maximum(np.abs(changed + base), 2 * LEAST_DENOMINATOR * np.nanmax(base))
        indices.append(np.nanmean(200 * np.abs(changed - base) / total / step))
    return np.array(indices)


def possible_quantiles(space: SiteSpace, aquifer: Aquifer, example: np.ndarray) -> Model:
    """A map from the unit cube to the priors, as they are cut to possible sources.

    Sobol indices need independent inputs. Where a polygon ties y to x, or an end must follow a
    start, the first is drawn from its own distribution and the second given the first (Rosenblatt
    1952). `example` is any possible point.
    """
    names, shares = list(space.priors), (np.arange(LEVELS) + 0.5) / LEVELS
    levels = quantiles(space.priors, np.tile(shares[:, None], len(names)))
    ties = []
    for source, keys in itertools.product(space.sources, (("x", "y"), ("start", "end"))):
        columns = [
            names.index(name) for key in keys if (name := parameter_name(source, key)) in names
        ]
        lattice = np.tile(example, (LEVELS ** len(columns), 1))
        lattice[:, columns] = [*itertools.product(*levels[:, columns].T)]
        if not (possible := space.possible(lattice, aquifer)).all():
            ties.append((columns, possible.reshape(LEVELS, -1)))

    def from_cube(cube: np.ndarray) -> np.ndarray:
        points = quantiles(space.priors, cube)
        for (first, *second), possible in ties:
            row = _pick(possible.sum(axis=1)[None], cube[:, first])
            points[:, first] = levels[row, first]
            for column in second:
                points[:, column] = levels[_pick(possible[row], cube[:, column]), column]
        return points

    return from_cube


def _pick(weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Find for each row of weights the level below which this share of them lies."""
    below = weights.cumsum(axis=1)
    return (below <= shares[:, None] * below[:, -1:]).sum(axis=1)


def sobol(response: Model, size: int, rng: np.random.Generator) -> list[np.ndarray]:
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
