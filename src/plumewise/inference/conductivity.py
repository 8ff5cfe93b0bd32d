"""Inferring ln K's mean, variance and length."""

from plumewise.fields.likelihood import field_likelihood
from plumewise.inference.infer import Problem
from plumewise.site.conductivity import Measurements, RandomField


def field_problem(field: RandomField, data: Measurements) -> Problem:
    likelihood = field_likelihood(field, data)
    return Problem(field.space, likelihood, field.space.from_priors, "metropolis", temper=False)
