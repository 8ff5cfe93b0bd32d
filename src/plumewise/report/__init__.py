"""The answer in words, the figures and the page."""
