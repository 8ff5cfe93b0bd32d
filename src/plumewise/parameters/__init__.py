"""Priors, and the space of named parameters that a study is uncertain of."""
