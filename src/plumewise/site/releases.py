"""Releases: rows of a constant rate between two times. Engines and emulators take these.

`expand` is plain Python that plumewise.compiled can also compile.
"""

import math

import numpy as np

KEYS = ("x", "y", "start", "end", "mass_rate", "water_rate", "concentration", "placement")
X, Y, START, END, MASS_RATE, WATER_RATE, CONCENTRATION, PLACEMENT = range(len(KEYS))
WIDTH = len(KEYS)
FOOTPRINT = [X, Y, PLACEMENT]
# The prior sd of a history's log rate: wide enough for pulses a hundred times their pauses.
HISTORY_SD = 1.5


def mass_rates(releases: np.ndarray) -> np.ndarray:
    return releases[..., MASS_RATE] + releases[..., WATER_RATE] * releases[..., CONCENTRATION]


def steps_by_footprint(releases: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each footprint: one of its releases, when its mass rate changes, and by how much."""
    rates = mass_rates(releases)
    rows: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(rates):
        rows.setdefault(releases[row, FOOTPRINT].tobytes(), []).append(int(row))
    steps = []
    for own in rows.values():
        times, which = np.unique(releases[own][:, [START, END]], return_inverse=True)
        amounts = np.bincount(which.ravel(), np.outer(rates[own], [1, -1]).ravel())
        steps.append((releases[own[0]], times[np.isfinite(times)], amounts[np.isfinite(times)]))
    return steps


def expand(layout: np.ndarray, values: np.ndarray, releases: np.ndarray) -> None:
    """Fill the flat `releases` from all of the sources' values.

    A row of `layout` holds a source's number of releases, then where its smoothness and its
    presence stand among the values, or -1. A history's shape scores follow its smoothness, and
    its log rate is a first-order autoregression on them. A suspect is present above 0.
    What room is left after the releases takes the last of the values as they are.
    """
    at = 0
    for source in range(len(layout)):
        steps, smoothness, presence = layout[source, 0], layout[source, 1], layout[source, 2]
        own, first, score, total = source * WIDTH, at, 0.0, 0.0
        for step in range(steps):
            for key in range(WIDTH):
                releases[at + key] = values[own + key]
            weight = 1.0
            if smoothness >= 0:
                length = (values[own + END] - values[own + START]) / steps
                releases[at + START] += step * length
                releases[at + END] = values[own + START] + (step + 1) * length
                memory = math.exp(-length / values[smoothness]) if step else 0.0
                score = memory * score + math.sqrt(1 - memory**2) * values[smoothness + 1 + step]
                weight = math.exp(HISTORY_SD * score)
            releases[at + MASS_RATE] *= weight
            at, total = at + WIDTH, total + weight
        scale = steps / total if presence < 0 or values[presence] > 0 else 0.0
        for row in range(first, at, WIDTH):
            releases[row + MASS_RATE] *= scale
    for back in range(1, len(releases) - at + 1):
        releases[len(releases) - back] = values[len(values) - back]
