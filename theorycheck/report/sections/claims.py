"""Every statement, each telling its own story."""

import re
from collections.abc import Iterator

from theorycheck.core.document import (
    Badge,
    Catalogue,
    Code,
    Details,
    Entry,
    PageBlock,
    Paragraph,
    Text,
    anchor,
    joined,
    labelled,
    listed,
    sentences,
    tabulated,
)
from theorycheck.core.proofs import proof_blocks
from theorycheck.report import grounds, typesetting, wording
from theorycheck.report.lookup import Lookup, failure, forms, is_about, is_printed, name_of
from theorycheck.report.schema import FormEntry, RunEntry, Statement, VerdictEntry
from theorycheck.report.sections.answers import tally
from theorycheck.report.sections.cases import failing_case
from theorycheck.report.sections.findings import fairness
from theorycheck.report.sections.story import story
from theorycheck.report.wording import links

_FILTERS = {
    **{key: f"{standing.words} as printed" for key, standing in wording.OF_A_FORM.items()},
    "follows": "follows as printed, given …",
    "letter": "false only to the letter",
    "repaired": "has a repair",
    "on-refuted": "rests on a refuted statement",
    "theorem": "main results",
    "condition": "conditions of a main result",
    "ours": "ours, not the paper's",
}
_TESTS = {
    "proof": "algebra",
    "arithmetic": "arithmetic",
    "trajectory": "a run",
    "search": "a search",
    "statistics": "fresh draws",
}


def catalogue(lookup: Lookup) -> Iterator[PageBlock]:
    if not (statements := list(lookup.statements.values())):
        return
    if lookup.printed:
        yield Paragraph(
            sentences(tally(lookup), "One cause can break many." * bool(lookup.findings))
        )
    entries = [_entry(lookup, statement) for statement in statements]
    used = {tag for entry in entries for tag in entry.tags}
    places, worst_first = range(len(entries)), list(wording.OF_A_FORM)
    orders = {
        "name": sorted(places, key=lambda k: _natural(entries[k].name)),
        "verdict": sorted(
            places, key=lambda k: worst_first.index(statements[k]["printed"]["standing"])
        ),
    }
    yield Catalogue(entries, {tag: words for tag, words in _FILTERS.items() if tag in used}, orders)


def _natural(name: str) -> list[str]:
    """A key that puts 9 before 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]


def _entry(lookup: Lookup, statement: Statement) -> Entry:
    printed, repaired, role = statement["printed"], statement["repaired"], statement["role"]
    verdict: list[Text] = [_badge(printed)]
    if repaired:
        verdict.append(("repaired: ", _badge(repaired)))
    tags = {
        printed["standing"]: is_printed(statement),
        "repaired": bool(repaired),
        "on-refuted": bool(statement["rests_on_refuted"]),
        role: True,
    }
    return Entry(
        anchor=anchor("claim", statement["id"]),
        name=name_of(statement) + " (ours)" * (role == "ours"),
        id=statement["id"],
        place=statement["place"],
        verdict=joined(verdict, "; "),
        about=typesetting.unlinked(typesetting.linked(lookup, printed["about"])),
        tags=[tag for tag, on in tags.items() if on],
        body=[*_details(lookup, statement)],
    )


def _badge(form: FormEntry) -> Badge:
    """What follows from a falsehood must not look like a proof."""
    if form["standing"] == "follows" and form["given_refuted"]:
        return Badge("follows, given something refuted", "undecided")
    return wording.badge(wording.of_form(form))


def _details(lookup: Lookup, statement: Statement) -> Iterator[PageBlock]:
    printed = statement["printed"]
    yield Paragraph(_in_words(lookup, statement))
    if warning := grounds.warning(lookup, printed):
        yield Paragraph(warning, "alert")
    if draft := statement.get("draft"):
        source = Code(draft["latex"]) if draft["latex"] else ""
        yield from labelled({"Read from": source, "In doubt": " ".join(draft["doubts"])})
    yield from story(lookup, statement)
    if statement["role"] == "theorem":
        yield from fairness(lookup, lookup.causes(statement))
    if statement["repaired"] and failure(statement["repaired"]):
        yield Paragraph("The repaired form fails too.")
        yield from failing_case(lookup, statement, "repaired")
    above = lookup.named(statement["dependents"])
    direct = [other for other in above if statement["id"] in other["uses"]]
    further = sorted((s for s in above if s not in direct), key=lambda s: s["role"] != "theorem")
    yield from labelled(
        {
            "In the paper": statement["place"] * (statement["place"] not in name_of(statement)),
            "Assumes": listed(grounds.hypotheses(lookup, printed["assumes"])),
            "Inherits": listed(grounds.hypotheses(lookup, printed["inherited"])),
            "Uses": links(lookup.named(statement["uses"])),
            "Refuted beneath it": links(lookup.named(statement["rests_on_refuted"]), 6),
            "What rests on it": (
                links(direct),
                (". Through those: ", links(further, 6)) if further else "",
            ),
        }
    )
    for name, form in forms(statement):
        if proof := form.get("proof"):
            title = "The proof" + " of the repaired form" * (name == "repaired")
            yield Details(title, [*proof_blocks(proof["parts"])])
    columns = "test", "form", "outcome", "why"
    if tests := [*tabulated(columns, _tests(lookup, statement))]:
        yield Details("Every test of it", tests)


def _in_words(lookup: Lookup, statement: Statement) -> Text:
    printed = statement["printed"]
    causes = list(map(wording.graded_link, lookup.causes(statement)))
    lead = wording.agreeing(len(causes), "The cause: ", "The causes: ")
    return sentences(
        wording.ROLES[statement["role"]],
        (
            "As a draft reads it, it " if "draft" in statement else "It ",
            grounds.predicate(lookup, printed),
            ".",
        ),
        (lead, listed(causes), ".") if causes else "",
        "" if failure(printed) else typesetting.prose(lookup, printed["why"]),
    )


def _tests(lookup: Lookup, statement: Statement) -> Iterator[tuple[Text, ...]]:
    for name, _ in forms(statement):
        rows = dict.fromkeys(
            _test(lookup, run, verdict, name * bool(statement["repaired"]))
            for run in lookup.runs
            for verdict in lookup.verdicts(run, statement["id"], name)
        )
        yield from sorted(rows, key=lambda row: str(row[0]))


def _test(lookup: Lookup, run: RunEntry, verdict: VerdictEntry, form: str) -> tuple[Text, ...]:
    where = f" at {lookup.label(run)}" * is_about(verdict, run)
    lacking = "" if verdict["basis"] == "proof" else grounds.open_hypotheses(lookup, verdict, run)
    why = sentences(typesetting.prose(lookup, verdict["reason"]), lacking)
    return _TESTS[verdict["basis"]] + where, form, wording.verdict_badge(verdict), why
