"""Another emulator, moved to agree with forward runs, on the scale asinh(concentration / knee).

Where each of those runs had its own field, they also differ among themselves. The main patterns of
that become modes, whose scores are sampled with the sources.
"""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import method
from plumewise.emulators.emulator import Emulator


class Corrected(NamedTuple):
    inner: Emulator
    baseline: np.ndarray  # by sample: what the model holds with no source of the study's
    knee: np.ndarray
    shift: np.ndarray
    modes: np.ndarray  # (mode, sample)
    after: np.ndarray  # one number: the values that follow the modes' scores
    error: np.ndarray
    predicted: np.ndarray

    @method
    def predict(self, values: np.ndarray) -> None:
        first = len(values) - self.after[0] - len(self.modes)
        self.inner.predict(values[:first])
        for sample in range(len(self.predicted)):
            knee, shift = self.knee[sample], self.shift[sample]
            for mode in range(len(self.modes)):
                shift += values[first + mode] * self.modes[mode, sample]
            scaled = (self.inner.predicted[sample] + self.baseline[sample]) / knee
            grown = (scaled + np.sqrt(scaled**2 + 1)) * np.exp(shift)
            self.predicted[sample] = max(knee * (grown - 1 / grown) / 2, 0.0)
