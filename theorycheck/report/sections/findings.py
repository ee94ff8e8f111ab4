"""What is wrong, one cause at a time: the change, a counterexample, and how to see it again."""

import shlex
from collections.abc import Iterator

from theorycheck.display import Math
from theorycheck.formula.printing import short_number
from theorycheck.report import changes, counterexamples, wording
from theorycheck.report.document import (
    Bullets,
    Code,
    Details,
    Link,
    Node,
    Paragraph,
    Section,
    Strong,
    Table,
    Text,
    claim_link,
    counted,
    joined,
    listed,
)
from theorycheck.report.reading import Finding, Json, Reading, forms, is_printed, is_refuted
from theorycheck.report.sections.answers import finding_anchor, impossible
from theorycheck.report.wording import agreeing, links


def findings(reading: Reading) -> Iterator[Node]:
    found, infeasible = reading.findings, [*_infeasible(reading)]
    if not found:
        yield Paragraph("No printed statement is refuted.")
    else:
        yield Paragraph(
            "A statement is refuted only by a case that meets its premises. Those with one cause "
            "are grouped, and one with several causes is listed under each. Causes that refute "
            "the theorem come first, and then those on which most depends."
        )
        rows = [
            (Link(f"{k}. {f.title}", finding_anchor(f)), links(f.refuted, 3), str(f.affected))
            for k, f in enumerate(found, 1)
        ]
        rows += [(Link(section.title, section.anchor), "nothing", "") for section in infeasible]
        yield Table(("finding", "refuted", "refuted or resting on it"), rows)
    for number, finding in enumerate(found, 1):
        body = [*_with_cause(reading, finding)] if finding.repair else [*_apart(reading, finding)]
        yield Section(f"{number}. {finding.title}", body, finding_anchor(finding), "finding")
    yield from infeasible
    yield from _other_refutations(reading)
    yield from _unconfirmed(reading)


def _with_cause(reading: Reading, finding: Finding) -> Iterator[Node]:
    lead, *rest = finding.refuted
    if finding.about:
        yield Paragraph(finding.about)
    first = next(s for s in reading.printed if s in finding.refuted)
    if lead["id"] in first["dependents"]:
        yield Paragraph(("The cause first appears in ", _placed(first), "."))
    yield from _statement(reading, lead, finding.repair)
    yield from counterexample(reading, lead, "printed")
    if len(lead["repairs"]) > 1:
        causes = f"{lead['id']} has {len(lead['repairs'])} causes"
        yield Paragraph(f"{causes}, and this case may be due to another of them.", "note")
    if rest:
        rows = [
            (
                claim_link(s["id"]),
                s["place"],
                wording.status_badge(s, "repaired"),
                _replay(reading, s),
            )
            for s in rest
        ]
        table = Table(("also refuted", "place", "after repair", "to replay"), rows)
        yield Details(f"{counted(len(rest), 'more statement')} with this cause", [table])
    yield _consequences(finding)
    if finding.others:
        yield Paragraph(("The repair also changes ", links(finding.others, 12), "."), "note")


def _apart(reading: Reading, finding: Finding) -> Iterator[Node]:
    if len(finding.refuted) > 1:
        yield Paragraph(finding.about)
    for statement in finding.refuted:
        yield from _statement(reading, statement)
        yield from counterexample(reading, statement, "printed")
    yield _consequences(finding)


def _consequences(finding: Finding) -> Paragraph:
    count = len(finding.dependents)
    if not count:
        return Paragraph("No other printed statement rests on this.")
    theorems = [statement for statement in finding.dependents if statement["role"] == "theorem"]
    among = (", among them the theorem's ", links(theorems)) if theorems else ""
    named = among or (": ", links(finding.dependents, 8))
    rest = f"{counted(count, 'further statement')} {agreeing(count, 'rests', 'rest')} on this"
    return Paragraph((rest, named, ". That is a gap in the printed proof, and no refutation."))


def _placed(statement: Json) -> Text:
    return claim_link(statement["id"]), f" ({statement['place']})" * bool(statement["place"])


def _statement(reading: Reading, statement: Json, repair: str | None = None) -> Iterator[Node]:
    """What it says, down to the formula that the repair changes."""
    printed = statement["printed"]
    yield Paragraph((_placed(statement), f": {printed['about']}" if printed["about"] else ":"))
    rewritten = {change.printed for change in changes.changes(statement)}
    stated = dict.fromkeys(map(wording.formula, [*printed["formulas"], *printed["rates"]]))
    yield from (formula for formula in stated if formula not in rewritten)
    yield from changes.leading_to_changes(statement, repair)
    yield from repair_of(reading, statement, repair)


def repair_of(reading: Reading, statement: Json, repair: str | None = None) -> Iterator[Node]:
    if not statement["repaired"]:
        yield Paragraph("No repair is known.")
        return
    yield from changes.changes(statement, repair)
    added: list[Text] = [
        reading.record["premises"].get(id) or id for id in changes.added_premises(statement, repair)
    ]
    if added := [*added, *changes.added_conditions(statement)]:
        yield Paragraph((Strong("The repair assumes:"), " ", joined(added, "; "), "."))
    every = " with all its repairs" * (len(statement["repairs"]) > 1)
    yield Paragraph(
        (f"The repaired form{every}: ", wording.status_badge(statement, "repaired"), ".")
    )


def counterexample(
    reading: Reading, statement: Json, form: str, *, with_numbers: bool = True
) -> Iterator[Node]:
    if not (refutation := statement[form]["refutation"]):
        return
    point, example = refutation["point"], refutation["counterexample"] or {}
    told: list[Text] = [Strong("Counterexample.")]
    if point:
        left, right = wording.sides(point)
        told.append(("In ", Code(point["formula"]), ", the left side is ", Strong(left)))
        told.append(("and the right side is ", Strong(right), "."))
    if not point or statement[form]["probability"]:  # one draw would not show that it is false
        told.append(refutation["reason"])
    told.append(wording.reach(refutation))
    yield Paragraph(joined(filter(None, told), " "))
    given: list[Text] = [
        (f"{label}: ", Code(wording.assignments(values)))
        for label, values in (("Setting", example.get("setting")), ("Data", example.get("extras")))
        if values
    ]
    if replay := _replay(reading, statement, form):
        given.append(("To replay: ", replay))
    if given:
        yield Bullets(given)
    if point and with_numbers:
        numbers = Table(("quantity", "value", "meaning"), [*_numbers(statement[form], point)])
        yield Details("The numbers in this case", [Paragraph(refutation["reason"]), numbers])


def _numbers(form: Json, point: Json) -> Iterator[tuple[Text, ...]]:
    known = {e["name"]: e for key in ("symbols", "measurements", "definitions") for e in form[key]}
    for name, value in point["values"].items():
        entry = known.get(name, {})
        meaning = wording.formula(entry) if "latex" in entry else entry.get("about", "")
        yield Math(name, entry["name_latex"]) if entry else name, short_number(value, 6), meaning


def _replay(reading: Reading, statement: Json, form: str = "printed") -> Text:
    model = ("--model", reading.record["model"]) if reading.record.get("model") else ()
    if path := counterexamples.file_of(reading, statement, form):
        return Code(
            shlex.join(("theorycheck", "replay", path, *model))
        ), " (in the report's folder)"
    if form != "printed" or statement["id"] not in reading.record["recorded"]:
        return ""
    reference = reading.record["theory"]["reference"]
    line = counterexamples.command(reference, "replay", statement["id"], *model)
    return Code(line), "" if statement[form][
        "as_recorded"
    ] else " (another case, kept with the theory)"


def _infeasible(reading: Reading) -> Iterator[Section]:
    groups: dict[str, list[Json]] = {}
    for run in reading.runs:
        if run["feasibility"]["outcome"] == "infeasible":
            groups.setdefault(impossible(run["feasibility"]), []).append(run)
    for number, (title, runs) in enumerate(groups.items(), 1):
        feasibility = runs[0]["feasibility"]
        clauses = [
            c for c in runs[0]["assumptions"]["clauses"] if c["id"] in feasibility["conflict"]
        ]
        body: list[Node] = [
            Paragraph(
                (
                    ("This includes ", listed(run["setting"] for run in runs), ". "),
                    "The theorem says nothing there, which does not make it false. ",
                    ("The conflict is in ", listed(feasibility["conflict"]), "."),
                )
            )
        ]
        if clauses:
            rows = [(c["id"], Math(c["formula"], c["latex"])) for c in clauses]
            body.append(Table(("clause", "formula"), rows))
        for conflict in feasibility["conflicts"]:
            trust = (
                "The proof has a certificate, checked in exact arithmetic."
                if conflict["certificate"]
                else "The proof is trusted to z3, and has no certificate."
            )
            body.append(Paragraph(f"{conflict['summary']} {trust}".strip()))
        body.append(Paragraph(("To see the proof: ", Code(_solve(reading, feasibility["fixed"])))))
        yield Section(
            f"Outside the theorem: {title[0].lower()}{title[1:]}",
            body,
            f"finding-_outside{number}",
            "finding",
        )


def _solve(reading: Reading, fixed: Json) -> str:
    pairs = [word for k, v in fixed.items() for word in ("--set", f"{k}={wording.value(v)}")]
    return counterexamples.command(reading.record["theory"]["reference"], "solve", None, *pairs)


def _other_refutations(reading: Reading) -> Iterator[Section]:
    """Refuted forms that the paper does not assert: our bounds, our repairs, and its hypotheses."""
    rows = [
        (claim_link(s["id"]), wording.form_label(s["role"], name), _replay(reading, s, name))
        for s in reading.statements.values()
        for name, _ in forms(s)
        if is_refuted(s, name) and (name == "repaired" or not is_printed(s))
    ]
    if rows:
        about = "The paper does not assert these, so none of them counts as an error of the paper."
        body: list[Node] = [Paragraph(about), Table(("claim", "form", "to replay"), rows)]
        yield Section("Other forms that are refuted", body)


def _unconfirmed(reading: Reading) -> Iterator[Section]:
    confirmed = {finding.repair for finding in reading.findings}
    items = [
        (f"{repair['title'].rstrip('.')}: ", links(members), ".")
        for id, repair in reading.record["repairs"].items()
        if id not in confirmed and (members := [s for s in reading.printed if id in s["repairs"]])
    ]
    if items:
        about = "The theory proposes these repairs, but nothing here refutes what they change."
        yield Section("Suspected, and not shown", [Paragraph(about), Bullets(items)])
