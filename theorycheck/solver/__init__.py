"""Reasoning about a theory's assumptions, with certificates that a small checker verifies."""

from theorycheck.solver.proving import Implication, prove
from theorycheck.solver.redundancy import Redundancy, redundant
from theorycheck.solver.repairing import Repair, nearest_valid
from theorycheck.solver.solving import Feasibility, Solution, solve

__all__ = [
    "Feasibility",
    "Implication",
    "Redundancy",
    "Repair",
    "Solution",
    "nearest_valid",
    "prove",
    "redundant",
    "solve",
]
