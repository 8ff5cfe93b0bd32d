"""Random streams named by what they are for, so that no result depends on the order of work."""

import hashlib

import numpy as np


def generator(seed: int, *labels: str | int) -> np.random.Generator:
    digest = hashlib.sha256(repr([seed, *map(str, labels)]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16], "little"))
