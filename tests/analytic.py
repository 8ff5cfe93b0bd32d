"""Answers found without the product."""

import numpy as np
from scipy.integrate import quad


def wilson_miller(x, y, age, *, rate, velocity, dispersivity, water, retardation=1, decay=0):
    """A continuous point source at the origin, in uniform flow along x (Wilson & Miller 1978).

    `water` is porosity times thickness.
    """
    v = velocity / retardation
    along, across = dispersivity[0] * v, dispersivity[1] * v

    def pulse(t):
        spread = (x - v * t) ** 2 / (4 * along * t) + y**2 / (4 * across * t)
        return np.exp(-spread - decay * t) / (4 * np.pi * t * np.sqrt(along * across))

    return rate / (water * retardation) * quad(pulse, 0, age, limit=200)[0] if age > 0 else 0.0
