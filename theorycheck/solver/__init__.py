"""Reasoning about a theory's assumptions, with certificates that a small checker verifies."""

from theorycheck.solver.certifying import Certification, certify
from theorycheck.solver.proving import Implication, prove
from theorycheck.solver.rates import Scaling, scaling
from theorycheck.solver.redundancy import Redundancy, redundant
from theorycheck.solver.regions import region
from theorycheck.solver.repairing import Repair, nearest_valid
from theorycheck.solver.solving import Feasibility, Solution, solve

__all__ = [
    "Certification",
    "Feasibility",
    "Implication",
    "Redundancy",
    "Repair",
    "Scaling",
    "Solution",
    "certify",
    "nearest_valid",
    "prove",
    "redundant",
    "region",
    "scaling",
    "solve",
]
