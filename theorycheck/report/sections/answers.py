"""The answer, with which every view opens: whether the main results stand, and what matters."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import starmap

from theorycheck.core.document import (
    Badge,
    Bullets,
    Heading,
    Link,
    Paragraph,
    Strong,
    Text,
    counted,
    joined,
    listed,
    plain,
    sentences,
)
from theorycheck.report import grounds, typesetting, wording
from theorycheck.report.lookup import Finding, Lookup, is_refuted, name_of, whole_of
from theorycheck.report.schema import Statement
from theorycheck.report.sections import settings
from theorycheck.report.sections.story import assumed_by_repair
from theorycheck.report.wording import agreeing, link

_MOST_GIVEN, _MOST_HARMLESS, _MOST_UNMARKED = 3, 3, 5
_TALLIED = {
    wording.PROVED: ("is proved", "are proved"),
    wording.FOLLOWS: ("follows, given unproved things", "follow, given unproved things"),
    wording.NUMERICAL: ("held in tests", "held in tests"),
    wording.MEASURED: ("hides a constant that was measured", "hide a constant that was measured"),
    wording.REFUTED: ("is refuted", "are refuted"),
    wording.UNSOUND: ("does not follow", "do not follow"),
    wording.LETTER: ("is false only to the letter", "are false only to the letter"),
    wording.NEEDS: ("needs a hypothesis", "need a hypothesis"),
    wording.UNTESTED: ("is untested", "are untested"),
    wording.UNDECIDED: ("is undecided", "are undecided"),
}
_DRAFT = (
    "What is proved of those holds outright for the formula shown, with the types proposed. None "
    "can be refuted: one that fails needs a hypothesis, which the paper may well give in words."
)
_UNGRADED = (
    "This record was written by an earlier version. Its verdicts were not held to the present "
    "rules for a proof or a refutation, and its findings are not graded. Run verify again for both."
)


def answer(lookup: Lookup) -> Iterator[Paragraph | Bullets]:
    """How a document opens."""
    if count := len(lookup.record["surprises"]):
        surprises = Link(counted(count, "surprise"), "surprises")
        told = ": what the tests found is not what the theory's files expect."
        yield Paragraph((agreeing(count, "There is ", "There are "), surprises, told), "alert")
    yield from _verdict(lookup)
    yield from _settings(lookup)
    yield from _notes(lookup)


def closing(lookup: Lookup) -> Iterator[Paragraph | Bullets]:
    """The same for a terminal, where the last lines are the ones that are read."""
    for surprise in lookup.record["surprises"]:
        yield Paragraph((Strong("Surprise:"), " ", surprise))
    yield from _settings(lookup)
    yield from _verdict(lookup)
    yield from _notes(lookup)


def _settings(lookup: Lookup) -> Iterator[Paragraph]:
    yield from (Paragraph(settings.summary(lookup, run)) for run in lookup.settings)
    if not lookup.settings and any(
        r["feasibility"]["outcome"] == "infeasible" for r in lookup.runs
    ):
        yield Paragraph("No setting can meet the assumptions.", "alert")


def _notes(lookup: Lookup) -> Iterator[Paragraph]:
    if notes := lookup.record["theory"]["notes"]:
        yield Paragraph(notes, "note")


def _verdict(lookup: Lookup) -> Iterator[Paragraph | Bullets]:
    if not lookup.graded:
        yield Paragraph(_UNGRADED, "alert")
    if count := sum("draft" in statement for statement in lookup.statements.values()):
        told = f"The author has not confirmed the reading of {counted(count, 'statement')}."
        yield Paragraph(f"{told} {_DRAFT}", "alert")
    for name, parts in lookup.main_results.items():
        yield from _result(lookup, name, parts)
    if not lookup.printed:
        yield Paragraph("The theory lists no statement of a paper to test.")
    elif not lookup.main_results:
        yield Heading(tally(lookup))
        if len(lookup.printed) <= _MOST_UNMARKED:
            yield Bullets([_part(lookup, link(s), s) for s in lookup.printed])
    yield from _findings(lookup)
    yield from _ours(lookup)


def tally(lookup: Lookup) -> Text:
    counts = Counter(wording.of_form(statement["printed"]) for statement in lookup.printed)
    told = (
        f"{counts[s]} {agreeing(counts[s], *words)}" for s, words in _TALLIED.items() if counts[s]
    )
    return f"Of {counted(len(lookup.printed), 'statement')} as printed, ", listed(told), "."


def _result(lookup: Lookup, name: str, parts: list[Statement]) -> Iterator[Paragraph | Bullets]:
    forms = [part["printed"] for part in parts]
    gaps = _gaps(lookup, parts)
    if len(parts) == 1:
        verdict = grounds.predicate(lookup, *forms, most=_MOST_GIVEN)
        told = (link(parts[0]), " ", verdict, "."), grounds.warning(lookup, *forms), gaps
        yield Heading(sentences(*told))
        says = _gist(parts[0])
        if more := sentences(f"It says: “{says}.”" * bool(says), _sequel(lookup, parts[0])):
            yield Paragraph(more)
        return
    standings = Counter(map(wording.of_form, forms))
    warning: Text = ""
    if refuted := standings[wording.REFUTED]:
        verb = agreeing(refuted, "has", "have")
        some, verb = ("each", "has") if refuted == len(parts) else (str(refuted), verb)
        verdict = f"is false as stated: {some} of its {len(parts)} parts {verb} a counterexample"
    elif len(standings) == 1 or set(standings) == {wording.PROVED, wording.FOLLOWS}:
        verdict = grounds.predicate(lookup, *forms, most=_MOST_GIVEN)
        warning = grounds.warning(lookup, *forms)
    else:
        verdict = "is not refuted, and is not proved in full"
    yield Heading(sentences((name, " ", verdict, "."), warning, gaps))
    yield Bullets([_part(lookup, _within_whole(part), part) for part in parts])


def _within_whole(part: Statement) -> Link:
    own = name_of(part).partition(", ")[2] or name_of(part)
    # A symbol keeps its case, so only a word gains a capital.
    return Link(own[0].upper() + own[1:] if re.match("[a-z]{3}", own) else own, link(part).anchor)


def _part(lookup: Lookup, name: Link, statement: Statement) -> Text:
    printed, says = statement["printed"], _gist(statement)
    verdict = grounds.predicate(lookup, printed, most=_MOST_GIVEN)
    told = name, f" (“{says}”)" * bool(says), " ", verdict, "."
    return sentences(told, grounds.warning(lookup, printed), _sequel(lookup, statement))


def _gist(statement: Statement) -> str:
    return _first_sentence(statement["printed"]["about"]).rstrip(".")


def _first_sentence(text: str) -> str:
    return re.split(r"(?<!\b[Ee]q\.)(?<!\bFig\.)(?<=\.)\s+(?=[A-Z])", text.strip())[0]


def _sequel(lookup: Lookup, statement: Statement) -> Text:
    """What a repair makes of a broken result, or why a result is left open."""
    standing = wording.of_form(statement["printed"])
    if standing in (wording.UNTESTED, wording.UNDECIDED):
        return typesetting.prose(lookup, statement["printed"]["why"])
    if standing not in wording.BROKEN:
        return ""
    if not (repaired := statement["repaired"]):
        return "No repair is known."
    assumed = listed(assumed_by_repair(lookup, statement))
    verdict = grounds.predicate(lookup, repaired, most=_MOST_GIVEN)
    told = ("Assuming also ", assumed) if assumed else "Once repaired", ", it ", verdict, "."
    return sentences(told, grounds.warning(lookup, repaired))


def _gaps(lookup: Lookup, parts: list[Statement]) -> str:
    gaps = [f for f in lookup.findings if f.grade == "gap" and any(p in f.needed_by for p in parts)]
    also = "also " * any(wording.of_form(part["printed"]) is wording.REFUTED for part in parts)
    return f"Its printed proof {also}has {counted(len(gaps), 'gap')}." if gaps else ""


def _findings(lookup: Lookup) -> Iterator[Paragraph | Bullets]:
    found = lookup.findings
    if not found:
        if lookup.with_role("theorem"):
            yield Paragraph("No statement of the paper was found to be wrong.")
        return
    serious = [finding for finding in found if finding.is_serious]
    leading = serious or found[:_MOST_HARMLESS]
    total = f"There {agreeing(len(found), 'is', 'are')} {counted(len(found), 'finding')}"
    lead = ". What matters most:" if serious else ", led by:" if len(found) > len(leading) else ":"
    yield Paragraph(total + ", counted by cause" * (len(found) > 1) + lead)
    yield Bullets([_finding(lookup, finding) for finding in leading], "numbered")
    if lookup.graded and not lookup.main_results:
        yield Paragraph(
            "No statement is marked as a main result, so nothing is graded above a slip."
        )
    if rest := Counter(finding.grade for finding in found if finding not in leading):
        yield Paragraph(("That leaves ", joined(starmap(_kind, rest.items()), ", and "), "."))


def _finding(lookup: Lookup, finding: Finding) -> Text:
    first, grade = finding.claims[0], wording.GRADES[finding.grade]
    false = listed(dict.fromkeys(whole_of(s) for s in finding.results if is_refuted(s)))
    label = plain(("Makes ", false, " false")) if false else grade.words.capitalize()
    is_placed = whole_of(first).partition("'")[0] in finding.title
    appears = "first appears" if len(finding.claims) > 1 else "appears"
    return sentences(
        (Badge(label, grade.tone), ":") if finding.grade else "",
        (wording.finding_link(finding), "."),
        typesetting.linked(lookup, _first_sentence(finding.about)) if false else "",
        "" if is_placed else (f"It {appears} in ", link(first), "."),
        *(typesetting.linked(lookup, caveat) for caveat in finding.caveats),
    )


def _kind(grade: str, count: int) -> str:
    return {
        "theorem": f"{count} more that {agreeing(count, 'breaks', 'break')} a main result",
        "gap": counted(count, "more gap"),
        "slip": f"{counted(count, 'slip')} that a repair mends or no main result needs",
        "reading": f"{counted(count, 'point')} where the text is false only to the letter",
        "": counted(count, "other cause"),
    }[grade]


def _ours(lookup: Lookup) -> Iterator[Paragraph]:
    """What the theory adds to the paper, and which of that is still to be proved."""
    ours = lookup.with_role("ours")
    left = [s for s in ours if wording.of_form(s["repaired"] or s["printed"]) is not wording.PROVED]
    proved = [s for s in ours if s not in left and not s["repaired"]]
    if not (proved or left):
        return
    count = counted(len(ours), "statement")
    yield Paragraph(
        sentences(
            f"We add {count} that the paper does not make.",
            ("Proved: ", joined(map(link, proved), "; "), ".") if proved else "",
            ("Not proved: ", joined(map(link, left), "; "), ".") if left else "",
        )
    )
