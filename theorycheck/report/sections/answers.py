"""The first screen: the reader's questions, answered in sentences made from the verdicts."""

from collections import Counter
from collections.abc import Iterator

from theorycheck.formula.printing import short_number
from theorycheck.report import wording
from theorycheck.report.document import (
    Bullets,
    Link,
    Node,
    Paragraph,
    Section,
    Strong,
    Text,
    anchor,
    claim_link,
    counted,
    joined,
    listed,
    plain,
)
from theorycheck.report.reading import Finding, Json, Reading, is_refuted
from theorycheck.report.wording import agreeing, links

_LEADING_FINDINGS = 3
_MOST_QUOTED = 4
_FATES = {
    wording.MENDED: "with a proved repair",
    wording.MENDED_NUMERICAL: "with a repair that has only numerical support",
    wording.REFUTED: "with no repair confirmed",
}


def answers(reading: Reading) -> Section:
    return Section("Answers", [*surprises(reading), *cards(reading)], kind="answers")


def cards(reading: Reading) -> list[Section]:
    questions: dict[str, list[Node]] = {
        agreeing(len(reading.runs), "Does this setting", "Do these settings")
        + " meet the assumptions?": [Paragraph(meets(run)) for run in reading.runs],
        "Did the theorem's conclusions occur?": [*map(Paragraph, conclusions(reading))],
        "Which printed statements are false?": [
            *map(Paragraph, falsehoods(reading)),
            *_leading(reading.findings),
        ],
        "What is inferred or left open?": [*map(Paragraph, open_points(reading))],
    }
    return [Section(question, body, kind="answer") for question, body in questions.items()]


def lines(card: Section) -> Iterator[str]:
    """A card as plain text, for a terminal."""
    for node in card.body:
        if isinstance(node, Bullets):
            yield from (f"  {k}. {plain(item)}" for k, item in enumerate(node.items, 1))
        elif isinstance(node, Paragraph):
            yield plain(node.text)


def surprises(reading: Reading) -> list[Paragraph]:
    return [Paragraph((Strong("Surprise:"), " ", s), "alert") for s in reading.record["surprises"]]


def review(reading: Reading) -> str:
    """One paragraph with no links or names of sections, to paste into a review."""
    theory = reading.record["theory"]
    parts: list[Text] = [f"We checked “{theory['title'] or theory['name']}” with theorycheck."]
    parts += [*map(meets, reading.runs), *conclusions(reading), *falsehoods(reading)]
    if leading := [f for f in reading.findings if f.repair][:_LEADING_FINDINGS]:
        parts.append(
            ("The main causes: ", listed(f"“{finding.title}”" for finding in leading), ".")
        )
    return plain(joined([*parts, *open_points(reading)], " "))


def finding_anchor(finding: Finding) -> str:
    return anchor("finding", finding.repair) if finding.repair else "finding-_unrepaired"


def _leading(findings: list[Finding]) -> Iterator[Node]:
    items = [
        (Link(finding.title, finding_anchor(finding)), f" ({len(finding.refuted)} refuted)")
        for finding in findings[:_LEADING_FINDINGS]
    ]
    if len(findings) > len(items):
        yield Paragraph(f"The refutations fall under {len(findings)} findings, led by these:")
    if items:
        yield Bullets(items, numbered=True)


def meets(run: Json) -> Text:
    name, clauses = Strong(run["setting"]), run["assumptions"]["clauses"]
    outcome = run["assumptions"]["outcome"]
    if outcome == "holds":
        return name, f" meets the assumptions ({counted(len(clauses), 'clause')})."
    blamed = [clause["id"] for clause in clauses if clause["outcome"] == outcome]
    if outcome == "undecided":
        which = (": ", listed(blamed, 8), " could not be decided") if blamed else ""
        return "It is undecided whether ", name, " meets the assumptions", which, "."
    why: Text = "no one value of the constants meets every clause"
    if blamed:
        why = listed(blamed, 8), agreeing(len(blamed), " fails", " fail")
    sentences = name, " does not meet the assumptions: ", why, ". "
    outside = "That puts it outside the theorem, and does not make the theorem false."
    if run["feasibility"]["outcome"] == "infeasible":
        return sentences, outside, f" {impossible(run['feasibility'])}."
    return sentences, outside


def impossible(feasibility: Json) -> str:
    fixed = wording.assignments(feasibility["fixed"])
    return f"No setting{f' with {fixed}' if fixed else ''} can meet the assumptions"


def occurrence(reading: Reading, run: Json, id: str) -> str:
    """Whether a conclusion came about in the run, whatever its premises."""
    found = reading.at(run, id)
    verdict = found.get("trajectory") or found.get("arithmetic") or found.get("statistics")
    if verdict and verdict["outcome"] in ("holds", "fails"):
        return "occurred" if verdict["outcome"] == "holds" else "did not occur"
    if verdict and verdict["outcome"] == "measured":
        return "could only be measured"
    return "could not be decided"


def accuracies(run: Json) -> str:
    return ", ".join(f"{name} {short_number(share)}" for name, share in run["accuracy"].items())


def _quoted(statement: Json) -> Text:
    sentence = statement["printed"]["about"].partition(". ")[0].rstrip(".")
    return claim_link(statement["id"]), f" (“{sentence}”)" * bool(sentence)


def _tally(reading: Reading, run: Json) -> list[str]:
    seen = Counter(occurrence(reading, run, statement["id"]) for statement in reading.printed)
    words = {"occurred": "held", "did not occur": "failed"}
    return [f"{counted(seen[key], 'statement')} {word}" for key, word in words.items() if seen[key]]


def conclusions(reading: Reading) -> Iterator[Text]:
    theorems = reading.with_role("theorem")
    if not theorems:
        yield "The theory gives no claim the role of theorem."
    elif len(theorems) <= _MOST_QUOTED:
        yield "The theorem concludes ", listed(map(_quoted, theorems)), "."
    for run in reading.runs:
        groups: dict[str, list[Json]] = {}
        for statement in theorems:
            groups.setdefault(occurrence(reading, run, statement["id"]), []).append(statement)
        told: list[Text] = [(links(group), f" {word}") for word, group in groups.items()]
        if not theorems:
            told += _tally(reading, run)
        if run["accuracy"]:
            told.append(f"accuracy by the {run['engine']} engine: {accuracies(run)}")
        if told:
            where = " (outside the theorem)" * (run["assumptions"]["outcome"] == "fails")
            yield "At ", Strong(run["setting"]), f"{where}, ", joined(told, "; "), "."
    if not any(run["engine"] for run in reading.runs):
        yield "Nothing was simulated, since no model was given."
    elif any(statement["printed"]["probability"] for statement in theorems):
        yield "A run is one draw, and does not establish a statement of probability."


def falsehoods(reading: Reading) -> Iterator[Text]:
    if not (printed := reading.printed):
        yield "The theory lists no printed statement to test."
        return
    total = counted(len(printed), "printed statement")
    if not (refuted := list(filter(is_refuted, printed))):
        yield f"Of {total}, none is refuted."
        return
    after = Counter(map(wording.standing, refuted))
    yield (
        f"Of {total}, ",
        Strong(f"{len(refuted)} {agreeing(len(refuted), 'is', 'are')} refuted"),
        " with the premises met: ",
        listed(f"{after[standing]} {fate}" for standing, fate in _FATES.items() if after[standing]),
        ".",
    )
    if theorems := reading.with_role("theorem"):
        yield _theorem_itself(list(filter(is_refuted, theorems)))


def _theorem_itself(refuted: list[Json]) -> Text:
    if not refuted:
        return "No conclusion of the theorem is refuted."
    groups: dict[str, list[Json]] = {}
    for statement in refuted:
        groups.setdefault(_FATES[wording.standing(statement)], []).append(statement)
    told = (
        (links(group), f" {agreeing(len(group), 'is', 'are')} false as stated, {fate}")
        for fate, group in groups.items()
    )
    return "Of the theorem's conclusions, ", joined(told, "; "), "."


def open_points(reading: Reading) -> Iterator[Text]:
    for run in reading.runs:
        if inferred := run["inferred"]:
            known = run["values"]
            given = (f"{k} = {wording.value(known[k])}" if k in known else k for k in inferred)
            verb = agreeing(len(inferred), "is", "are")
            yield (
                ("At ", Strong(run["setting"]), ", ", listed(given), f" {verb} "),
                (Strong("inferred"), ", and not given by the paper."),
            )
    if not any(run["inferred"] for run in reading.runs):
        yield "No input is marked as inferred."
    if reading.printed:
        yield _unsettled(reading.printed)
    if growing := reading.with_growing_constants:
        yield (
            ("The hidden ", agreeing(len(growing), "constant", "constants"), " of "),
            links(growing, 6),
            agreeing(len(growing), " appears", " appear"),
            " to grow, which is a trend and no proof.",
        )
    if notes := reading.record["theory"]["notes"]:
        yield notes


def _unsettled(printed: list[Json]) -> Text:
    def with_status(status: str) -> list[Json]:
        return [statement for statement in printed if statement["printed"]["status"] == status]

    proved, supported, measured, undecided = map(
        with_status, ("proved", "supported", "measured", "undecided")
    )
    counts = {
        "proved": len(proved),
        "supported only numerically": len(supported),
        "measured up to a hidden constant": len(measured),
    }
    told: list[Text] = [
        f"{count} {agreeing(count, 'is', 'are')} {what}" for what, count in counts.items() if count
    ]
    left = Strong(f"{len(undecided) or 'none'} {'are' if len(undecided) > 1 else 'is'} undecided")
    named = (": ", links(undecided, 8)) if undecided else ""
    return "As printed, ", listed([*told, left]), named, "."
