"""Covariance models, from gstools."""

import gstools

MODELS = {"exponential": gstools.Exponential}


def covariance_model(name: str, variance: float = 1.0, length: float = 1.0) -> gstools.CovModel:
    return MODELS[name](dim=2, var=variance, len_scale=length)
