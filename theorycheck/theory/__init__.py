"""Theories and settings: what they hold, loading them, and checking one against the other."""

from theorycheck.theory.checking import Check, ClauseCheck, check
from theorycheck.theory.loading import load_theory
from theorycheck.theory.setting import Setting, load_setting
from theorycheck.theory.theory import Clause, Symbol, Theory

__all__ = [
    "Check",
    "Clause",
    "ClauseCheck",
    "Setting",
    "Symbol",
    "Theory",
    "check",
    "load_setting",
    "load_theory",
]
