"""Step responses that are kept whole, so that they can be run backward for a gradient."""

from typing import Protocol

import numpy as np

from plumewise.compiled import compiled
from plumewise.engines.builtin.modes import Modes, Resolvent
from plumewise.engines.builtin.propagator import (
    MOST_GROWTH,
    MOST_TERMS,
    Propagator,
    fill_terms,
    lookback,
    norm,
    recur,
)
from plumewise.engines.builtin.stencil import Offsets, Operator, add_products
from plumewise.errors import EngineError

TOLERANCE = 1e-5
MOST_STORED_VALUES = 150_000_000


class Expansion(Protocol):
    """A step response as G(lag) = weights(lag) @ basis."""

    @property
    def basis(self) -> np.ndarray: ...

    def weights_and_slopes(self, lags: np.ndarray) -> np.ndarray:
        """Give the terms' weights and their derivatives by time, as (2, ..., term)."""
        ...

    def pull_back(
        self, by_entry: np.ndarray, entries: np.ndarray, by_rates: np.ndarray
    ) -> np.ndarray:
        """The gradient by the load, from that by these entries of each term of the basis.

        The gradient by the operator's bands is added to `by_rates`.
        """
        ...


def expansions(operator: Operator, loads: list[np.ndarray], duration: float) -> list[Expansion]:
    """A series where that is short enough to store, and otherwise modes, whose number is small."""
    propagator = Propagator(operator)
    affordable = min(MOST_TERMS, MOST_STORED_VALUES / len(loads) / len(loads[0]))
    while propagator.terms_for(duration) < affordable:
        series = [Series(propagator, load, duration) for load in loads]
        if all(each.bounded for each in series):
            return [*series]
        propagator.widen()
    resolvent = Resolvent(operator, duration)
    modes = [Modes(resolvent, load, duration, 10 * TOLERANCE) for load in loads]
    if not all(each.converged for each in modes):
        raise EngineError("the plume's front is too sharp for its cells: raise the dispersivities")
    return [*modes]


class Series:
    """Every term of one Faber series, in single precision, which is over twice as fast."""

    def __init__(self, propagator: Propagator, load: np.ndarray, duration: float) -> None:
        self._propagator, self._duration = propagator, duration
        self._ellipse, weights = propagator.series(np.array([duration]), TOLERANCE)
        terms = np.empty((weights.shape[1] + 2, len(load)), np.float32)
        terms[:2], terms[2] = 0, load
        operator = propagator.operator
        fill_terms(operator.rates.astype(np.float32), operator.offsets, self._ellipse, terms, 0)
        self.basis = terms[2:]
        self.bounded = norm(terms[-1]) <= MOST_GROWTH * norm(load)

    def weights_and_slopes(self, lags: np.ndarray) -> np.ndarray:
        with_duration = np.append(lags, self._duration)
        weights = self._propagator.series(with_duration, TOLERANCE, slopes=True)[1]
        return weights.reshape(2, len(with_duration), -1)[:, :-1].reshape(2, *lags.shape, -1)

    def pull_back(
        self, by_entry: np.ndarray, entries: np.ndarray, by_rates: np.ndarray
    ) -> np.ndarray:
        backward = self._propagator.operator.transposed()
        products = np.zeros(by_rates.shape, np.float32)
        rates = backward.rates.astype(np.float32)
        by_load = _clenshaw(
            rates, backward.offsets, self.basis, self._ellipse, by_entry, entries, products
        )
        by_rates += products / self._ellipse[1]
        return by_load


@compiled
def _clenshaw(
    transposed: np.ndarray,
    offsets: Offsets,
    terms: np.ndarray,
    ellipse: np.ndarray,
    by_entry: np.ndarray,
    entries: np.ndarray,
    products: np.ndarray,
) -> np.ndarray:
    """The terms' recurrence run backward. Returns the gradient by the load."""
    later = np.zeros(terms.shape[1], np.float32)
    latest = np.zeros(terms.shape[1], np.float32)
    for k in range(len(terms) - 1, -1, -1):
        add_products(products, offsets, later, terms[k])
        back = lookback(ellipse, k + 2)
        recur(transposed, offsets, later, latest, ellipse[0], 1 / ellipse[1], back)
        later, latest = latest, later
        for n in range(len(entries)):
            later[entries[n]] += by_entry[k, n]
    return later
