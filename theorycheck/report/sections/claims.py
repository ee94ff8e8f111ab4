"""Every claim with its verdicts, what the theorem rests on, and the notation."""

from collections import Counter
from collections.abc import Iterator

from theorycheck.display import Math
from theorycheck.report import wording
from theorycheck.report.document import (
    Badge,
    Bullets,
    Catalogue,
    Details,
    Entry,
    Figure,
    Gallery,
    Lines,
    Node,
    Paragraph,
    Section,
    Strong,
    Table,
    Text,
    anchor,
    claim_link,
    joined,
    listed,
)
from theorycheck.report.drawing.graph import dependency_graph
from theorycheck.report.reading import Json, Reading, forms, is_about, is_refuted
from theorycheck.report.sections.findings import counterexample, repair_of
from theorycheck.report.wording import STANDINGS, links, standing


def catalogue(reading: Reading) -> Iterator[Node]:
    yield Paragraph(
        "“Proved” is by algebra, for all parameters or at the sizes that its verdict names. "
        "“Numerical support” means that runs and "
        "searches found no violation, which proves nothing. “Measured” means that the statement "
        "hides a constant. Under each setting is what the printed form did there: a failure "
        "outside its premises refutes nothing. Claims marked “ours” are not the paper's.",
        "note",
    )
    at = (f"at {reading.label(run)}" for run in reading.runs)
    columns = ("claim", "place", "as printed", "repaired", "rests on refuted", *at)
    yield Catalogue(columns, [_entry(reading, s) for s in reading.statements.values()])
    yield Details("The notation in these formulas", [_notation(reading)])


def _entry(reading: Reading, statement: Json) -> Entry:
    id, status = statement["id"], statement["printed"]["status"]
    refuted, unrepaired = len(statement["rests_on_refuted"]), len(statement["rests_on_unrepaired"])
    here = (next(iter(reading.at(run, id).values()), None) for run in reading.runs)
    cells: list[Text] = [
        claim_link(id),
        statement["place"],
        *(wording.status_badge(statement, form) for form in ("printed", "repaired")),
        f"{refuted}" * bool(refuted) + f", {unrepaired} unrepaired" * bool(unrepaired),
        *(wording.verdict_badge(verdict) if verdict else "" for verdict in here),
    ]
    tags = {
        standing(statement).words: statement["role"] != "ours",
        f"{status} as printed": status in ("refuted", "undecided") and statement["role"] != "ours",
        "rests on a refuted claim": bool(refuted),
        f"role: {statement['role']}": True,
    }
    summary = statement["printed"]["about"] or "Its formula and verdicts"
    details = Details(summary, [*_details(reading, statement)])
    return Entry(anchor("claim", id), tuple(tag for tag, on in tags.items() if on), cells, details)


def _details(reading: Reading, statement: Json) -> Iterator[Node]:
    printed = statement["printed"]
    if role := wording.ROLES[statement["role"]]:
        yield Paragraph(role)
    formulas: list[Text] = [
        (
            wording.formula(entry),
            f", over {entry['scope_about'] or entry['scope']}" * bool(entry["scope"]),
        )
        for entry in printed["formulas"]
    ]
    if stated := [*formulas, *map(wording.formula, printed["rates"])]:
        yield Bullets(stated)
    facts: dict[str, Text] = {
        "When": listed(map(wording.formula, printed["when"])),
        "May fail with probability": printed["probability"]
        and wording.formula(printed["probability"]),
        "Premises": joined(printed["assumes"]),
        "Inherited premises": joined(printed["inherited"]),
        "Uses": joined(map(claim_link, statement["uses"])),
        "Rests on refuted": joined(map(claim_link, statement["rests_on_refuted"])),
    }
    if told := [(Strong(f"{label}:"), " ", text, ".") for label, text in facts.items() if text]:
        yield Paragraph(joined(told, " "))
    if statement["repaired"]:
        yield from repair_of(reading, statement)
    yield Table(("form", "basis", "verdict", "why"), [*_verdicts(reading, statement)])
    for name, _ in forms(statement):
        yield from counterexample(reading, statement, name, with_numbers=False)


def _verdicts(reading: Reading, statement: Json) -> Iterator[tuple[Text, ...]]:
    for name, _ in forms(statement):
        rows: dict[tuple[Text, ...], None] = {}
        for run in reading.runs:
            for verdict in reading.verdicts(run, statement["id"], name):
                local = is_about(verdict, run)
                basis = verdict["basis"] + f" at {reading.label(run)}" * local
                why = verdict["reason"] + wording.open_premises(verdict) * (
                    verdict["basis"] != "proof"
                )
                rows[name, basis, wording.verdict_badge(verdict), why] = None
        yield from sorted(rows, key=lambda row: str(row[1]).split()[0])


def _notation(reading: Reading) -> Table:
    rows: dict[str, tuple[Text, ...]] = {}
    for statement in reading.statements.values():
        for key in ("symbols", "measurements", "definitions"):
            for entry in statement["printed"][key]:
                meaning = wording.formula(entry) if key == "definitions" else entry["about"]
                name = entry["name"]
                rows[name] = (Math(name, entry["name_latex"]), meaning)
    ordered = [rows[name] for name in sorted(rows, key=str.casefold) if rows[name][1]]
    ordered += [(id, about) for id, about in reading.record["premises"].items() if about]
    return Table(("name", "meaning, as printed"), ordered)


def undecided(reading: Reading) -> Iterator[Table]:
    def why(id: str) -> str:
        told = (
            v["reason"] + wording.open_premises(v)
            for v in reading.everywhere(id, "printed")
            if v["premises"] != "unmet"
        )
        return " ".join(dict.fromkeys(told)) or "No case that was tried meets its premises."

    rows = [
        (claim_link(s["id"]), s["place"], s["printed"]["about"], why(s["id"]))
        for s in reading.printed
        if s["printed"]["status"] == "undecided"
    ]
    if rows:
        yield Table(("claim", "place", "what it says", "why it is undecided"), rows)


def support(reading: Reading) -> Iterator[Table]:
    if theorems := reading.with_role("theorem"):
        yield Table(
            ("conclusion", "itself", "what its proof rests on", "not established in either form"),
            [_support(reading, statement) for statement in theorems],
        )


def dependencies(reading: Reading) -> Iterator[Section]:
    body: list[Node] = [*support(reading)]
    if any(statement["uses"] for statement in reading.statements.values()):
        caption = (
            "Each claim stands below those that it uses, and a line is left out where a longer "
            "path implies it. A heavy frame marks a conclusion of the theorem, and a dashed one a "
            "claim that the paper does not assert. Premises are not drawn."
        )
        svg = dependency_graph(list(reading.statements.values()), caption)
        body.append(Gallery([Figure("dependencies", caption, svg)], wide=True))
    if body:
        yield Section("What rests on what", body)


def _support(reading: Reading, statement: Json) -> tuple[Text, ...]:
    below = [other for other in reading.ancestors(statement["id"]) if other["role"] != "ours"]
    counts = Counter(map(standing, below))
    own = standing(statement)
    false = "refuted as printed; " * (is_refuted(statement) and own is not wording.REFUTED)
    gaps = [other for other in below if standing(other) in (wording.REFUTED, wording.UNDECIDED)]
    return (
        claim_link(statement["id"]),
        Badge(false + own.words, own.tone),
        Lines(tuple(Badge(f"{s.words}: {counts[s]}", s.tone) for s in STANDINGS if counts[s])),
        links(gaps),
    )
