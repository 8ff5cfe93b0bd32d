"""Where a groundwater plume came from, where it will go, and how sure anyone can be."""

__version__ = "0.1.0"
