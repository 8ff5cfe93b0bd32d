"""A trained surrogate as plain arrays: safe to store, and callable from compiled samplers.

All three kinds are dense networks on the inputs and their squares. A Gaussian kernel,
exp(-|x - c|^2 / 2), is such a layer with `exp` as its activation.
"""

from typing import NamedTuple

import numpy as np

from plumewise.compiled import method

ACTIVATIONS = ("identity", "relu", "tanh", "logistic", "exp")
IDENTITY, RELU, TANH, LOGISTIC, EXP = range(len(ACTIVATIONS))


class Layer(NamedTuple):
    weights: np.ndarray  # (input, output)
    bias: np.ndarray
    activation: str = "identity"


class Surrogate(NamedTuple):
    places: np.ndarray  # of its inputs among the sources' values
    scaling: np.ndarray  # (input, 3): whether it is logged, its centre, its half width
    domain: np.ndarray  # (input, 2): the values between which it may be used
    weights: np.ndarray  # each layer's bias and then its rows, end to end
    layers: np.ndarray  # (layer, 2): its width and its activation
    knee: np.ndarray  # by sample: the network gives asinh(concentration / knee)
    error: np.ndarray
    scratch: np.ndarray  # (2, the widest layer)
    predicted: np.ndarray

    @method
    def predict(self, values: np.ndarray) -> None:
        given, made, count = self.scratch[0], self.scratch[1], len(self.places)
        for i in range(count):
            value = np.log(values[self.places[i]]) if self.scaling[i, 0] else values[self.places[i]]
            given[i] = (value - self.scaling[i, 1]) / self.scaling[i, 2]
            given[count + i] = given[i] ** 2
        inputs, at = 2 * count, 0
        for layer in range(len(self.layers)):
            width, activation = self.layers[layer, 0], self.layers[layer, 1]
            for j in range(width):
                made[j] = self.weights[at + j]
            for i in range(inputs):
                at += width
                row, value = self.weights[at : at + width], given[i]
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
        for sample in range(len(self.predicted)):
            grown = np.exp(min(max(given[sample], 0.0), 50.0))
            self.predicted[sample] = self.knee[sample] * (grown - 1 / grown) / 2


def assemble(
    places: np.ndarray,
    scaling: np.ndarray,
    domain: np.ndarray,
    layers: list[Layer],
    knee: np.ndarray,
) -> Surrogate:
    shapes = np.array([(len(each.bias), ACTIVATIONS.index(each.activation)) for each in layers])
    weights = np.concatenate([np.vstack([each.bias, each.weights]).ravel() for each in layers])
    scratch = np.zeros((2, max(shapes[:, 0].max(), 2 * len(places))))
    error = np.zeros((len(knee), 2))
    return Surrogate(places, scaling, domain, weights, shapes, knee, error, scratch, 0 * knee)
