"""Moves for blocks of parameters that count only while their switch is above 0.

A block that is off keeps its prior, so its parameters are drawn afresh and need no small steps
(Carlin & Chib 1995). An ordinary move in all coordinates would throw many switches at once.
"""

import numpy as np

from plumewise.compiled import compiled
from plumewise.samplers.target import FIRST, LAST, log_prior

SHARE = 0.7  # of all proposals, where a target has switches
# The shares of the first three kinds of move below. Steps in what is on take the rest.
REDRAWN, EXCHANGED, REFRESHED = np.cumsum([0.25, 0.25, 0.05])


@compiled
def propose(
    box: np.ndarray,
    blocks: np.ndarray,
    here: np.ndarray,
    difference: np.ndarray,
    proposal: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """Fill `proposal`, and return the log of the Hastings ratio.

    `box` and `blocks` are the target's.
    `difference` is that of two states of other chains. A block's switch is its last coordinate.
    """
    kind = rng.random()
    one = blocks[int(rng.random() * len(blocks))]
    for i in range(len(here)):
        proposal[i] = here[i]
    if kind < REDRAWN:
        for i in range(one[FIRST], one[LAST] + 1):
            proposal[i] = _from_prior(box[i], rng)
    elif kind < EXCHANGED:
        return _exchange(box, blocks, proposal, rng)
    elif kind < REFRESHED:
        _refresh(box, blocks, proposal, rng)
    else:
        _step(blocks, difference, proposal, rng)
        return 0.0
    return log_prior(box, here) - log_prior(box, proposal)


@compiled
def _from_prior(box: np.ndarray, rng: np.random.Generator) -> float:
    """Draw from one prior, by rejection from a flat one over its range."""
    low, high, centre, precision = box[0], box[1], box[2], box[3]
    highest = 0.5 * precision * (min(max(centre, low), high) - centre) ** 2
    while True:
        value = low + (high - low) * rng.random()
        if rng.standard_exponential() >= 0.5 * precision * (value - centre) ** 2 - highest:
            return value


@compiled
def _exchange(
    box: np.ndarray, blocks: np.ndarray, point: np.ndarray, rng: np.random.Generator
) -> float:
    """Hand the part of a block that is on to one that is off, and return the log Hastings ratio.

    Each takes about the other's place in the ranges of its priors.
    """
    on, off = _any_block(blocks, point, True, rng), _any_block(blocks, point, False, rng)
    if on < 0 or off < 0:
        return 0.0
    one, other, size = blocks[on, LAST], blocks[off, LAST], blocks[on, LAST] - blocks[on, FIRST]
    if size != other - blocks[off, FIRST]:
        return 0.0
    stride = 0.15 * rng.random() ** 2
    for back in range(1, size + 1):
        i, j = one - back, other - back
        width, other_width = box[i, 1] - box[i, 0], box[j, 1] - box[j, 0]
        share, other_share = (point[i] - box[i, 0]) / width, (point[j] - box[j, 0]) / other_width
        shift = stride * rng.standard_normal() * (rng.random() < 0.7)
        point[j] = box[j, 0] + (share + shift) * other_width
        point[i] = box[i, 0] + other_share * width
    point[one], point[other] = box[one, 0] * rng.random(), box[other, 1] * rng.random()
    return np.log(box[one, 0] * box[other, 1] / (box[one, 1] * box[other, 0]))


@compiled
def _any_block(blocks: np.ndarray, point: np.ndarray, on: bool, rng: np.random.Generator) -> int:
    """Choose evenly among the blocks that are on, or off. Give -1 if there is none."""
    count = 0
    for last in blocks[:, LAST]:
        count += (point[last] > 0) == on
    wanted = int(rng.random() * count)
    for number in range(len(blocks)):
        wanted -= (point[blocks[number, LAST]] > 0) == on
        if wanted < 0:
            return number
    return -1


@compiled
def _refresh(
    box: np.ndarray, blocks: np.ndarray, point: np.ndarray, rng: np.random.Generator
) -> None:
    """Draw afresh, in some of the blocks, all that changes no likelihood."""
    share = rng.random() ** 0.5
    for block in blocks:
        if rng.random() < share:
            switch = block[LAST]
            if point[switch] > 0:
                point[switch] = box[switch, 1] * rng.random()
                continue
            point[switch] = box[switch, 0] * rng.random()
            for i in range(block[FIRST], switch):
                point[i] = _from_prior(box[i], rng)


@compiled
def _step(
    blocks: np.ndarray, difference: np.ndarray, point: np.ndarray, rng: np.random.Generator
) -> None:
    """Move all that is on along the difference, or some of it, and throw no switch."""
    for block in blocks:
        for i in range(block[LAST] if point[block[LAST]] > 0 else block[FIRST], block[LAST] + 1):
            difference[i] = 0.0
    # The other chains may have had a block off, and then their difference is far too long.
    stride, share = np.exp(-5 * rng.random() ** 2), 0.2 + 1.6 * rng.random()
    for i in range(len(point)):
        if difference[i] and rng.random() < share:
            point[i] += stride * difference[i]
