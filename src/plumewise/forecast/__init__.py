"""Ensembles of runs from a posterior, and what they say of maps and receptors."""
