"""Step responses at points as curves, from which any release is put together."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import hyp1f1

from plumewise.engines.builtin.stencil import Operator
from plumewise.site.aquifer import Aquifer
from plumewise.site.releases import Steps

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

    def superposed(self, steps: Steps, times: np.ndarray) -> np.ndarray:
        """Give the concentration as (time, point)."""
        found = np.zeros((len(times), self._spline.c.shape[-1]))
        curves = {fading: self.faded(fading) for fading in set(steps.fadings)}
        for change, amount, fading in zip(*steps):
            later = times > change
            found[later] += amount * curves[fading](times[later] - change)
        return found

    def faded(self, fading: float) -> CubicSpline:
        """Give the response E to a rate of exp(-fading t), from dE/dt = dG/dt - fading E."""
        if not fading:
            return self._spline
        lags, widths = self._spline.x, np.diff(self._spline.x)
        # Over a width h, the term u^n of G adds h^n M(1, n + 1, -fading h), in Kummer's function.
        powers = np.arange(3, 0, -1)[:, None]
        weights = widths**powers * hyp1f1(1, powers + 1, -fading * widths)
        gains = np.einsum("pl,plc->lc", weights, self._spline.c[:3])
        responses = np.zeros((len(lags), gains.shape[1]))
        for lag, kept in enumerate(np.exp(-fading * widths)):
            responses[lag + 1] = kept * responses[lag] + gains[lag]
        return CubicSpline(lags, responses)
