"""Improving a response where the posterior lies, by engine runs there.

A response over wide priors is poor everywhere. With its error carried, it still shows roughly where
the sources can be. Each round runs the engine at such draws, corrects the response by what it
missed, and carries what is left. A surrogate whose error is not yet small is also trained again, on
a domain narrowed to match. Last, the same draws show the grid's own error.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plumewise.inference.infer import moved_draws, rough_draws
from plumewise.inference.inversion import Inversion, StandIn, apparent_draws
from plumewise.progress import logger
from plumewise.responses.corrected import Corrected
from plumewise.responses.correcting import fit_correction
from plumewise.responses.design import Runs, joined
from plumewise.responses.misses import CarriedError, Misses, knees, no_error
from plumewise.responses.response import predict_all
from plumewise.responses.rounds import Rounds
from plumewise.responses.surrogate import Surrogate
from plumewise.site.space import SiteSpace

SMALL_ERROR = 0.35  # of the observations' own, which it then widens by 6%
SMALL_SHIFT = 1.0  # as the sd of the error in the log-likelihood
WIDE_POWER = 0.25  # of the likelihood: twice as wide as the posterior
MARGIN = 0.15  # of the wide draws' range, on each side
MOST_TRAINING_RUNS = 800
# The relative error that is allowed for before any run: with one K, and with a field of it.
FIRST_ERRORS = 0.05, 0.7
GRID_RUNS = 4
WARM_DRAWS, WARM_SWEEPS = 300, 60  # Where tempering afresh is costly, a round moves the last draws.


class Improved(NamedTuple):
    stand_in: StandIn
    scores: np.ndarray  # (run, mode) of the runs whose fields gave the modes
    grid_error: float  # the relative sd that is carried for the cells


@dataclass
class Improver:
    inversion: Inversion
    run: Callable[[np.ndarray], Runs]
    rng: np.random.Generator
    train: Callable[[SiteSpace, Runs], Surrogate] | None = None
    # From draws and knees: the shift towards infinitely fine cells, and what that leaves.
    measure_grid: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, Misses]] | None = None
    carries_error: bool = True  # of the response; the grid's is always carried
    _last: np.ndarray | None = None  # the draws of the last round

    def improved(
        self, first: StandIn, rounds: Rounds, design: Runs | None = None, grid: Misses | None = None
    ) -> Improved:
        """`design` trained a surrogate, and `grid` is the grid error over the priors."""
        plain, with_modes = first.response, bool(len(first.response.correction.scores))
        current = first._replace(error=first.error.plus(self._first_error(plain, rounds)))
        rough_grid = self.inversion.error_in_samples(grid, self.inversion.observed)
        scores, tested, near = np.empty((0, 0)), list[Runs](), None
        missed: list[np.ndarray] = []  # by round: rows of a point and its log-likelihood's miss
        for number in range(rounds.number):
            near = self._draws(current, rough_grid)
            # Modes need every run. A shift alone is best from the nearest.
            tested = [*(tested if with_modes else []), self.run(near[: rounds.tests])]
            current, scores = self._corrected(plain, joined(*tested))
            size = self._size(current, tested[-1])
            logger.debug("Round %d: the response's error is %.2f of the samples'.", number, size)
            if not (design and self.train and number + 1 < rounds.number):
                continue
            shift = self.inversion.density_misses(current, tested[-1]).std()
            logger.debug("Its log-likelihoods are off with an sd of %.1f.", shift)
            if size < SMALL_ERROR and shift < SMALL_SHIFT:
                missed = []
                break
            wide, half = self._draws(current, rough_grid, WIDE_POWER), rounds.training // 2
            close = self.run(near[rounds.tests :][:half])
            missed.append(np.c_[close.points, self.inversion.density_misses(current, close)])
            design = joined(self.run(wide[:half]), close, design)
            plain = plain._replace(inner=self.train(*self._narrowed(design, np.r_[wide, near])))
            current, design = self._corrected(plain, tested[-1])[0], joined(tested[-1], design)
        if len(missed) > 1 and self.inversion.results.error_inferred:
            last = np.c_[tested[-1].points, self.inversion.density_misses(current, tested[-1])]
            current = self._without_optimism(current, np.vstack([*missed[1:], last]))
        if not self.carries_error:
            current = current._replace(error=no_error(len(plain.predicted)))
        if not self.measure_grid:
            return Improved(current, scores, 0.0)
        near = self._draws(current, rough_grid) if near is None else near
        return self._with_grid_error(current, near[:GRID_RUNS])._replace(scores=scores)

    def _draws(self, current: StandIn, grid: CarriedError, power: float = 1.0) -> np.ndarray:
        problem = self.inversion.problem(current._replace(error=current.error.plus(grid)))
        if self._last is None or not problem.costly:
            draws = rough_draws(problem, power, self.rng)
        else:
            draws = moved_draws(problem, self._last, power, WARM_SWEEPS, self.rng)
        draws = self.rng.permutation(draws)
        if power == 1:
            self._last = draws[:WARM_DRAWS]
        return apparent_draws(problem, draws)

    def _first_error(self, plain: Corrected, rounds: Rounds) -> CarriedError:
        """Allow for what no run has shown yet. Until one has, a field leaves the heads open."""
        observed, samples = self.inversion.observed, plain.correction.samples
        with_modes = bool(len(plain.correction.scores))
        relative = FIRST_ERRORS[with_modes] * bool(rounds.number and not rounds.training)
        variance = relative**2 * (observed**2 + knees(observed[None], samples) ** 2)
        variance[samples:] = 1e30 * with_modes
        return CarriedError(np.empty((0, len(observed))), variance)

    def _corrected(self, plain: Corrected, runs: Runs) -> tuple[StandIn, np.ndarray]:
        fitted = fit_correction(plain, self.inversion.space.at(runs.points), runs.observations)
        # With a field, the runs scatter widely about the observations that the posterior will fit.
        level = self.inversion.observed if fitted.scores.size else runs.observations.mean(axis=0)
        if self.train and self.inversion.results.error_inferred and not fitted.scores.size:
            # Training leaves no mean miss, and that of a few runs is noise that nothing carries.
            fitted.correction.shift[: fitted.correction.samples] = 0
        response = plain._replace(correction=fitted.correction)
        return StandIn(response, fitted.left.carried(level)), fitted.scores

    def _size(self, current: StandIn, runs: Runs) -> float:
        """Give the response's error as a root mean square of the samples' own sd."""
        bare, count = (
            current._replace(error=no_error(self.inversion.network.size)),
            len(runs.points),
        )
        on_new_runs = np.sqrt((count + 1) / (count - 1))
        return on_new_runs * self.inversion.sample_error(bare, runs)

    def _without_optimism(self, current: StandIn, missed: np.ndarray) -> StandIn:
        from plumewise.responses.optimism import with_optimism  # scikit-learn is slow to import.

        response, space = current.response, self.inversion.space
        correction = with_optimism(response.correction, space, missed[:, :-1], missed[:, -1])
        return current._replace(response=response._replace(correction=correction))

    def _narrowed(self, runs: Runs, draws: np.ndarray) -> tuple[SiteSpace, Runs]:
        """Narrow the priors of a surrogate's inputs to the draws, and keep the runs within."""
        space, narrowed, inside = self.inversion.space, {}, np.ones(len(runs.points), bool)
        for (name, prior), drawn, ran in zip(space.priors.items(), draws.T, runs.points.T):
            if name in space.modelled and not space.is_linear_in(name):
                points = prior.to_scale(drawn)
                margin = MARGIN * np.ptp(points)
                low, high = prior.from_scale([points.min() - margin, points.max() + margin])
                narrowed[name] = prior.within(low, high)
                inside &= (low <= ran) & (ran <= high)
        kept = self.rng.permutation(np.flatnonzero(inside)[:MOST_TRAINING_RUNS])
        return space.replacing(narrowed), runs.take(kept)

    def _with_grid_error(self, current: StandIn, draws: np.ndarray) -> Improved:
        assert self.measure_grid
        response, own = current.response, current.response.correction
        predicted = predict_all(response, self.inversion.space.at(draws))
        knee = own.knee if own.shift.any() else knees(predicted, own.samples)
        shift, left = self.measure_grid(draws, knee[: own.samples])
        own = own._replace(knee=knee, grid_shift=np.r_[shift, 0 * knee[own.samples :]])
        error = current.error.plus(self.inversion.error_in_samples(left, predicted.mean(axis=0)))
        return Improved(
            StandIn(response._replace(correction=own), error), np.empty(0), left.typical
        )
