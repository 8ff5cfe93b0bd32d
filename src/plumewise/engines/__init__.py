"""Flow and transport solvers behind one protocol."""
