"""Markov chain samplers. They see a log-density, and know nothing of sites."""
