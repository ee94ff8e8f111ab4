"""A script as the numbered lines of a proof. Its formulas stay as they are typed."""

from collections.abc import Iterable, Iterator

from theorycheck.core.proofs import LineEntry, Written
from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import Formula
from theorycheck.theory.construction import Script, Step


def typed(formula: Formula) -> Written:
    return {"text": to_text(formula), "latex": ""}


def _listed(lead: str, formulas: Iterable[Formula]) -> Iterator[str | Written]:
    for place, formula in enumerate(formulas):
        yield " and " if place else lead
        yield typed(formula)


def says(step: Step) -> list[str | Written]:
    scopes = [f", over {', '.join(step.over)}"] * bool(step.over)
    return [*_listed("", step.formulas), *scopes, *_listed(", when ", step.when)]


def lines(script: Script) -> list[LineEntry]:
    def line(number: int, step: Step) -> LineEntry:
        is_chosen = len(step.earlier) < number - 1
        earlier = (
            [f"({k})" for k in step.earlier] if is_chosen else ["the lines above"] * (number > 1)
        )
        constants = _listed(", with the constants ", script.constants)
        last = ["The statement", *constants, *_listed(", in the likely event ", script.event)]
        reason = f"by {', '.join([*earlier, *step.by])}" if earlier or step.by else ""
        return {
            "number": number,
            "depth": 0,
            "says": says(step) if step.formulas else last,
            "reason": [reason],
        }

    return [line(number, step) for number, step in enumerate(script.steps, 1)]
