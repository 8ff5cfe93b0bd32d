"""Choosing the cells on which samples are simulated, and measuring the grid error that is left.

The engine's error falls as the square of the cells' size. So a run on cells of another size tells
where the samples would end up on infinitely fine ones (Richardson 1911).
"""

import functools
from typing import NamedTuple

import numpy as np

from plumewise.engines.simulator import ITS_SD, RICHARDSON, STILL_TO_COME, Simulator
from plumewise.responses.design import Runner
from plumewise.responses.misses import Misses, knees, misses_of, no_misses
from plumewise.site.releases import START
from plumewise.site.samples import Sampling

GOOD_ENOUGH = 0.03  # as a relative sd, before the correction towards finer cells
# For one run, as estimated. The forecast makes hundreds, on cells that are no coarser.
MOST_SECONDS = 0.15
MANY_SAMPLES = 500  # So many would show what one halving leaves of the error.

Run = tuple[np.ndarray, np.ndarray, dict[str, float]]  # K, releases and the values behind them


class Resolution(NamedTuple):
    refine: int
    paired: int  # the refinement against which grid error is measured, or 0 where it is not
    undershoot: float
    k: np.ndarray  # that responses are made on
    reference_samples: np.ndarray  # from a forward run of the reference sources
    grid_error: np.ndarray  # with `knee`, the `Misses` of draws from the priors
    knee: np.ndarray

    @property
    def misses(self) -> Misses:
        return Misses(self.grid_error, self.knee)


def resolve(
    simulator: Simulator,
    reference: tuple[np.ndarray, np.ndarray],
    usual_k: np.ndarray,
    probes: list[Run],
    sampling: Sampling,
    most_cells: int,
) -> Resolution:
    """Halve the cells while that is needed, and while their number stays within `most_cells`."""
    maps = simulator.maps(*reference, np.unique(np.quantile(sampling.time, [0, 0.5, 1])))
    refine, paired, error = maps.refine, 0, no_misses(len(sampling.time))
    samples = functools.cache(functools.partial(samples_on, simulator, probes, sampling))
    if not simulator.aquifer.refine and simulator.can_halve(refine):
        paired, knee = 2 * refine, knees(samples(2 * refine))
        error = misses_of(samples(refine), samples(paired), knee).times(RICHARDSON)
        duration = sampling.time.max() - reference[1][:, START].min()
        while (
            error.typical > GOOD_ENOUGH
            and 4 * refine**2 * len(usual_k) <= most_cells
            and simulator.seconds(*reference, duration, 2 * refine) <= MOST_SECONDS
        ):
            refine, paired = 2 * refine, refine
            error = misses_of(samples(paired), samples(refine), knee).times(ITS_SD)
    true = simulator.samples(*reference, sampling, refine) + simulator.aquifer.background
    return Resolution(refine, paired, maps.undershoot, usual_k, true, *error)


def grid_error_near(
    runner: Runner, k: np.ndarray, paired: int, draws: np.ndarray, knee: np.ndarray
) -> tuple[np.ndarray, Misses]:
    """Give the shift towards infinitely fine cells at draws that are alike, and what it leaves."""
    simulator, sampling = runner.simulator, runner.network.sampling
    runs = [(k, runner.space.releases(draw), runner.space.named(draw)) for draw in draws]
    refine = simulator.least_refine
    own = samples_on(simulator, runs, sampling, refine)
    offset = np.zeros(own.shape)
    if len(sampling.time) >= MANY_SAMPLES and paired > refine and simulator.can_halve(paired):
        finer = samples_on(simulator, runs, sampling, paired)
        offset, own, refine, paired = (
            misses_of(own, finer, knee).relative,
            finer,
            paired,
            2 * paired,
        )
    # Two sizes can agree by chance, as points shift within their cells. So a third is asked too.
    others = [paired] + [paired // 2] * (paired < refine and paired % 2 == 0)
    errors, uncertain = [], []
    for other in others:
        change = misses_of(own, samples_on(simulator, runs, sampling, other), knee).relative
        left = change / (1 - (refine / other) ** 2)
        errors.append(offset + left)
        uncertain.append(left * ITS_SD / (RICHARDSON if other > refine else STILL_TO_COME))
    shift = np.mean(errors, axis=(0, 1))
    # Misses are averaged over their rows, and these two kinds must add up.
    return shift, Misses(np.sqrt(2) * np.vstack([np.vstack(errors) - shift, *uncertain]), knee)


def samples_on(
    simulator: Simulator, runs: list[Run], sampling: Sampling, refine: int
) -> np.ndarray:
    varied = ((*simulator.at(k, values), releases) for k, releases, values in runs)
    return np.array([each.samples(k, releases, sampling, refine) for each, k, releases in varied])
