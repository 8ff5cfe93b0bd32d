"""Turning a model's measured misses into an error that the likelihood can carry."""

import numpy as np

# Relative errors are taken against at least this share of the highest value.
LEAST_DENOMINATOR = 1e-3
KNEE = 0.3


def knees(simulated: np.ndarray) -> np.ndarray:
    """By sample, from (run, sample): errors count as relative above it and absolute below."""
    return np.maximum(KNEE * simulated.mean(axis=0), LEAST_DENOMINATOR * simulated.max()) + 1e-300


def error_model(
    predicted: np.ndarray, true: np.ndarray, knee: np.ndarray, widen: bool = True
) -> np.ndarray:
    """(sample, 2): variances, [0] * predicted^2 + [1], that may be treated as independent.

    A model errs alike at neighbouring samples, so its errors do not average out. Scaled by the
    largest eigenvalue of their correlation, independent errors are at least as wide as the real
    ones in every direction. An inferred misfit allows for shared errors itself: do not `widen`.
    """
    residual = (predicted - true) / np.hypot(predicted, knee)
    variance = (residual**2).mean(axis=0) + 1e-30
    inflation = np.linalg.norm(residual / np.sqrt(variance), 2) ** 2 / len(residual)
    return max(inflation * widen, 1) * np.c_[variance, variance * knee**2]
