"""Another response, moved to agree with engine runs on the scale asinh(value / knee).

Where each of those runs had its own field, they also differ among themselves. The main patterns of
that become modes, whose scores are sampled with the sources. A field mostly bends the plume, which
no sum of patterns can mimic, so a mode may also move the place where a source is seen.
"""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import method
from plumewise.parameters.space import Block
from plumewise.responses.response import Network, Response
from plumewise.site.conductivity import PATTERN_SCORES
from plumewise.site.space import SiteSpace


class Correction(NamedTuple):
    samples: int  # the observations that are concentrations
    baseline: np.ndarray  # by observation: what the inner response leaves out altogether
    knee: np.ndarray
    shift: np.ndarray  # towards the engine
    grid_shift: np.ndarray  # from the engine, towards infinitely fine cells
    scores: np.ndarray  # the places of the modes' scores among the values
    modes: np.ndarray  # (mode, observation)
    places: np.ndarray  # of the coordinates that modes move
    moves: np.ndarray  # (mode and then their mean, coordinate)
    limits: np.ndarray  # (coordinate, 2)
    optimism: np.ndarray  # one number, of the log-likelihood: see optimism.py
    optimism_terms: np.ndarray  # (input, 4): its place, whether it is logged, its centre, its slope

    @method
    def optimism_at(self, values: np.ndarray) -> float:
        power = 0.0
        for term in self.optimism_terms:
            value = values[int(term[0])]
            power += ((np.log(value) if term[1] else value) - term[2]) * term[3]
        return self.optimism[0] * max(np.expm1(power), 0.0)


class Corrected(NamedTuple):
    inner: Response
    correction: Correction
    moved: np.ndarray  # room for the values that the inner response takes
    predicted: np.ndarray

    @method
    def predict(self, values: np.ndarray) -> None:
        own = self.correction
        for place in range(len(values)):
            self.moved[place] = values[place]
        for n in range(len(own.places)):
            value = values[own.places[n]] + own.moves[-1, n]
            for mode in range(len(own.scores)):
                value += values[own.scores[mode]] * own.moves[mode, n]
            self.moved[own.places[n]] = min(max(value, own.limits[n, 0]), own.limits[n, 1])
        self.inner.predict(self.moved)
        for i in range(len(self.predicted)):
            value, shift = own.baseline[i], own.shift[i] + own.grid_shift[i]
            if i < len(self.inner.predicted):
                value += self.inner.predicted[i]
            for mode in range(len(own.scores)):
                shift += values[own.scores[mode]] * own.modes[mode, i]
            if shift:  # This is knee sinh(asinh(value / knee) + shift).
                gain, size = np.exp(shift), np.sqrt(value**2 + own.knee[i] ** 2)
                value = ((value + size) * gain + (value - size) / gain) / 2
            self.predicted[i] = max(value, 0.0) if i < own.samples else value


def corrected(inner: Response, correction: Correction, space: SiteSpace) -> Corrected:
    correction = correction._replace(samples=int(correction.samples))
    return Corrected(inner, correction, np.empty(len(space.values)), 0 * correction.knee)


def no_correction(space: SiteSpace, network: Network) -> Correction:
    scores, zeros = space.places(*PATTERN_SCORES), np.zeros(network.size)
    coordinates = [
        name
        for name in space.priors_in(Block.SOURCES)
        if scores.size and space.parameters[name].key in ("x", "y")
    ]
    places = space.places(*coordinates)
    return Correction(
        samples=network.samples,
        baseline=zeros.copy(),
        knee=zeros + 1,
        shift=zeros,
        grid_shift=zeros,
        scores=scores,
        modes=np.zeros((len(scores), network.size)),
        places=places,
        moves=np.zeros((len(scores) + 1, len(places))),
        limits=space.limits()[places],
        optimism=np.zeros(1),
        optimism_terms=np.empty((0, 4)),
    )
