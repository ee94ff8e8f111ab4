"""Looking for a counterexample, near the examples and far from them."""

BUDGETS = {"quick": 8, "default": 150, "long": 600}
"""Cases for each claim."""
