"""What the main results rest on, what the proofs take on trust, and what is left open."""

from collections import Counter
from collections.abc import Iterator

from theorycheck.core.document import (
    Anchor,
    Badge,
    Lines,
    PageBlock,
    Paragraph,
    Text,
    anchor,
    listed,
    section,
    sentences,
    tabulated,
)
from theorycheck.report import grounds, typesetting, wording
from theorycheck.report.lookup import Lookup, forms
from theorycheck.report.schema import Statement
from theorycheck.report.sections import constants
from theorycheck.report.sections.graph import graph
from theorycheck.report.wording import link

_FACTS = {"proved": "proved", "held": "numerical", "untested": "undecided"}


def proof(lookup: Lookup) -> Iterator[PageBlock]:
    if in_force := grounds.hypotheses(lookup, lookup.record["in_force"]):
        yield Paragraph(("In force throughout the paper: ", listed(in_force), "."))
    results = [s for s in lookup.with_role("theorem") if s["uses"]]
    columns = "main result", "the statements beneath it", "serious findings on the way"
    yield from tabulated(columns, (_support(lookup, statement) for statement in results))
    yield from section("What rests on what", graph(lookup))
    yield from section("What the proofs take on trust", _trusted(lookup))


def _support(lookup: Lookup, statement: Statement) -> tuple[Text, ...]:
    below = [other for other in lookup.ancestors(statement["id"]) if other["role"] != "ours"]
    counts = Counter(map(wording.standing, below))
    serious = (f for f in lookup.findings if f.is_serious and statement in f.needed_by)
    return (
        link(statement),
        Lines(tuple((f"{counts[s]} ", wording.badge(s)) for s in wording.STANDINGS if counts[s])),
        Lines(tuple(map(wording.finding_link, serious))),
    )


def _trusted(lookup: Lookup) -> Iterator[PageBlock]:
    facts = {fact["id"]: fact for fact in lookup.record["facts"]}
    every = (form for statement in lookup.statements.values() for _, form in forms(statement))
    counts = Counter(name for form in every for name in form["trusts"])

    def row(name: str) -> tuple[Text, ...]:
        (words,) = grounds.trusted(lookup, [name])
        if not (fact := facts.get(name)):
            return words, str(counts[name]), ""
        badge = Badge(fact["standing"], _FACTS.get(fact["standing"], "refuted"))
        stated = dict.fromkeys(map(wording.formula, fact["formulas"]))
        tested = sentences(
            badge, typesetting.prose(lookup, fact["why"] * (fact["standing"] != "held"))
        )
        return (
            Lines(((Anchor(anchor("trust", name)), typesetting.unlinked(words)), listed(stated))),
            str(counts[name]),
            tested,
        )

    false = (id for id, fact in facts.items() if fact["standing"] not in _FACTS)
    used = (name for name in (*facts, *lookup.record["trusted"]) if counts[name])
    return tabulated(("what", "proofs", "when tested"), map(row, dict.fromkeys([*false, *used])))


def left_open(lookup: Lookup) -> Iterator[PageBlock]:
    rows = [
        (link(s), wording.badge(wording.of_form(s["printed"])), _why_open(lookup, s))
        for s in _unknown(lookup)
    ]
    yield from section(
        "Neither shown nor broken", tabulated(("statement", "standing", "why"), rows)
    )
    yield from section("Constants that appear to grow", constants.growing(lookup))


def left_open_in_brief(lookup: Lookup) -> Iterator[Paragraph]:
    if unknown := _unknown(lookup):
        yield Paragraph(("Neither shown nor broken: ", wording.links(unknown), "."))
    if growing := lookup.with_growing_constants:
        told = "Not refuted, but with a hidden constant that grew in our runs: "
        yield Paragraph((told, wording.links(growing), "."))


def _unknown(lookup: Lookup) -> list[Statement]:
    unknown = (wording.UNDECIDED, wording.UNTESTED)
    return [s for s in lookup.printed if wording.of_form(s["printed"]) in unknown]


def _why_open(lookup: Lookup, statement: Statement) -> Text:
    verdicts = lookup.everywhere(statement["id"], "printed")
    reasons = dict.fromkeys(v["reason"] for v in verdicts if v["premises"] != "unmet")
    why = statement["printed"]["why"] or " ".join(reasons)
    return typesetting.prose(lookup, why or "No case that was tried meets its hypotheses.")
