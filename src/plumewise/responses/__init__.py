"""Responses: source terms in, samples out, far faster than an engine gives them."""
