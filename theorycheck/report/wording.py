"""The words for verdicts. Every view takes them from here, so that none says more than another."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from theorycheck.core.document import Badge, Link, Math, Text, anchor, listed, sentences
from theorycheck.core.numbers import short_number
from theorycheck.report.lookup import Finding, name_of
from theorycheck.report.schema import (
    Definition,
    FormEntry,
    Statement,
    Values,
    VerdictEntry,
    Written,
)

Number = float | Decimal | None


@dataclass(frozen=True)
class Standing:
    tone: str
    mark: str
    words: str
    predicate: str = ""
    """What follows a statement's name in a sentence."""
    meaning: str = ""


PROVED = Standing(
    "proved", "✓", "proved", "is proved",
    "Shown by checked algebra from the definitions and the stated hypotheses, for every size.",
)  # fmt: skip
FOLLOWS = Standing(
    "proved", "⇒", "follows, given …", "follows",
    "Shown by algebra from things that are not proved here, which the statement lists.",
)  # fmt: skip
NUMERICAL = Standing(
    "numerical", "≈", "held in tests", "held in the tests, and is not proved",
    "A test that could have refuted it did not. That is support, and no proof.",
)  # fmt: skip
MEASURED = Standing(
    "measured", "K", "constant measured", "hides a constant, which was measured, and is not proved",
    "It hides a constant, so one run can only tell how large that must be.",
)  # fmt: skip
REFUTED = Standing(
    "refuted", "✗", "refuted", "is false as stated",
    "An explicit case meets its hypotheses and breaks it, by more than rounding.",
)  # fmt: skip
UNSOUND = Standing(
    "undecided", "⇏", "does not follow", "does not follow from what it cites, but is not refuted",
    "What it cites allows it to fail, but no case inside all the paper's hypotheses is known.",
)  # fmt: skip
LETTER = Standing(
    "measured", "✎", "false to the letter", "is false only to the letter",
    "It fails only through notation, or at small values of a constant that is meant to be large.",
)  # fmt: skip
NEEDS = Standing(
    "undecided", "+", "needs a hypothesis", "needs a hypothesis",
    "A case breaks it as a draft reads it. That accuses nobody: the paper may say more in words.",
)  # fmt: skip
UNTESTED = Standing(
    "undecided", "∅", "untested", "is untested",
    "No test that was made could have refuted it.",
)  # fmt: skip
UNDECIDED = Standing(
    "undecided", "?", "undecided", "is neither proved nor refuted",
    "Neither shown nor broken, for a reason that the statement gives.",
)  # fmt: skip
MENDED = Standing("mended", "→✓", "proved after repair")
MENDED_FOLLOWS = Standing("mended", "→⇒", "follows after repair")
MENDED_NUMERICAL = Standing("mended-numerical", "→≈", "held in tests after repair")

OF_A_FORM = {
    "refuted": REFUTED,
    "does-not-follow": UNSOUND,
    "letter": LETTER,
    "needs-hypothesis": NEEDS,
    "undecided": UNDECIDED,
    "untested": UNTESTED,
    "measured": MEASURED,
    "supported": NUMERICAL,
    "follows": FOLLOWS,
    "proved": PROVED,
}
"""By a form's `standing`, the worst first."""
BROKEN = (REFUTED, UNSOUND, LETTER)
STANDINGS = (
    PROVED, FOLLOWS, MENDED, MENDED_FOLLOWS, NUMERICAL, MENDED_NUMERICAL, MEASURED,
    REFUTED, UNSOUND, LETTER, NEEDS, UNTESTED, UNDECIDED,
)  # fmt: skip
"""All that `standing` can return."""


@dataclass(frozen=True)
class Grade:
    tone: str
    words: str
    heading: str
    meaning: str


GRADES = {
    "theorem": Grade(
        "refuted", "breaks a main result", "What makes a main result false",
        "A main result is false as stated.",
    ),
    "gap": Grade(
        "undecided", "gap", "Gaps in the proof",
        "A lemma is false or a step does not follow, a main result needs it, and no repair is "
        "known to serve.",
    ),
    "slip": Grade(
        "mended", "slip", "Harmless slips",
        "Wrong as printed, but either no main result needs it or a repair serves the steps that "
        "use it.",
    ),
    "reading": Grade(
        "measured", "reading", "Matters of reading",
        "False only to the letter: notation, or a constant that the text takes to be large.",
    ),
    "": Grade("measured", "ungraded", "Ungraded findings", "Grouped by cause, and not graded."),
}  # fmt: skip
ROLES = {
    "claim": "",
    "theorem": "It is a main result.",
    "condition": "It is a hypothesis of a main result, which the paper does not assert.",
    "ours": "We derived it from the paper's formulas, and it is no statement of the paper.",
}


def of_form(form: FormEntry) -> Standing:
    return OF_A_FORM[form["standing"]]


def standing(statement: Statement) -> Standing:
    """How a claim stands once both of its forms are considered."""
    printed = of_form(statement["printed"])
    repaired = statement["repaired"] and of_form(statement["repaired"])
    if printed not in (PROVED, FOLLOWS) and repaired in (PROVED, FOLLOWS):
        return MENDED if repaired is PROVED else MENDED_FOLLOWS
    if printed in (*BROKEN, UNTESTED, UNDECIDED) and repaired in (NUMERICAL, MEASURED):
        return MENDED_NUMERICAL
    return printed


def form_label(role: str, form: str) -> str:
    if role == "ours":
        return f"ours, from the {form} formulas"
    return "as printed" if form == "printed" else "repaired"


def badge(judged: Standing | Grade) -> Badge:
    return Badge(judged.words, judged.tone)


def refutes(verdict: VerdictEntry) -> bool:
    return verdict["outcome"] == "fails" and verdict["premises"] == "met"


def verdict_badge(verdict: VerdictEntry) -> Badge:
    """The outcome of one test, worded so that it respects the basis and the hypotheses.

    Whether a failure refutes its claim is for the form's standing to say.
    """
    outcome, premises = verdict["outcome"], verdict["premises"]
    if refutes(verdict):
        return Badge(outcome, "refuted")
    if outcome == "undecided" or verdict["untested"]:
        return badge(UNTESTED if verdict["untested"] else UNDECIDED)
    if outcome == "holds" and verdict["basis"] == "proof":
        return badge(FOLLOWS if verdict["trusts"] else PROVED)
    if premises == "unmet":
        return Badge(f"{outcome}, outside its hypotheses", "outside")
    tone = {"holds": "numerical", "fails": "undecided"}.get(outcome, "measured")
    return Badge(outcome + ", hypotheses undecided" * (premises == "undecided"), tone)


def link(statement: Statement) -> Link:
    return Link(name_of(statement), anchor("claim", statement["id"]))


def links(statements: Iterable[Statement], most: int | None = None) -> Text:
    return listed(map(link, statements), most)


def finding_link(finding: Finding) -> Link:
    return Link(finding.title.rstrip("."), anchor("finding", finding.id))


def graded_link(finding: Finding) -> Text:
    return sentences(badge(GRADES[finding.grade]) if finding.grade else "", finding_link(finding))


def reach(failure: VerdictEntry) -> Iterator[str]:
    """How much a failing case shows."""
    if failure["inside_assumptions"]:
        yield "It meets all the theory's assumptions."
    elif failure["inside_assumptions"] is not None:
        yield "It meets the statement's own hypotheses, but is not shown to meet all the theory's."
    if chosen_data(failure):
        yield "Its data are chosen, and a run need not reach them."


def chosen_data(failure: VerdictEntry) -> Values:
    """What a case fixes beyond its setting. How often it draws at random is no datum."""
    extras = case["extras"] if (case := failure["counterexample"]) else {}
    return {name: given for name, given in extras.items() if name != "draws"}


def value(given: object) -> str:
    """A setting's value, exactly as the record has it."""
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def assignments(values: Values) -> str:
    return ", ".join(f"{name} = {value(given)}" for name, given in values.items())


def digits(left: Number, right: Number) -> int:
    """Enough to tell the two sides of a comparison apart."""
    return next((k for k in range(4, 18) if short_number(left, k) != short_number(right, k)), 4)


def sides(left: Number, right: Number) -> tuple[str, str]:
    return short_number(left, digits(left, right)), short_number(right, digits(left, right))


def formula(entry: Written) -> Math:
    return Math(entry["text"], entry["latex"])


def definition(entry: Definition) -> Math:
    return Math(f"{entry['name']} = {entry['text']}", f"{entry['name_latex']} = {entry['latex']}")


def agreeing(count: int, one: str, many: str) -> str:
    return one if count == 1 else many
