"""Steady 2D flow and linear transport, in numba and scipy."""
