"""Does one setting meet a theory's assumptions?

An open constant is quantified: a clause holds if some value meets it, and the whole holds if one
value meets every clause.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from theorycheck.core.errors import DomainError, LimitError
from theorycheck.core.numbers import short_number
from theorycheck.core.verdict import Outcome
from theorycheck.formula import rigorous
from theorycheck.formula.tree import (
    Comparison,
    Compound,
    Condition,
    names,
    number,
    quotient,
    substitute,
)
from theorycheck.theory.quantifying import Joint, Quantifier, constants_of
from theorycheck.theory.ranges import Range, TooCloseError
from theorycheck.theory.readings import Measured, Readings
from theorycheck.theory.results import Check, ClauseCheck, Interval
from theorycheck.theory.setting import Setting
from theorycheck.theory.theory import Clause

if TYPE_CHECKING:
    from theorycheck.theory.members import Case

__all__ = ["Check", "ClauseCheck", "Interval", "Measured", "check", "holds_together"]


def check(setting: Setting, *, measured: Measured | None = None) -> Check:
    """Decide every assumption at a setting, in exact or interval arithmetic."""
    theory = setting.validated().theory
    quantifier = Quantifier(setting, measured or {})
    readings = quantifier.read(theory.assumptions)
    clauses = tuple(
        _check_clause(quantifier, clause, reading)
        for clause, reading in zip(theory.assumptions, readings, strict=True)
    )
    joint = quantifier.together(readings)
    outcome = Outcome.of_all([joint.outcome, *(clause.outcome for clause in clauses)])
    obstacles = quantifier.obstacles
    if len(quantifier.domains) < len(theory.constants):
        quantifier = Quantifier(_with_open_constants(setting), measured or {})
        readings = quantifier.read(theory.assumptions)
        joint = quantifier.together(readings)
    hopeless = [
        clause.id
        for clause, reading in zip(theory.assumptions, readings, strict=True)
        if theory.constants and quantifier.alone(reading) is Outcome.FAILS
    ]
    described = {name: _describe(name, joint, hopeless) for name in theory.constants}
    constants = {name: ends for name, (ends, _) in described.items()}
    notes = (*(note for _, note in described.values()), *obstacles)
    return Check(setting, outcome, clauses, constants, notes)


def holds_together(
    setting: Setting, clauses: Sequence[Clause], *, measured: Measured | None = None
) -> Outcome:
    """Whether some value of the open constants meets all of `clauses`."""
    quantifier = Quantifier(setting, measured or {})
    return quantifier.together(quantifier.read(clauses)).outcome


def _with_open_constants(setting: Setting) -> Setting:
    theory = setting.theory
    defaulted = {n: replace(theory.symbols[n], default=None) for n in theory.constants}
    if any(theory.symbols[name].default for name in defaulted):
        setting = replace(setting, theory=replace(theory, symbols={**theory.symbols, **defaulted}))
    return setting.with_values(dict.fromkeys(theory.constants))


def _check_clause(quantifier: Quantifier, clause: Clause, readings: Readings) -> ClauseCheck:
    setting, outcome = quantifier.setting, quantifier.alone(readings)
    note = next((reading.note for reading in readings if reading.note), "")
    if outcome is Outcome.UNDECIDED and not note:
        unset = " and ".join(constants_of(readings))
        note = f"No value was found that works. Set {unset}." if unset else "Too close to call."
    shown = clause.condition
    have = need = slack = None
    if setting.theory.signature.is_scalar(shown):
        (reading,) = readings
        have, need, slack = _sides(reading.weak if outcome is Outcome.FAILS else reading.strong)
    elif case := _shown_case(setting, shown):
        shown, (have, need, slack) = case.condition, case.figures
        note = case.obstacle or f"{note} {case.remark(clause.condition)}".strip()
    latex = setting.theory.typeset[clause.id]
    return ClauseCheck(
        clause.id, clause.text, latex, outcome, have, _relation(shown), need, slack, note
    )


def _relation(condition: Condition) -> str:
    if isinstance(condition, Compound):
        return "psd" if condition.function == "psd" else "true"
    return condition.operator if isinstance(condition, Comparison) else "whole"


def _shown_case(setting: Setting, condition: Condition) -> "Case | None":
    """The deciding member, with every open constant at 1 and each bounded symbol at its bound."""
    ones = dict.fromkeys(setting.theory.constants, number(1))
    shown = {}
    with suppress(DomainError, LimitError):  # a constant's domain may exclude 1
        for name in setting.valuation.unset(condition):
            bound = setting.theory.symbols[name].at_most
            shown[name] = substitute(setting.resolve(bound), ones) if bound else number(1)
        if not any(map(names, shown.values())):
            return setting.valuation.decide(condition, shown)
    return None


def _sides(condition: Condition | None) -> tuple[Decimal | None, ...]:
    """The two sides and the slack, with every open constant at 1."""
    if condition is None:
        return None, None, None
    condition = substitute(condition, dict.fromkeys(names(condition), number(1)))
    sides: list[Decimal] = []
    try:
        sides = [rigorous.approximate(part) for part in condition.parts]
        ordered = isinstance(condition, Comparison) and condition.operator != "=="
        if ordered and all(side.is_finite() and side > 0 for side in sides):
            assert isinstance(condition, Comparison)
            sides.append(rigorous.approximate(quotient(condition.larger, condition.smaller)))
    except (DomainError, LimitError):  # a constant's domain may exclude 1; a slack may be vast
        pass
    return (*sides, None, None, None)[:3]


def _describe(name: str, joint: Joint, hopeless: list[str]) -> tuple[Interval | None, str]:
    """A constant's range, and a sentence on it."""
    if hopeless:
        listed = ", ".join(hopeless[:20]) + f" and {len(hopeless) - 20} more" * (len(hopeless) > 20)
        verb = "fails" if len(hopeless) == 1 else "each fail"
        return None, f"No {name} works: {listed} {verb} for every {name}."
    if joint.outcome is Outcome.FAILS:
        return None, _clash(name, joint.possibly[name])
    certain = joint.outcome is Outcome.HOLDS and name in joint.surely
    found = (joint.surely if certain else joint.possibly)[name]
    ends = [rigorous.approximate(end.value) if end else None for end in (found.low, found.high)]
    left = f"{short_number(ends[0])} {'≤<'[found.low.strict]} " if found.low else ""
    right = f" {'≤<'[found.high.strict]} {short_number(ends[1])}" if found.high else ""
    verdict = "works" if certain else "is necessary, and is not shown to be enough"
    limit = f" (the upper end is set by {found.high.clause})" if found.high else ""
    return (ends[0], ends[1]), f"{left}{name}{right} {verdict}{limit}."


def _clash(name: str, found: Range) -> str:
    with suppress(TooCloseError):
        if (low := found.low) and (high := found.high) and found.empty:
            least, most = (short_number(rigorous.approximate(end.value)) for end in (low, high))
            return (
                f"No {name} works: {low.clause} needs {name} {'≥>'[low.strict]} {least}, "
                f"and {high.clause} {name} {'≤<'[high.strict]} {most}."
            )
    return f"No choice of the constants works, whatever {name} is."
