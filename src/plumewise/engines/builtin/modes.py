"""Step responses from a few dozen modes, at a cost that does not grow with the time simulated.

The response to a load b that is switched on at time 0 is G(t) = integral of exp(u A) b from 0 to t.
Arnoldi's process on B = (shift - A)^-1 gives an orthonormal basis V and T = V B V'. Then

    G(t) = |b| V' y(t),   dy/dt = (shift - T^-1) y + (1, 0, 0, ...),

which needs one sparse factorisation (van den Eshof & Hochbruck 2006). The small system is solved
by its matrix exponential. Its eigenvectors are useless at high Peclet numbers, where their
condition number passes 1e15.
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.interpolate import CubicHermiteSpline
from scipy.linalg import expm, inv
from scipy.sparse.linalg import SuperLU, splu

from plumewise.engines.builtin.stencil import Operator

# Over the water's residence time. Of 3, 10, 30 and 100, the middle two needed the fewest modes on
# pumped, heterogeneous and uniform sites alike.
SHIFT = 15
FIRST_MODES, MORE_MODES, MOST_MODES = 24, 8, 200
STEPS_AN_OCTAVE = 64  # Cubics between these times are good to about 1e-9.


class Resolvent:
    """The factorisation of `shift - A`, which serves every load and the backward runs too."""

    def __init__(self, operator: Operator, duration: float) -> None:
        self.operator = operator
        self.shift = SHIFT / min(duration, operator.residence_time)

    @cached_property
    def _factors(self) -> SuperLU:
        matrix = self.operator.matrix()
        shifted = self.shift * sparse.eye_array(matrix.shape[0], format="csc") - matrix
        # The symmetric part is positive definite, so the diagonal is a stable pivot.
        return splu(shifted, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})

    def solve(self, right: np.ndarray, backward: bool = False) -> np.ndarray:
        return self._factors.solve(right, "T" if backward else "N")


class Modes:
    """G(t) = weights(t) @ basis, for one load. `converged` says whether it may be used."""

    def __init__(
        self, resolvent: Resolvent, load: np.ndarray, duration: float, tolerance: float
    ) -> None:
        self.resolvent = resolvent
        self._size = np.linalg.norm(load)
        basis = np.empty((MOST_MODES + 1, len(load)))
        projected = np.zeros((MOST_MODES + 1, MOST_MODES))
        basis[0] = load / self._size
        earlier = None
        for count in range(1, MOST_MODES + 1):
            exhausted = _arnoldi_step(resolvent, basis, projected, count)
            if not exhausted and (count < FIRST_MODES or count % MORE_MODES):
                continue
            self.basis = basis[:count]
            self._projected = projected[:count, :count]
            rates = resolvent.shift * np.eye(count) - inv(self._projected)
            times, states = _small_step_response(rates, duration, resolvent.operator.fastest_rate)
            self.converged = exhausted or _agree(earlier, states, tolerance)
            if self.converged:
                slopes = states @ rates.T + np.eye(count)[0]
                self._curve = CubicHermiteSpline(times, states, slopes)
                break
            earlier = states

    def weights(self, lags: np.ndarray) -> np.ndarray:
        return self._size * self._curve(lags)

    def weights_and_slopes(self, lags: np.ndarray) -> np.ndarray:
        return self._size * np.array([self._curve(lags), self._curve(lags, 1)])

    def pull_back(
        self, by_entry: np.ndarray, entries: np.ndarray, by_rates: np.ndarray
    ) -> np.ndarray:
        """Arnoldi's recurrence run backward, with the coefficients of its polynomials fixed."""
        by_basis = np.zeros(self.basis.shape)
        np.add.at(by_basis.T, entries, by_entry.T)
        projected, operator = self._projected, self.resolvent.operator
        solved = projected.T @ self.basis
        for mode in range(len(self.basis) - 2, -1, -1):
            by_next = by_basis[mode + 1] / projected[mode + 1, mode]
            adjoint = self.resolvent.solve(by_next, backward=True)
            by_basis[: mode + 1] -= np.outer(projected[: mode + 1, mode], by_next)
            by_basis[mode] += adjoint
            operator.add_products(by_rates, adjoint, solved[mode])
        return by_basis[0] / self._size


def _arnoldi_step(
    resolvent: Resolvent, basis: np.ndarray, projected: np.ndarray, count: int
) -> bool:
    """Add one vector to the basis. Returns whether the basis already holds the exact response."""
    vector = resolvent.solve(basis[count - 1])
    length = np.linalg.norm(vector)
    for _ in range(2):  # One pass of Gram-Schmidt loses orthogonality.
        overlaps = basis[:count] @ vector
        vector -= overlaps @ basis[:count]
        projected[:count, count - 1] += overlaps
    projected[count, count - 1] = remainder = np.linalg.norm(vector)
    if remainder < 1e-12 * length:
        return True
    basis[count] = vector / remainder
    return False


def _small_step_response(
    rates: np.ndarray, duration: float, fastest_rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """Times whose spacing doubles with each octave, and y at each of them.

    With E = exp(t rates), y(t + u) = y(t) + E y(u). So each doubling of the time is one product.
    """
    doublings = int(np.ceil(np.log2(max(8 * duration * fastest_rate, STEPS_AN_OCTAVE))))
    step = duration / 2**doublings
    forced = np.zeros((len(rates) + 1, len(rates) + 1))
    forced[:-1, :-1] = step * rates
    forced[0, -1] = step
    with np.errstate(all="ignore"):  # A mode that grows fails the test of convergence.
        first = expm(forced)
        growth = first[:-1, :-1]
        times = np.array([step])
        states = first[None, :-1, -1]
        all_times, all_states = [np.zeros(1), times], [0 * states, states]
        for _ in range(doublings):
            all_times.append(times[-1] + times)
            all_states.append(states[-1] + states @ growth.T)
            every = 2 if len(times) == STEPS_AN_OCTAVE else 1
            times = np.concatenate([times, all_times[-1]])[every - 1 :: every]
            states = np.vstack([states, all_states[-1]])[every - 1 :: every]
            growth = growth @ growth
    return np.concatenate(all_times), np.vstack(all_states)


def _agree(earlier: np.ndarray | None, states: np.ndarray, tolerance: float) -> bool:
    """Whether the last few modes changed the response by less than this share of its size."""
    if earlier is None:
        return False
    with np.errstate(all="ignore"):
        change = states - np.pad(earlier, [(0, 0), (0, MORE_MODES)])
        largest_change, largest = np.linalg.norm([change, states], axis=2).max(axis=1)
    return bool(largest_change < tolerance * largest)
