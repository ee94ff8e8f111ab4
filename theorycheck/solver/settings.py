"""Between settings and questions: what `check` will need, and the header of every answer."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from theorycheck.core.errors import InputError
from theorycheck.core.verdict import Outcome
from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import Expr, names
from theorycheck.kernel.question import Question
from theorycheck.solver.search.points import Values, find_point
from theorycheck.theory import Setting, check

SCHEMA = 1


def header(command: str, setting: Setting) -> dict[str, Any]:
    """What `certify` needs in order to ask the question again."""
    return {
        "schema": SCHEMA,
        "command": command,
        "theory": setting.theory.reference,
        "setting": setting.name,
        "stated": setting.to_json(),
        **({"also": list(setting.theory.added)} if setting.theory.added else {}),
    }


def bounds_in(setting: Setting, question: Question) -> Values:
    """The `at_most` of each symbol that has no value, unless the goal is about it."""
    about = names(question.goal) if question.goal else ()
    return {
        name: setting.resolve(symbol.at_most)
        for name, symbol in setting.theory.symbols.items()
        if symbol.at_most and name not in setting.values and name not in about
    }


def as_checked(setting: Setting, question: Question) -> Question:
    """The question with each bounded symbol at its bound, which is how `check` establishes it."""
    if not (bounds := bounds_in(setting, question)):
        return question
    return question.only(set(question.clauses) - {f"domain.{name}" for name in bounds}).at(bounds)


def completed(
    setting: Setting,
    question: Question,
    *,
    fixed: Mapping[str, Expr] | None = None,
    targets: Mapping[str, Fraction] | None = None,
    first: str | None = None,
) -> Setting | None:
    """The setting with values that solve the question. With every clause, they pass `check`."""
    strong = as_checked(setting, question)
    point = find_point(strong.at(fixed) if fixed else strong, targets=targets, first=first)
    if point is None:
        return None
    result = replace(setting, stated={**setting.stated, **(fixed or {}), **point})
    ids = [clause.id for clause in setting.theory.assumptions]
    return result if set(ids) - set(question.clauses) or passes(result) else None


def passes(setting: Setting) -> bool:
    try:
        return check(setting.validated()).outcome is Outcome.HOLDS
    except InputError:
        return False


def texts(values: Mapping[str, Expr] | None) -> dict[str, str] | None:
    return None if values is None else {name: to_text(value) for name, value in values.items()}


def spelled(setting: Setting, symbols: Collection[str]) -> str:
    shown = (name for name in setting.theory.symbols if name in symbols)
    return ", ".join(f"{name} = {to_text(setting.stated[name])}" for name in shown)
