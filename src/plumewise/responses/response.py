"""The protocol of all emulators."""

from typing import Protocol

import numpy as np

from plumewise.compiled import compiled


class Emulator(Protocol):
    """A named tuple whose method compiled code can call."""

    @property
    def predicted(self) -> np.ndarray: ...

    @property
    def error(self) -> np.ndarray:
        """(sample, 2): its own error's variance is [0] * predicted^2 + [1]."""
        ...

    def predict(self, values: np.ndarray) -> None:
        """Fill `predicted`, by sample, from the releases, row after row."""
        ...


@compiled
def predict_all(emulator: Emulator, values: np.ndarray) -> np.ndarray:
    """(draw, sample) from (draw, value)."""
    predicted = np.empty((len(values), len(emulator.predicted)))
    for draw in range(len(values)):
        emulator.predict(values[draw])
        for sample in range(predicted.shape[1]):
            predicted[draw, sample] = emulator.predicted[sample]
    return predicted
