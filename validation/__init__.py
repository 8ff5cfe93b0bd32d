"""The trials behind docs/verification.md and docs/papers.md. Tests run small forms of them."""
