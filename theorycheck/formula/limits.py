"""Limits on input, set well above real use, so that nothing typed can hang the program."""

from theorycheck.errors import LimitError
from theorycheck.formula.tree import Formula, children

FILE_BYTES = 1_000_000
CLAUSES = 5_000
NESTING = 100
NODES = 20_000
"""The size of one formula, once its definitions are written out."""
DIGITS = 1_000
EXPONENT = 2_000
"""A typed number lies within 10^±EXPONENT."""
MAGNITUDE = 100_000
"""A computed number lies within 10^±MAGNITUDE."""


def require_size(formula: Formula) -> None:
    stack, seen = [(formula, 0)], 0
    while stack:
        node, depth = stack.pop()
        seen += 1
        if depth > NESTING:
            raise LimitError(f"The formula is nested past the limit of {NESTING} levels.")
        if seen > NODES:
            raise LimitError(f"The formula is longer than the limit of {NODES:,} terms.")
        stack.extend((part, depth + 1) for part in children(node))
