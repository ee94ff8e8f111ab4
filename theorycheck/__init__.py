"""Run a learning-theory paper: check its assumptions, simulate its model, test its claims.

The names here, with `theorycheck.testing` and the manual's names for models, are the public
API. Each is imported on first use. None is also a submodule's name, since importing that would
replace it: hence `run_sweep`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from theorycheck import testing as testing
    from theorycheck.api import (
        audit,
        certify,
        check,
        check_all,
        prove,
        redundant,
        reproduce,
        run_sweep,
        scaling,
        simulate,
        solve,
    )
    from theorycheck.core.errors import InputError, ReadingWarning
    from theorycheck.core.verdict import Outcome
    from theorycheck.models.run import Run
    from theorycheck.report.comparing import diff
    from theorycheck.report.record import Report
    from theorycheck.theory import Setting, Theory
    from theorycheck.workflows.falsifying import falsify, replay
    from theorycheck.workflows.importing import import_paper
    from theorycheck.workflows.mutation import mutate
    from theorycheck.workflows.scripts import proofs
    from theorycheck.workflows.show.showing import show
    from theorycheck.workflows.sources import load_setting, load_theory
    from theorycheck.workflows.templates import init
    from theorycheck.workflows.verifying.verification import verify

__all__ = [
    "InputError", "Outcome", "ReadingWarning", "Report", "Run", "Setting", "Theory", "audit",
    "certify", "check", "check_all", "diff", "falsify", "import_paper", "init", "load_setting",
    "load_theory", "mutate", "proofs", "prove", "redundant", "replay", "reproduce", "run_sweep",
    "scaling", "show", "simulate", "solve", "verify",
]  # fmt: skip

_HOMES = {
    "InputError": "core.errors",
    "Outcome": "core.verdict",
    "ReadingWarning": "core.errors",
    "Report": "report.record",
    "Run": "models.run",
    "Setting": "theory",
    "Theory": "theory",
    "diff": "report.comparing",
    "falsify": "workflows.falsifying",
    "import_paper": "workflows.importing",
    "init": "workflows.templates",
    "load_setting": "workflows.sources",
    "load_theory": "workflows.sources",
    "mutate": "workflows.mutation",
    "proofs": "workflows.scripts",
    "replay": "workflows.falsifying",
    "show": "workflows.show.showing",
    "verify": "workflows.verifying.verification",
}
"""Any other name is in `api`."""

if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these

    def __getattr__(name):
        if name == "testing":  # not in `__all__`, since it needs pytest
            return import_module("theorycheck.testing")
        if name not in __all__:
            raise AttributeError(f"module 'theorycheck' has no attribute '{name}'")
        return getattr(import_module(f"theorycheck.{_HOMES.get(name, 'api')}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
