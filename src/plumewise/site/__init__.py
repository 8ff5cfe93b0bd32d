"""The site as plain data: cells, aquifer, sources, observations and receptors."""
