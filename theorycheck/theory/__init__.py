"""Theories and settings: what they hold, loading them, and checking one against the other."""

from theorycheck.formula.symbols import Symbol
from theorycheck.theory.checking import Check, ClauseCheck, check
from theorycheck.theory.loading import load_theory
from theorycheck.theory.rows import Checks, Row, RowCheck, check_all, load_settings
from theorycheck.theory.setting import Setting
from theorycheck.theory.setting_sources import load_setting
from theorycheck.theory.theory import Clause, Theory

__all__ = [
    "Check",
    "Checks",
    "Clause",
    "ClauseCheck",
    "Row",
    "RowCheck",
    "Setting",
    "Symbol",
    "Theory",
    "check",
    "check_all",
    "load_setting",
    "load_settings",
    "load_theory",
]
