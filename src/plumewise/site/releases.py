"""Releases: rows of a constant rate between two times. Engines and emulators take these.

`expand` is plain Python that plumewise.compiled can also compile.
"""

import math

import numpy as np

KEYS = ("x", "y", "start", "end", "mass_rate", "water_rate", "concentration", "placement")
X, Y, START, END, MASS_RATE, WATER_RATE, CONCENTRATION, PLACEMENT = range(len(KEYS))
WIDTH = len(KEYS)
FOOTPRINT = [X, Y, PLACEMENT]
# A layout's columns: a source's number of releases, and the places of its parameters or -1.
STEP_COUNT, FIRST_KEY, SMOOTHNESS_AT, FIRST_SHAPE, PRESENCE_AT = range(5)
# The prior sd of a history's log rate: wide enough for pulses a hundred times their pauses.
HISTORY_SD = 1.5


def mass_rates(releases: np.ndarray) -> np.ndarray:
    return releases[..., MASS_RATE] + releases[..., WATER_RATE] * releases[..., CONCENTRATION]


def steps_by_footprint(releases: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """List for each footprint one of its releases, when its rate changes, and by how much."""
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


def alone(releases: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Give the releases with the mass of all but `own` taken out. Their water stays."""
    releases = releases.copy()
    releases[~own, MASS_RATE] = releases[~own, CONCENTRATION] = 0
    return releases


def expand(layout: np.ndarray, values: np.ndarray, releases: np.ndarray) -> None:
    """Fill `releases`, as (release, key), from the values of a site's parameters.

    `layout` has a row for each source. A history's log rate is a first-order autoregression on its
    shape scores, scaled so that the rate's average is `mass_rate`. An absent suspect's rate is 0.
    """
    row = 0
    for source in range(len(layout)):
        own, steps = layout[source, FIRST_KEY], layout[source, STEP_COUNT]
        start, score, total = values[own + START], 0.0, 0.0
        length = (values[own + END] - start) / steps
        memory = math.exp(-length / values[layout[source, SMOOTHNESS_AT]]) if steps > 1 else 0.0
        for step in range(steps):
            for key in range(WIDTH):
                releases[row + step, key] = values[own + key]
            weight = 1.0
            if steps > 1:
                releases[row + step, START] = start + step * length
                releases[row + step, END] = start + (step + 1) * length
                shape = values[layout[source, FIRST_SHAPE] + step]
                score = memory * score + math.sqrt(1 - memory**2) * shape if step else shape
                weight = math.exp(HISTORY_SD * score)
            releases[row + step, MASS_RATE] *= weight
            total += weight
        presence = layout[source, PRESENCE_AT]
        scale = steps / total if presence < 0 or values[presence] > 0 else 0.0
        for step in range(steps):
            releases[row + step, MASS_RATE] *= scale
        row += steps
