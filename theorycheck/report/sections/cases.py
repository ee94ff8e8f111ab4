"""A failing case as mathematics: each side of the comparison, with the numbers put in."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from theorycheck.core.curves import FormName
from theorycheck.core.document import (
    Code,
    Math,
    PageBlock,
    Paragraph,
    Strong,
    Text,
    labelled,
    listed,
    sentences,
)
from theorycheck.core.errors import InputError
from theorycheck.core.results import LEMMA
from theorycheck.core.verdict import Outcome
from theorycheck.formula import rigorous, tree
from theorycheck.formula.printing import to_text
from theorycheck.report import counterexamples, typesetting, wording
from theorycheck.report.grounds import hypotheses
from theorycheck.report.lookup import Lookup, failure, form_of
from theorycheck.report.schema import FormEntry, Statement, Values
from theorycheck.report.sections import witness
from theorycheck.report.typesetting import rounded, with_numbers
from theorycheck.report.wording import Number

_ONE_LINE = 90
_LARGEST_POWER = 1000
_HEADINGS = {
    "refuted": "Counterexample.",
    "letter": "Where it fails to the letter.",
    "needs-hypothesis": "A case that a hypothesis must rule out.",
}


def failing_case(lookup: Lookup, statement: Statement, form: FormName) -> Iterator[PageBlock]:
    if not (verdict := failure(entry := form_of(statement, form))):
        return
    point = verdict["point"]
    setting = case["setting"] if (case := verdict["counterexample"]) else {}
    heading = _HEADINGS.get(entry["standing"], "Why it does not follow.")
    is_said = entry["standing"] == "letter" or "no refutation" in verdict["reason"]
    outside = "" if is_said else listed(hypotheses(lookup, verdict["outside"]))
    told = sentences(
        typesetting.prose(lookup, verdict["reason"]),
        *wording.reach(verdict),
        ("It is not shown to meet ", outside, ", so it refutes nothing.") if outside else "",
    )
    listed_apart = {array.name for array in witness.arrays_of(lookup, case)}
    numbers = typesetting.assignments(
        lookup, {name: given for name, given in setting.items() if name not in listed_apart}
    )
    arrays = witness.values(lookup, case, f"{statement['id']}-{form}")
    if case and case["stage"] == LEMMA:
        take = ("Take ", numbers, " and" if listed_apart else ".") if numbers else "Take"
        yield Paragraph(sentences(Strong(heading), take if setting else ""))
        yield from (*arrays, Paragraph(told), *witness.sides(lookup, verdict))
        yield from labelled({"To replay": replay(lookup, statement, form)})
        return
    yield Paragraph(sentences(Strong(heading), told))
    if point and entry["probability"]:
        yield Paragraph(("In one draw, ", typesetting.prose(lookup, point["formula"]), " fails:"))
    if point:
        yield from _at_point(
            lookup, point["formula"], point["left"], point["right"], point["values"]
        )
    else:
        yield from _from_setting(lookup, entry, verdict["reason"], setting)
    yield from arrays
    yield from labelled(
        {
            "Setting": numbers,
            "Data": wording.assignments(wording.chosen_data(verdict)),
            "To replay": replay(lookup, statement, form),
        }
    )


def _at_point(
    lookup: Lookup, formula: str, a: Number, b: Number, names: Mapping[str, Number]
) -> Iterator[Math]:
    """Each side, worked down to its value, and how the two values really compare."""
    comparison = typesetting.parsed(formula)
    if not isinstance(comparison, tree.Comparison) or a is None or b is None:
        return
    digits = wording.digits(a, b)
    left, right = (
        (side, with_numbers(side, names, digits), rounded(value, digits))
        for side, value in zip(comparison.parts, (a, b), strict=True)
    )
    sign = "<" if a < b else ">" if a > b else "="
    first, second = _chain(lookup, left), _chain(lookup, right[::-1])
    if len(first.text + second.text) <= _ONE_LINE:
        yield Math(f"{first.text} {sign} {second.text}", f"{first.latex} {sign} {second.latex}")
    else:
        yield from (_chain(lookup, steps) for steps in (left, right) if tree.words(steps[0]))


def _from_setting(lookup: Lookup, form: FormEntry, reason: str, setting: Values) -> Iterable[Math]:
    """A failure of algebra has no point, but its reason names a comparison and it has a setting.

    Where 16 digits do not show that comparison failing, the reason is left to speak alone.
    """
    found = next((f for *_, f in typesetting.formulas_in(lookup, reason)), None)
    if not isinstance(found, tree.Comparison) or found.hides_constant:
        return ()
    pending = {entry["name"]: typesetting.parsed(entry["text"]) for entry in form["definitions"]}
    pending |= {name: typesetting.exactly(given) for name, given in setting.items()}
    values: dict[str, Decimal] = {}
    while ready := {k: v for k, e in pending.items() if (v := _value(e, values)) is not None}:
        values |= ready
        pending = {name: expr for name, expr in pending.items() if name not in ready}
    left, right = (_value(side, values) for side in found.parts)
    if left is None or right is None:
        return ()
    fails = rigorous.decide(replace(found, parts=(rounded(left, 16), rounded(right, 16))))
    return _at_point(lookup, to_text(found), left, right, values) if fails is Outcome.FAILS else ()


def _value(formula: tree.Formula | None, values: Mapping[str, Decimal]) -> Decimal | None:
    if not isinstance(formula, tree.Expr):
        return None
    with suppress(InputError):
        if (filled := with_numbers(formula, values, 20)) and (
            value := rigorous.approximate(filled)
        ).is_finite():
            return value if abs(value.adjusted()) < _LARGEST_POWER else None
    return None


def _chain(lookup: Lookup, steps: Sequence[tree.Expr | None]) -> Math:
    shown = dict.fromkeys(typesetting.math(lookup, step) for step in steps if step)
    return Math(" = ".join(s.text for s in shown), " = ".join(s.latex for s in shown))


def replay(lookup: Lookup, statement: Statement, form: FormName = "printed") -> Text:
    model = ("--model", given) if (given := lookup.record.get("model")) else ()
    if path := counterexamples.file_of(lookup, statement, form):
        line = shlex.join(("theorycheck", "replay", path, *model))
        return Code(line), " (in the report's folder)"
    if not counterexamples.is_kept(lookup, statement, form):
        return ""
    reference = lookup.record["theory"]["reference"]
    line = counterexamples.command(reference, "replay", statement["id"], *model)
    return Code(line), " (the case kept with the theory)" * (
        not statement["printed"]["as_recorded"]
    )
