"""Releases: rows of a rate that is constant or fades between two times. Engines take these.

A release's rates and its concentration are those at its start, and halve in each `half_life`.
`expand` is plain Python that plumewise.compiled can also compile.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

KEYS = (
    *("x", "y", "start", "end", "mass_rate", "water_rate", "concentration", "half_life"),
    "placement",
)
X, Y, START, END, MASS_RATE, WATER_RATE, CONCENTRATION, HALF_LIFE, PLACEMENT = range(len(KEYS))
WIDTH = len(KEYS)
FOOTPRINT = [X, Y, PLACEMENT]
LN_2 = math.log(2)
# A layout's columns. The first two count a source's releases, and the equal steps among them.
ROW_COUNT, STEP_COUNT = range(2)
# The others are places among the values, or -1. A spill's duration follows its mass, and a
# residual's half-life its fraction. An open history's later scores follow its `OPEN_FROM_AT`.
FIRST_KEY, SMOOTHNESS_AT, FIRST_SHAPE, PRESENCE_AT, OPEN_FROM_AT, MASS_AT, RESIDUAL_AT = range(2, 9)
# The prior sd of a history's log rate: wide enough for pulses a hundred times their pauses.
HISTORY_SD = 1.5
LATER_STEPS = 5  # of a history that has no end. Each lasts twice as long, and the last for ever.
# In half-lives: where an engine that takes constant rates changes a fading one, by 4% at first.
STAIRS = np.r_[np.arange(1, 256) / 16, 16:40]


class Steps(NamedTuple):
    """A rate as a sum of steps. Each begins at its time with its amount, and fades from there."""

    times: np.ndarray
    amounts: np.ndarray
    fadings: np.ndarray  # per unit of time


def mass_rates(releases: np.ndarray) -> np.ndarray:
    return releases[..., MASS_RATE] + releases[..., WATER_RATE] * releases[..., CONCENTRATION]


def fadings(releases: np.ndarray) -> np.ndarray:
    return LN_2 / releases[..., HALF_LIFE]


def strengths_at(releases: np.ndarray, time: ArrayLike) -> np.ndarray:
    """Give the share of its first rate that each release has just after a time."""
    age = time - releases[..., START]
    running = (age >= 0) & (time < releases[..., END])
    return running * np.exp(-fadings(releases) * age.clip(0))


def released_by(releases: np.ndarray, time: ArrayLike) -> np.ndarray:
    """Give the mass that each release has put out by a time."""
    age = (np.minimum(releases[..., END], time) - releases[..., START]).clip(0)
    return mass_rates(releases) * age * exprel(-fadings(releases) * age)


def fading_times(releases: np.ndarray) -> np.ndarray:
    """Give times between which no release fades by much."""
    times = releases[:, [START]] + releases[:, [HALF_LIFE]] * STAIRS
    return times[times < releases[:, [END]]]


def steps_by_footprint(releases: np.ndarray) -> list[tuple[np.ndarray, Steps]]:
    """List for each footprint one of its releases, and the steps of all of them."""
    rates, rows = mass_rates(releases), dict[bytes, list[int]]()
    for row in np.flatnonzero(rates):
        rows.setdefault(releases[row, FOOTPRINT].tobytes(), []).append(int(row))
    found = []
    for own in rows.values():
        amounts: dict[tuple[float, float], float] = {}
        for release, rate in zip(releases[own].tolist(), rates[own]):
            start, end, fading = release[START], release[END], LN_2 / release[HALF_LIFE]
            amounts[start, fading] = amounts.get((start, fading), 0) + rate
            if end < np.inf:
                last = rate * math.exp(-fading * (end - start))
                amounts[end, fading] = amounts.get((end, fading), 0) - last
        times, own_fadings = np.transpose([*amounts])
        found.append((releases[own[0]], Steps(times, np.array([*amounts.values()]), own_fadings)))
    return found


def alone(releases: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Give the releases with the mass of all but `own` taken out. Their water stays."""
    releases = releases.copy()
    releases[~own, MASS_RATE] = releases[~own, CONCENTRATION] = 0
    return releases


def expand(layout: np.ndarray, values: np.ndarray, releases: np.ndarray) -> None:
    """Fill `releases`, as (release, key), from the values of a site's parameters.

    `layout` has a row for each source. A history's log rate is a first-order autoregression on its
    shape scores, scaled so that the rate's average is `mass_rate`. Where it has no end, a second
    autoregression goes on from its last rate. An absent suspect's rate is 0.
    """
    first = 0
    for source in range(len(layout)):
        places = layout[source]
        own, steps, rows = places[FIRST_KEY], places[STEP_COUNT], places[ROW_COUNT]
        for row in range(first, first + rows):
            for key in range(WIDTH):
                releases[row, key] = values[own + key]
        start, end, fading = values[own + START], values[own + END], LN_2 / values[own + HALF_LIFE]
        rate, last = values[own + MASS_RATE], first + rows - 1 - (places[RESIDUAL_AT] >= 0)
        if places[MASS_AT] >= 0:
            end = min(end, start + values[places[MASS_AT] + 1])
            lasting = -math.expm1(-fading * (end - start)) / fading if fading else end - start
            rate = values[places[MASS_AT]] / lasting
        if places[PRESENCE_AT] >= 0 and values[places[PRESENCE_AT]] <= 0:
            rate = 0.0
        releases[first, MASS_RATE] = rate

        if steps > 1:
            until = end if places[OPEN_FROM_AT] < 0 else values[places[OPEN_FROM_AT]]
            length, smoothness = (until - start) / steps, values[places[SMOOTHNESS_AT]]
            memory, score, total = math.exp(-length / smoothness), 0.0, 0.0
            for step in range(steps):
                shape = values[places[FIRST_SHAPE] + step]
                score = memory * score + math.sqrt(1 - memory**2) * shape if step else shape
                releases[first + step, START] = start + step * length
                releases[first + step, MASS_RATE] = math.exp(HISTORY_SD * score)
                total += releases[first + step, MASS_RATE]
            drift = 0.0
            for step in range(last + 1 - first - steps):
                memory = math.exp(-length * 2**step / smoothness)
                shape = values[places[OPEN_FROM_AT] + 1 + step]
                drift = memory * drift + math.sqrt(1 - memory**2) * shape
                releases[first + steps + step, START] = until + length * (2**step - 1)
                releases[first + steps + step, MASS_RATE] = math.exp(HISTORY_SD * (score + drift))
            for row in range(first, last + 1):
                faded = math.exp(-fading * (releases[row, START] - start))
                releases[row, MASS_RATE] *= rate * faded * steps / total
                if row < last:
                    releases[row, END] = releases[row + 1, START]
        releases[last, END] = end

        if places[RESIDUAL_AT] >= 0:
            before, after = releases[last], releases[last + 1]
            share = values[places[RESIDUAL_AT]] * math.exp(-fading * (end - before[START]))
            after[START], after[END] = end, np.inf
            after[HALF_LIFE] = values[places[RESIDUAL_AT] + 1]
            # Injected water is counted once, so what it goes on carrying becomes a mass rate.
            carried = before[WATER_RATE] * before[CONCENTRATION]
            after[MASS_RATE], after[WATER_RATE] = share * (before[MASS_RATE] + carried), 0.0
            after[CONCENTRATION] *= 0.0 if before[WATER_RATE] else share
        first += rows
