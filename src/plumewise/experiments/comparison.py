"""A scenario against its control: over noise draws and error floors, in both directions."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from plumewise.experiments.entropy import (
    JOINT,
    Density,
    density_of,
    fitted_density,
    relative_entropy,
)
from plumewise.inference.infer import Problem, infer, with_short_round
from plumewise.inference.posterior import draws_of, has_converged
from plumewise.parameters.priors import Priors
from plumewise.progress import Progress
from plumewise.samplers.settings import SamplerSettings
from plumewise.seeds import generator
from plumewise.site.samples import Noise

COLUMNS = [
    "scenario",
    "control",
    "parameter",
    "direction",
    "noise_draw",
    "error_floor",
    "value",
    "method",
]


@dataclass(frozen=True)
class Side:
    scenario: str
    posterior: xr.DataTree
    noise: Noise | None
    priors: Priors  # of the sampled parameters that mean something by themselves
    # Poses the problem for other noise. Without it there is only this posterior, and no density.
    problem: Callable[[Noise | None], Problem] | None


def compare(
    scenario: Side, control: Side, noise_draws: int, settings: SamplerSettings, seed: int
) -> pd.DataFrame:
    # Repeats need no long trace, so they start short and run on until they converge.
    settings = with_short_round(settings)
    sides, floor = (scenario, control), control.noise.floor if control.noise else np.nan
    floors = [floor]
    if scenario.problem and any(side.noise and side.noise.level < 2 * floor for side in sides):
        floors += [floor / 2, 2 * floor]
    noisy = scenario.problem and any(side.noise and side.noise.level for side in sides)

    @functools.cache
    def density(which: int, noise: Noise | None) -> Density | None:
        side = sides[which]
        if side.problem is None:
            draws = draws_of(side.posterior, side.priors)
            return fitted_density(side.priors, draws) if has_converged(side.posterior) else None
        problem, rng = side.problem(noise), generator(seed, side.scenario, "entropy", repr(noise))
        posterior = side.posterior if noise == side.noise else infer(problem, settings, rng)
        if not has_converged(posterior):
            return None
        return density_of(problem, draws_of(posterior, problem.space.priors), rng)

    rows, progress = [], Progress("noise draws")
    for draw in range(noise_draws if noisy else 1):
        progress.update(draw, noise_draws)
        for each in floors:
            p, q = (density(i, _varied(side.noise, draw, each)) for i, side in enumerate(sides))
            for direction, pair in (("forward", (p, q)), ("reverse", (q, p))):
                rows += [
                    (scenario.scenario, control.scenario, name, direction, draw, each, *result)
                    for name, result in _results(*pair).items()
                    if name == JOINT or name in scenario.priors
                ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _varied(noise: Noise | None, draw: int, floor: float) -> Noise | None:
    """Changed only in what matters, so that equal posteriors are sampled once."""
    if noise is None:
        return None
    if noise.level < max(floor, noise.floor):
        noise = replace(noise, floor=floor)
    return replace(noise, draw=draw) if noise.level else noise


def _results(p: Density | None, q: Density | None) -> dict[str, tuple[float, str]]:
    if p is None or q is None:
        return {JOINT: (np.nan, "not converged")}
    return {
        name: (value, "supports differ" if np.isinf(value) else _method(name, p))
        for name, value in relative_entropy(p, q).items()
    }


def _method(name: str, density: Density) -> str:
    return density.method if name == JOINT else "truncated normal fit"
