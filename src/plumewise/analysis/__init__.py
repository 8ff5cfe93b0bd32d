"""What is computed from posteriors and ensembles."""
