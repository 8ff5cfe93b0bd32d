"""Another emulator, moved to agree with forward runs, on the scale asinh(concentration / knee).

Where each of those runs had its own field, they also differ among themselves. The main patterns of
that become modes, whose scores are sampled with the sources. A field mostly bends the plume, which
no sum of patterns can mimic, so a mode may also move the place where a source is seen.
"""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import method
from plumewise.responses.response import Emulator


class Corrected(NamedTuple):
    inner: Emulator
    baseline: np.ndarray  # by sample: what the model holds with no source of the study's
    knee: np.ndarray
    shift: np.ndarray
    modes: np.ndarray  # (mode, sample)
    places: np.ndarray  # of the coordinates that modes move, among the values
    moves: np.ndarray  # (mode and then their mean, coordinate)
    limits: np.ndarray  # (coordinate, 2)
    moved: np.ndarray  # room for the values that the inner emulator takes
    after: np.ndarray  # one number: the values that follow the modes' scores
    error: np.ndarray
    predicted: np.ndarray

    @method
    def predict(self, values: np.ndarray) -> None:
        first = len(values) - self.after[0] - len(self.modes)
        for place in range(first):
            self.moved[place] = values[place]
        for n in range(len(self.places)):
            value = values[self.places[n]] + self.moves[-1, n]
            for mode in range(len(self.modes)):
                value += values[first + mode] * self.moves[mode, n]
            self.moved[self.places[n]] = min(max(value, self.limits[n, 0]), self.limits[n, 1])
        self.inner.predict(self.moved[:first])
        for sample in range(len(self.predicted)):
            knee, shift = self.knee[sample], self.shift[sample]
            for mode in range(len(self.modes)):
                shift += values[first + mode] * self.modes[mode, sample]
            scaled = (self.inner.predicted[sample] + self.baseline[sample]) / knee
            grown = (scaled + np.sqrt(scaled**2 + 1)) * np.exp(shift)
            self.predicted[sample] = max(knee * (grown - 1 / grown) / 2, 0.0)
