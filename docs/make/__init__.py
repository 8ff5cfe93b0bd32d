"""The commands that make the generated parts of the docs."""
