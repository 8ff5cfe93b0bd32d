"""The density of observations, given simulated ones, under an error that is stated or inferred."""
