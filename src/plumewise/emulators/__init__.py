"""Fast stand-ins for an engine: source parameters in, sample concentrations out."""
