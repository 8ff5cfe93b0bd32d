"""Reading and checking a study: its file, its priors and its tables."""
