"""Step responses with no time-step error, from a Faber series of the matrix exponential.

For du/dt = A u + b, u(t) = u + f(A) (A u + b) with f(z) = (exp(t z) - 1) / z. On an ellipse
around A's spectrum, f has a series whose terms follow a three-term recurrence (Moret & Novati
2001). It needs about one product with A per cell that the fastest water crosses, and stiff
dispersion costs only the square root of what explicit steps would. One recurrence gives every
time within a step. Runs that would need very many terms go on with the modes of modes.py.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plumewise.compiled import compiled
from plumewise.engines.builtin import stencil
from plumewise.engines.builtin.modes import Modes, Resolvent
from plumewise.engines.builtin.stencil import Offsets, Operator
from plumewise.errors import EngineError

SERIES_TOLERANCE = 1e-9
MODES_TOLERANCE = 1e-6  # for the modes before the last few, which gain another factor of ten
# Terms stay bounded while the ellipse holds the spectrum. Past this growth it is widened.
MOST_GROWTH = 30
MOST_WIDENINGS = 20
# Limits on a step's length times the ellipse's height and width: about 300 terms.
TALLEST, WIDEST = 150, 3000
TERMS_A_STEP = 300
# A factorisation and its modes cost as much as 2,300 terms on 2,000 cells, and 6,000 on 100,000.
MOST_TERMS = 3000
MOST_FACTORISED_CELLS = 250_000  # whose factors take about 1 GB
FLUSHES = 5  # A uniform aquifer is steady after about this many residence times.
SECONDS_A_CELL_TERM = 5e-9  # on one core of a current machine
BLOCK_VALUES = 50_000  # Terms are made this many values at a time, to stay in the cache.
NOWHERE = np.empty(0, np.int64)


class Sampled(NamedTuple):
    """What is kept of a step response."""

    watched: np.ndarray  # (lag, entry)
    mixed: np.ndarray  # (row of the mix, place in the flat array)


class Propagator:
    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        self.width, self.height = _spectrum(operator.rates)
        self._widenings = 0
        self._resolvents: dict[float, Resolvent] = {}

    def step_response(
        self,
        load: np.ndarray,
        lags: np.ndarray,
        watched: np.ndarray = NOWHERE,
        mix: np.ndarray | None = None,
    ) -> Sampled:
        """The response G to a load that is switched on in a clean aquifer, at ascending lags.

        Gives G's `watched` entries at every lag, and `mix @ G` in every cell.
        """
        mix = np.empty((0, len(lags))) if mix is None else mix
        found = Sampled(np.zeros((len(lags), len(watched))), np.zeros((len(mix), len(load))))
        state, rate = np.zeros(len(load)), load
        done, reported, horizon = 0.0, 0, lags[-1]
        terms_left = self._terms_before_modes(horizon)
        while done < horizon and norm(rate) * (horizon - done) > SERIES_TOLERANCE * norm(state):
            end = horizon
            if terms_left > 0 and (steps := self._steps(horizon - done)) > 1:
                end = done + (horizon - done) / steps
            within = slice(reported, np.searchsorted(lags, end, side="right"))
            # The last row of this mix gives the state's change.
            own_lags = np.append(lags[within], end) - done
            own_mix = np.zeros((len(mix) + 1, len(own_lags)))
            own_mix[:-1, :-1], own_mix[-1, -1] = mix[:, within], 1
            expand = self._by_series if terms_left > 0 else self._by_modes
            if (change := expand(rate, own_lags, watched, own_mix)) is None:
                terms_left = terms_left if terms_left > 0 else np.inf
                continue
            found.watched[within] = state[watched] + change.watched[:-1]
            found.mixed[:] += change.mixed[:-1]
            # The response at all later lags starts from this step's end.
            found.mixed[:] += np.outer(mix[:, within.stop :].sum(axis=1), change.mixed[-1])
            state += change.mixed[-1]
            rate = self.rate_of_change(state, load)
            done, reported = end, within.stop
            terms_left -= TERMS_A_STEP
        found.watched[reported:] = state[watched]
        return found

    def rate_of_change(self, state: np.ndarray, load: np.ndarray) -> np.ndarray:
        rate = load.copy()
        recur(self.operator.rates, self.operator.offsets, state, rate, 0.0, 1.0, 1.0)
        return rate

    def terms_for(self, duration: float) -> float:
        """Estimate how many terms of the series this time takes."""
        return TERMS_A_STEP * duration * max(self.height / TALLEST, self.width / WIDEST)

    def seconds(self, duration: float, factor: int) -> float:
        """Estimate how long one step response takes on cells split this many times each way."""
        cells = len(self.operator.place) * factor**2
        until_steady = min(duration, 2 * FLUSHES * self.operator.residence_time)
        steps = until_steady * max(factor * self.height / TALLEST, factor**2 * self.width / WIDEST)
        terms = TERMS_A_STEP * max(steps, 0.2)
        if cells <= MOST_FACTORISED_CELLS:
            terms = min(terms, 2 * MOST_TERMS)
        return SECONDS_A_CELL_TERM * cells * terms

    def widen(self) -> None:
        self.width *= 1.1
        self.height *= 1.25
        self._widenings += 1
        if self._widenings > MOST_WIDENINGS:
            raise EngineError("transport is unstable here: raise the dispersivities")

    def series(
        self, lags: np.ndarray, tolerance: float = SERIES_TOLERANCE, slopes: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The ellipse, and the weights of the terms at each lag.

        With `slopes`, the weights' derivatives by time follow in as many rows again.
        """
        step = lags.max()
        slack = 1 / step
        a, b = self.width / 2 + slack, self.height + slack
        centre, outer, inner = -self.width / 2, (a + b) / 2, (a - b) / 2
        enough = 1.5 * b * step + 7 * np.sqrt(a * step) + 16
        count = 16 * int(enough / 8 + 1)
        # Half a turn is enough, since f is real on the real axis.
        turn = np.exp(np.arange(count // 2 + 1) * (-2j * np.pi / count))
        z = centre + outer * turn + inner * turn.conj()
        grown = np.exp(lags[:, None] * z)
        weights = np.fft.irfft(
            np.vstack([(grown - 1) / z, grown]) if slopes else (grown - 1) / z, count
        )
        sizes = np.abs(weights[lags.argmax(), : count * 3 // 4])
        terms = np.flatnonzero(sizes > tolerance * step)[-1] + 2
        return np.array([centre, outer, inner]), weights[:, :terms]

    def _steps(self, duration: float) -> int:
        return int(np.ceil(self.terms_for(duration) / TERMS_A_STEP))

    def _terms_before_modes(self, horizon: float) -> float:
        """Count the terms to try before Krylov modes. It is 0 where modes must be cheaper."""
        if len(self.operator.place) > MOST_FACTORISED_CELLS:
            return np.inf
        until_steady = min(horizon, FLUSHES * self.operator.residence_time)
        return 1.5 * MOST_TERMS if self.terms_for(until_steady) < MOST_TERMS else 0

    def _by_series(
        self, load: np.ndarray, lags: np.ndarray, watched: np.ndarray, mix: np.ndarray
    ) -> Sampled | None:
        """Returns None, and widens the ellipse, if that did not hold the spectrum."""
        ellipse, weights = self.series(lags)
        rows = np.flatnonzero(mix.any(axis=1))
        mixed_weights = mix[rows] @ weights
        entries = np.empty((weights.shape[1], len(watched)))
        total = np.zeros((len(rows), len(load)))
        for numbers, terms in self._term_blocks(load, ellipse, weights.shape[1]):
            entries[numbers] = terms[:, watched]
            total += mixed_weights[:, numbers] @ terms
        if not norm(terms[-1]) <= MOST_GROWTH * norm(load):
            self.widen()
            return None
        mixed = np.zeros((len(mix), len(load)))
        mixed[rows] = total
        return Sampled(weights @ entries, mixed)

    def _term_blocks(
        self, load: np.ndarray, ellipse: np.ndarray, count: int
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """The terms' numbers and the terms themselves, in one array that each block overwrites."""
        size = max(BLOCK_VALUES // len(load), 8)
        block = np.zeros((size + 2, len(load)))
        block[2] = load
        for first in range(0, count, size):
            made = block[: 2 + min(size, count - first)]
            fill_terms(self.operator.rates, self.operator.offsets, ellipse, made, first)
            yield slice(first, first + len(made) - 2), made[2:]
            block[:2] = made[-2:]

    def _by_modes(
        self, load: np.ndarray, lags: np.ndarray, watched: np.ndarray, mix: np.ndarray
    ) -> Sampled | None:
        """Returns None if the modes did not converge."""
        resolvent = Resolvent(self.operator, lags[-1])
        resolvent = self._resolvents.setdefault(resolvent.shift, resolvent)
        modes = Modes(resolvent, load, lags[-1], MODES_TOLERANCE)
        if not modes.converged:
            return None
        weights = modes.weights(lags)
        return Sampled(weights @ modes.basis[:, watched], mix @ weights @ modes.basis)


@compiled
def _spectrum(rates: np.ndarray) -> tuple[float, float]:
    """How far the spectrum reaches left of zero and above it, from each cell's own stencil."""
    width = height = 0.0
    for p in range(rates.shape[1]):
        east, west = rates[stencil.EAST, p], rates[stencil.WEST, p]
        north, south = rates[stencil.NORTH, p], rates[stencil.SOUTH, p]
        width = max(width, abs(rates[stencil.SELF, p]) + abs(east + west) + abs(north + south))
        height = max(height, abs(east - west) + abs(north - south))
    return width, height


@compiled
def fill_terms(
    rates: np.ndarray, offsets: Offsets, ellipse: np.ndarray, terms: np.ndarray, first: int
) -> None:
    """Fill `terms` from its third row, which is term number `first`. Term 0 must be in place."""
    for row in range(2 if first else 3, len(terms)):
        term, earlier = terms[row], terms[row - 2]
        for p in range(len(term)):
            term[p] = earlier[p]
        back = lookback(ellipse, first + row - 2)
        recur(rates, offsets, terms[row - 1], term, ellipse[0], 1 / ellipse[1], back)


@compiled
def norm(values: np.ndarray) -> float:
    """The root sum of squares, and never 0."""
    total = 1e-300
    for value in values:
        total += value * value
    return np.sqrt(total)


@compiled
def lookback(ellipse: np.ndarray, term: int) -> float:
    """The weight, in a term, of the term two before it."""
    return -ellipse[2] / ellipse[1] * (2 if term == 2 else 1)


@compiled
def recur(
    rates: np.ndarray,
    offsets: Offsets,
    x: np.ndarray,
    y: np.ndarray,
    shift: float,
    scale: float,
    back: float,
) -> None:
    """y = scale (A - shift) x + back y. Unsigned indices spare the test for negative ones."""
    margin, real = offsets[stencil.NORTH_2], x.dtype.type
    by, less, kept = real(scale), real(shift), real(back)
    # The floor keeps far tails from sinking into slow subnormal numbers.
    floor = real(np.finfo(x.dtype).tiny ** 0.6)
    for p in range(np.uint64(margin), np.uint64(len(x) - margin)):
        total = -less * x[p]
        for k in range(len(offsets)):
            total += rates[k, p] * x[p + np.uint64(offsets[k])]
        y[p] = kept * y[p] + by * total + floor
