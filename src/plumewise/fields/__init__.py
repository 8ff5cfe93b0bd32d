"""Conductivity as a Gaussian random field: its likelihood and its simulation."""
