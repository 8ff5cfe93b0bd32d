"""Likelihoods, samplers and their diagnostics."""
