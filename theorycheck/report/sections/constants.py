"""The constants that statements hide: what each run needs, and whether that stays bounded."""

from collections.abc import Iterator

from theorycheck.formula.printing import short_number
from theorycheck.report import wording
from theorycheck.report.document import Badge, Lines, Node, Paragraph, Table, Text, claim_link
from theorycheck.report.reading import Json, Reading

_TRENDS = {"bounded": "numerical", "grows": "refuted", "unclear": "undecided"}
_CAUTION = (
    "Each figure is the least K for which every a ≲ b of the statement holds as a ≤ K·b. A "
    "constant read off a run cannot pass that run, and a trend over a few values proves nothing."
)


def conditions(reading: Reading) -> Iterator[Node]:
    found = sorted(reading.with_role("condition"), key=lambda statement: bool(statement["uses"]))
    if not found:
        return
    yield Paragraph(f"The theorem assumes these, and the paper does not assert them. {_CAUTION}")
    rows = [
        (
            claim_link(s["id"]),
            s["printed"]["about"],
            Lines((*map(wording.formula, s["printed"]["formulas"]),)),
        )
        for s in found
    ]
    yield Table(("condition", "what it says", "formula"), rows)
    yield _constants(reading, [(statement, "printed") for statement in found])
    yield from final_figures(reading)


def hidden_constants(reading: Reading) -> Iterator[Node]:
    found = [
        (statement, form)
        for statement in reading.statements.values()
        for form in ("printed", "repaired")
        if statement["role"] != "condition"
        and any(v["constant"] is not None for v in reading.everywhere(statement["id"], form))
    ]
    if found:
        yield Paragraph(_CAUTION)
        yield _constants(reading, found)


def growing(reading: Reading) -> Iterator[Node]:
    if found := reading.with_growing_constants:
        yield Paragraph(f"These are not refuted, but their constants may be unbounded. {_CAUTION}")
        rows = [
            (
                claim_link(s["id"]),
                s["place"],
                Lines((*_trends(reading, s["id"], "printed", only="grows"),)),
            )
            for s in found
        ]
        yield Table(("claim", "place", "K"), rows)


def final_figures(reading: Reading) -> Iterator[Node]:
    if names := dict.fromkeys(name for run in reading.runs for name in run["summary"]):
        rows = [
            (name, *(short_number(run["summary"].get(name)) for run in reading.runs))
            for name in names
        ]
        yield Table(("at the last step", *map(reading.label, reading.runs)), rows)
        first, *others = (run["notes"] for run in reading.runs)
        if shared := [note for note in first if all(note in notes for notes in others)]:
            yield Paragraph(" ".join(shared), "note")


def _constants(reading: Reading, found: list[tuple[Json, str]]) -> Table:
    rows = [
        (
            (claim_link(statement["id"]), " (repaired)" * (form == "repaired")),
            *(_constant(reading.at(run, statement["id"], form)) for run in reading.runs),
            Lines((*_trends(reading, statement["id"], form),)),
        )
        for statement, form in found
    ]
    return Table(("claim", *(f"K at {reading.label(run)}" for run in reading.runs), "trends"), rows)


def _constant(verdicts: Json) -> Text:
    for verdict in verdicts.values():
        if verdict["constant"] is not None:
            size = short_number(verdict["constant"])
            return (
                Badge(f"{size}, outside its premises", "outside")
                if verdict["premises"] == "unmet"
                else size
            )
    return next(map(wording.verdict_badge, verdicts.values()), "")


def _trends(reading: Reading, id: str, form: str, *, only: str = "") -> Iterator[Text]:
    """A trend that all runs share is told once, and a run's own trend says whose it is."""
    seen: dict[tuple[str, str, str], list[str]] = {}
    for run in reading.runs:
        for verdict in reading.verdicts(run, id, form):
            for trend in (t for t in verdict["growth"] if only in ("", t["trend"])):
                sizes = " → ".join(short_number(k, 3) for k in trend["constants"])
                points = ", ".join(short_number(at, 3) for at in trend["at"])
                key = trend["trend"], trend["along"], f"{sizes}, at {points}"
                seen.setdefault(key, []).append(reading.label(run))
    for (trend, along, figures), runs in sorted(seen.items(), key=lambda item: item[0][1]):
        where = f" ({', '.join(runs)})" * (len(runs) < len(reading.runs))
        yield Badge(trend, _TRENDS[trend]), f" in {along}{where}: {figures}."
