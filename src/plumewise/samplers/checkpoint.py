"""Saving long chains as they run, so that a killed job carries on with the same numbers."""

import json
import time
from pathlib import Path

import numpy as np

from plumewise.storage import whole_file

LEAST_SECONDS_BETWEEN = 3.0
MOST_SHARE_OF_TIME = 0.02


class Checkpoint:
    """`key` stands for all that the chains depend on. A file with another key is not used."""

    def __init__(self, path: Path, key: str) -> None:
        self.path, self.key = path, key
        self.due = time.monotonic() + LEAST_SECONDS_BETWEEN

    def restore(self, rng: np.random.Generator) -> dict[str, np.ndarray] | None:
        if not self.path.exists():
            return None
        with np.load(self.path) as stored:
            if stored["key"] != self.key:
                return None
            rng.bit_generator.state = json.loads(str(stored["rng"]))
            return dict(stored)

    def save_if_due(self, arrays: dict, rng: np.random.Generator) -> None:
        began = time.monotonic()
        if began >= self.due:
            with whole_file(self.path) as scratch:
                np.savez(scratch, key=self.key, rng=json.dumps(rng.bit_generator.state), **arrays)
            taken = time.monotonic() - began
            self.due = began + max(LEAST_SECONDS_BETWEEN, taken / MOST_SHARE_OF_TIME)
