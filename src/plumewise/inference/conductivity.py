"""Inferring ln K's mean, variance and length."""

from plumewise.fields.likelihood import field_likelihood
from plumewise.inference.infer import Problem
from plumewise.site.conductivity import Measurements, RandomField


def field_problem(field: RandomField, data: Measurements) -> Problem:
    likelihood, parameters = field_likelihood(field, data), field.parameters
    return Problem(parameters, likelihood, parameters.from_priors, "metropolis", temper=False)
