"""The keys of a study file, one model a section."""
