"""A study: its schema, its parts, and reading them from files."""
