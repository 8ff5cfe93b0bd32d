"""A trained surrogate as plain arrays: safe to store, and callable from compiled samplers.

All three kinds are dense networks on the inputs and their squares. A Gaussian kernel,
exp(-|x - c|^2 / 2), is such a layer with `exp` as its activation.

A surrogate is a sum of parts, each with its own network. One part may give all samples, as in the
paper. Or each source has a part that gives its samples for a unit rate, so that rates, histories
and suspects stay exact and need not be learnt. Heads are a part of their own.
"""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import allocation_free, method
from plumewise.responses.response import expand_releases, remember
from plumewise.site.releases import MASS_RATE, ROW_COUNT, WIDTH
from plumewise.site.space import SiteSpace

# The columns of `Surrogate.parts`. Each part's entries end where the next one's begin.
INPUTS, LAYERS, WEIGHTS, OUTPUTS, OBSERVATION, RELEASE, RELEASES = range(7)
ACTIVATIONS = ("identity", "relu", "tanh", "logistic", "exp")
IDENTITY, RELU, TANH, LOGISTIC, EXP = range(len(ACTIVATIONS))


class Layer(NamedTuple):
    weights: np.ndarray  # (input, output)
    bias: np.ndarray
    activation: str = "identity"


class Part(NamedTuple):
    places: np.ndarray  # of its inputs among the values
    scaling: np.ndarray  # (input, 3): whether it is logged, its centre, its half width
    layers: list[Layer]
    knee: np.ndarray  # by output: the network gives asinh(output / knee)
    observation: int = 0  # the first that it adds to
    source: int | None = None  # whose releases it gives the unit responses of, one after another


class Surrogate(NamedTuple):
    parts: np.ndarray  # with a last row for the ends
    places: np.ndarray
    scaling: np.ndarray
    weights: np.ndarray  # each layer's bias and then its rows, end to end
    layers: np.ndarray  # (layer, 2): its width and its activation
    knee: np.ndarray
    domain: np.ndarray  # (value, 2): the values between which it may be used
    layout: np.ndarray
    releases: np.ndarray
    last: np.ndarray  # the inputs that `outputs` were found for, then a mark for each part
    outputs: np.ndarray
    scratch: np.ndarray  # (2, the widest layer)
    predicted: np.ndarray

    @method
    def predict(self, values: np.ndarray) -> None:
        expand_releases(self.layout, values, self.releases)
        for observation in range(len(self.predicted)):
            self.predicted[observation] = 0.0
        for number in range(len(self.parts) - 1):
            part, after = self.parts[number], self.parts[number + 1]
            by_rate = part[RELEASE] >= 0
            if by_rate and self.releases[part[RELEASE], MASS_RATE] == 0:
                continue
            changed = remember(self.last, len(self.places) + number, 0.0)
            for n in range(part[INPUTS], after[INPUTS]):
                changed |= remember(self.last, n, values[self.places[n]])
            if changed:
                _run_network(self, part, after)
            count = (after[OUTPUTS] - part[OUTPUTS]) // part[RELEASES]
            for release in range(part[RELEASES]):
                rate = self.releases[part[RELEASE] + release, MASS_RATE] if by_rate else 1.0
                outputs = self.outputs[part[OUTPUTS] + release * count :]
                for n in range(count):
                    self.predicted[part[OBSERVATION] + n] += rate * outputs[n]


@allocation_free
def _run_network(own: Surrogate, part: np.ndarray, after: np.ndarray) -> None:
    given, made, count = own.scratch[0], own.scratch[1], after[INPUTS] - part[INPUTS]
    for i in range(count):
        value, scaling = own.last[part[INPUTS] + i], own.scaling[part[INPUTS] + i]
        given[i] = ((np.log(value) if scaling[0] else value) - scaling[1]) / scaling[2]
        given[count + i] = given[i] ** 2
    inputs, at = 2 * count, part[WEIGHTS]
    for layer in range(part[LAYERS], after[LAYERS]):
        width, activation = own.layers[layer, 0], own.layers[layer, 1]
        for j in range(width):
            made[j] = own.weights[at + j]
        for i in range(inputs):
            at += width
            row, value = own.weights[at : at + width], given[i]
            if value != 0:
                for j in range(width):
                    made[j] += value * row[j]
        for j in range(width):
            if activation == RELU:
                made[j] = max(made[j], 0.0)
            elif activation == TANH:
                made[j] = 1 - 2 / (1 + np.exp(2 * made[j]))
            elif activation == LOGISTIC:
                made[j] = 1 / (1 + np.exp(-made[j]))
            elif activation == EXP:
                made[j] = np.exp(made[j])
        given, made, inputs, at = made, given, width, at + width
    least = -50.0 if part[OBSERVATION] else 0.0  # Only a head can be negative.
    for n in range(part[OUTPUTS], after[OUTPUTS]):
        grown = np.exp(min(max(given[n - part[OUTPUTS]], least), 50.0))
        own.outputs[n] = own.knee[n] * (grown - 1 / grown) / 2


def assemble(parts: list[Part], space: SiteSpace, observations: int) -> Surrogate:
    """Join parts into a surrogate, whose domain is the range of the priors."""
    weights = [
        np.concatenate([np.vstack([each.bias, each.weights]).ravel() for each in part.layers])
        for part in parts
    ]
    rows = np.zeros((len(parts) + 1, 7), int)
    for number, (part, own) in enumerate(zip(parts, weights)):
        sizes = len(part.places), len(part.layers), len(own), len(part.knee)
        rows[number + 1, :OBSERVATION] = rows[number, :OBSERVATION] + sizes
        rows[number, OBSERVATION:] = part.observation, -1, 1
        if part.source is not None:
            rows[number, RELEASE] = np.searchsorted(space.owners, part.source)
            rows[number, RELEASES] = space.layout[part.source, ROW_COUNT]
    layers = [each for part in parts for each in part.layers]
    shapes = np.array([(len(each.bias), ACTIVATIONS.index(each.activation)) for each in layers])
    places = np.concatenate([part.places for part in parts])
    knee = np.concatenate([part.knee for part in parts])
    return Surrogate(
        parts=rows,
        places=places,
        scaling=np.vstack([part.scaling for part in parts]),
        weights=np.concatenate(weights),
        layers=shapes,
        knee=knee,
        domain=space.limits(),
        layout=space.layout,
        releases=np.zeros((len(space.owners), WIDTH)),
        last=np.full(len(places) + len(parts), np.nan),
        outputs=0 * knee,
        scratch=np.zeros((2, max(shapes[:, 0].max(), 2 * len(places)))),
        predicted=np.zeros(observations),
    )
