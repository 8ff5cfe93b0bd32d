"""Time stepping without time error: the matrix exponential, as a Faber series.

For du/dt = A u + b, u(t) = u + f(A) (A u + b) with f(z) = (exp(t z) - 1) / z. On an ellipse
around A's spectrum, f has a series whose terms follow a three-term recurrence (Moret & Novati
2001). It needs about one product with A per cell that the fastest water crosses, and stiff
dispersion costs only the square root of what explicit steps would. One recurrence gives every
time within a step.
"""

import numpy as np

from plumewise.compiled import compiled
from plumewise.engines.builtin import stencil
from plumewise.engines.builtin.stencil import Offsets, Operator
from plumewise.errors import EngineError

TOLERANCE = 1e-9
# Terms stay bounded while the ellipse holds the spectrum. Past this growth it is widened.
MOST_GROWTH = 30
MOST_WIDENINGS = 20
# Limits on a step's length times the ellipse's height and width: about 300 terms.
TALLEST, WIDEST = 150, 3000

NOWHERE = np.empty(0, np.int64)
NEVER = np.empty(0)


class Propagator:
    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        self.width, self.height = _spectrum(operator.rates)
        self.widenings = 0
        self._last: tuple = (None, None)

    def advance(
        self,
        state: np.ndarray,
        forcing: np.ndarray,
        duration: float,
        lags: np.ndarray = NEVER,
        watched: np.ndarray = NOWHERE,
    ) -> np.ndarray:
        """Move `state` on, in place. Return its `watched` entries at `lags`: (lag, entry)."""
        seen = np.empty((len(lags), len(watched)))
        done, reported = 0.0, 0
        while done < duration:
            left = duration - done
            steps = np.ceil(max(left * self.height / TALLEST, left * self.width / WIDEST, 1))
            end = duration if steps == 1 else done + left / steps
            reached = len(lags) if steps == 1 else int(np.searchsorted(lags, end, side="right"))
            # Maps are often evenly spaced in time, and then one series serves every step.
            key = (end - done, self.widenings) if reached == reported else None
            if key is None or key != self._last[0]:
                self._last = key, self.series(end - done, lags[reported:reached] - done)
            ellipse, weights = self._last[1]
            operator = self.operator
            change, terms, growth, drift = _sum_series(
                operator.rates, operator.offsets, state, forcing, ellipse, weights[0], watched
            )
            if not growth <= MOST_GROWTH:
                self.widen()
                continue
            seen[reported:reached] = state[watched] + weights[1:] @ terms
            state += change
            done, reported = end, reached
            if drift * left < TOLERANCE:  # Steady: nothing changes any more.
                seen[reported:] = state[watched]
                break
        return seen

    def widen(self) -> None:
        self.width, self.height = 1.1 * self.width, 1.25 * self.height
        self.widenings += 1
        if self.widenings > MOST_WIDENINGS:
            raise EngineError("transport is unstable here: raise the dispersivities")

    def series(
        self, step: float, lags: np.ndarray, tolerance: float = TOLERANCE, slopes: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The ellipse, and the weights of the terms for the step's end and for each lag.

        With `slopes`, their derivatives by time follow in as many rows again.
        """
        slack = 1 / step
        a, b = self.width / 2 + slack, self.height + slack
        centre, outer, inner = -self.width / 2, (a + b) / 2, (a - b) / 2
        enough = 1.5 * b * step + 7 * np.sqrt(a * step) + 16
        count = 16 * int(enough / 8 + 1)
        # Half a turn is enough, since f is real on the real axis.
        turn = np.exp(np.arange(count // 2 + 1) * (-2j * np.pi / count))
        z = centre + outer * turn + inner * turn.conj()
        times = np.concatenate([[step], lags])[:, None]
        grown = np.exp(times * z)
        weights = np.fft.irfft(
            np.vstack([(grown - 1) / z, grown]) if slopes else (grown - 1) / z, count
        )
        terms = np.flatnonzero(np.abs(weights[0, : count * 3 // 4]) > tolerance * step)[-1] + 2
        return np.array([centre, outer, inner]), weights[:, :terms]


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
def _sum_series(
    rates: np.ndarray,
    offsets: Offsets,
    state: np.ndarray,
    forcing: np.ndarray,
    ellipse: np.ndarray,
    weights: np.ndarray,
    watched: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """The state's change, each term's watched entries, the terms' growth, and the relative rate."""
    centre, outer = ellipse[0], ellipse[1]
    change, terms = np.zeros(len(state)), np.empty((len(weights), len(watched)))
    current, previous = forcing.copy(), np.zeros(len(state))
    recur(rates, offsets, state, current, 0.0, 1.0, 1.0)
    first = norm(current)
    for k in range(len(weights)):
        if k:
            recur(rates, offsets, current, previous, centre, 1 / outer, lookback(ellipse, k))
            current, previous = previous, current
        for p in range(len(change)):
            change[p] += weights[k] * current[p]
        for entry in range(len(watched)):
            terms[k, entry] = current[watched[entry]]
    return change, terms, norm(current) / first, first / norm(state)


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
    # The floor keeps far tails from sinking into slow subnormal numbers.
    by, less, kept, floor = (
        real(scale),
        real(shift),
        real(back),
        real(np.finfo(x.dtype).tiny ** 0.6),
    )
    for p in range(np.uint64(margin), np.uint64(len(x) - margin)):
        total = -less * x[p]
        for k in range(len(offsets)):
            total += rates[k, p] * x[p + np.uint64(offsets[k])]
        y[p] = kept * y[p] + by * total + floor
