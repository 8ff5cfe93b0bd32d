"""The mass balance of a built-in run."""

import numpy as np

from plumewise.engines.builtin.engine import Builtin, prepare
from plumewise.engines.builtin.propagator import Propagator
from plumewise.engines.model import Model
from plumewise.site.releases import END, START, mass_rates, released_by, strengths_at


def mass_error(model: Model, time: float) -> float:
    """Mass stored, carried out and decayed by `time`, over the mass released, less one.

    The stored mass comes from a forward run. The lost mass comes another way: its rate is the
    response of a backward run, integrated by quadrature.
    """
    flow, operator = prepare(model)
    ages = np.maximum(time - model.releases[:, [START, END]], 0)
    rates = mass_rates(model.releases)
    released = released_by(model.releases, time).sum()
    if released == 0:
        return 0.0
    stored = Builtin().solve(model, np.array([time])).concentration[0] @ operator.storage

    edges = np.union1d(ages, ages.max() * np.linspace(0, 1, 41) ** 3)
    nodes, weights = np.polynomial.legendre.leggauss(12)
    halves = np.diff(edges)[:, None] / 2
    lags = (edges[:-1, None] + halves * (nodes + 1)).ravel()
    shares = np.array([model.spread(one) for one in np.eye(len(rates))])
    cells = np.flatnonzero(shares.any(axis=0))
    loss = operator.padded(flow.leaving.ravel() + model.aquifer.decay * operator.storage)
    backward = Propagator(operator.transposed())
    seen = backward.step_response(loss, lags, operator.place[cells]).watched
    losing = seen / operator.storage[cells] @ shares[:, cells].T
    running = strengths_at(model.releases, time - lags[:, None])
    lost = (halves * weights).ravel() @ (losing * running) @ rates
    return float((stored + lost) / released - 1)
