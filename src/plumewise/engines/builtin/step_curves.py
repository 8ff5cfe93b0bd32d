"""Step responses at points as curves, from which any release is put together."""

import numpy as np
from scipy.interpolate import CubicSpline

from plumewise.engines.builtin.stencil import Operator
from plumewise.site.aquifer import Aquifer

LAGS_A_FRONT = 4  # within one sd of the sharpest front; a spline is then good to about 1e-5
WIDEST_SPACING = 0.04
CELL_TIMES = 10


def curve_lags(aquifer: Aquifer, operator: Operator, horizon: float) -> np.ndarray:
    """Lags from 0 to `horizon` that resolve the response anywhere in the aquifer.

    They are T sinh(u)^2 for evenly spaced u. So they grow as squares while the plume spans a few
    cells, and geometrically after that. A front that has travelled L is sqrt(2 a / L) of its
    travel time wide, where a is the dispersivity, or half a cell if that is more.
    """
    grid = aquifer.grid
    dispersivity = max(aquifer.longitudinal, min(grid.dx, grid.dy) / 2)
    sharpest = np.sqrt(2 * dispersivity / np.hypot(grid.nx * grid.dx, grid.ny * grid.dy))
    spacing = min(sharpest / LAGS_A_FRONT / 2, WIDEST_SPACING)
    reach = np.arcsinh(np.sqrt(max(horizon * operator.fastest_rate / CELL_TIMES, 1)))
    lags = np.sinh(np.linspace(0, reach, int(reach / spacing) + 2)) ** 2
    return horizon * (lags / lags[-1])


class StepCurves:
    def __init__(self, lags: np.ndarray, responses: np.ndarray) -> None:
        """`responses` is (lag, point), for a unit rate that is switched on at lag 0."""
        self._spline = CubicSpline(lags, responses)

    def superposed(self, changes: np.ndarray, amounts: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Give (time, point) for a rate that rises by each amount at each of `changes`."""
        found = np.zeros((len(times), self._spline.c.shape[-1]))
        for change, amount in zip(changes, amounts):
            later = times > change
            found[later] += amount * self._spline(times[later] - change)
        return found
