"""Each setting: what it is, how it stands against the assumptions, and what its run did."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from theorycheck.core.document import (
    Anchor,
    Badge,
    Bullets,
    Code,
    Figure,
    Gallery,
    Lines,
    Link,
    Math,
    PageBlock,
    Paragraph,
    Section,
    Strong,
    Text,
    anchor,
    counted,
    labelled,
    listed,
    section,
    sentences,
    tabulated,
)
from theorycheck.formula.tree import Comparison
from theorycheck.report import counterexamples, grounds, typesetting, wording
from theorycheck.report.drawing.canvas import in_symbols
from theorycheck.report.drawing.region import region_plot
from theorycheck.report.lookup import Lookup
from theorycheck.report.schema import (
    ClauseEntry,
    Feasibility,
    Interval,
    RunEntry,
    Statement,
    Values,
)
from theorycheck.report.sections.constants import final_figures
from theorycheck.report.typesetting import assignment, assignments, glossed, number, prose, symbol
from theorycheck.report.wording import agreeing

_TONES = {"holds": "proved", "fails": "refuted", "undecided": "undecided"}


def summary(lookup: Lookup, run: RunEntry) -> Text:
    """The setting in a few sentences, for the answer."""
    name = Link(lookup.label(run), anchor("setting", lookup.label(run)))
    about = run["about"].rstrip(".")
    subject = ("Setting “", name, f"”: {about}. It") if about else ("The setting “", name, "”")
    infeasible = run["feasibility"]["outcome"] == "infeasible"
    return sentences(
        _meets(lookup, run, subject),
        (_impossible(lookup, run["feasibility"]), ".") if infeasible else "",
        _inferred(lookup, run),
        _occurred(lookup, run),
    )


def _meets(lookup: Lookup, run: RunEntry, subject: Text) -> Text:
    outcome, clauses = run["assumptions"]["outcome"], run["assumptions"]["clauses"]
    if outcome == "holds":
        return subject, " meets the assumptions." if clauses else " has no assumptions to meet."
    blamed = [clause for clause in clauses if clause["outcome"] == outcome]
    if outcome == "undecided":
        which = listed((clause["id"] for clause in blamed), 8)
        left = (": ", which, " could not be decided") if blamed else ""
        return subject, " may or may not meet the assumptions", left, "."
    why: Text = "no one value of the constants meets every clause"
    if blamed:
        worst = min(blamed, key=lambda clause: Decimal(clause["slack"] or 1))
        formula, miss = typesetting.parsed(worst["formula"]), shortfall(worst)
        why = f"{worst['id']} fails"
        if miss and isinstance(formula, Comparison):
            why = typesetting.math(lookup, formula.parts[0]), f" is {miss} for {worst['id']}"
        if more := len(blamed) - 1:
            why = why, f", and {counted(more, 'more clause')} {agreeing(more, 'fails', 'fail')}"
    return subject, " lies outside the assumptions, so the results do not cover it: ", why, "."


def shortfall(clause: ClauseEntry) -> str:
    """By what factor a clause's left side misses its right, if it does."""
    slack = Decimal(clause["slack"] or 1)
    if not 0 < slack < 1:
        return ""
    return f"{number(1 / slack, 3)} times too {'small' if '>' in clause['relation'] else 'large'}"


def _impossible(lookup: Lookup, feasibility: Feasibility) -> Text:
    fixed = listed(assignment(lookup, *pair) for pair in feasibility["fixed"].items())
    return "No setting", (" with ", fixed) if fixed else "", " can meet the assumptions"


def _inferred(lookup: Lookup, run: RunEntry) -> Text:
    if not (inferred := run["inferred"]):
        return ""
    known = run["values"]
    given = (assignment(lookup, k, known[k]) if k in known else symbol(lookup, k) for k in inferred)
    return "We inferred ", listed(given), ", which the paper does not give."


def occurrence(lookup: Lookup, run: RunEntry, id: str) -> str:
    """Whether a statement came about at the setting, whatever its hypotheses."""
    verdict = next(iter(lookup.at(run, id).values()), None)
    words = {"holds": "held", "fails": "failed", "measured": "could only be measured"}
    return words.get(verdict["outcome"] if verdict else "", "could not be decided")


def _occurred(lookup: Lookup, run: RunEntry) -> Text:
    where = "In its run, " if run["engine"] else "There, "
    if not (results := lookup.with_role("theorem")):
        seen = Counter(occurrence(lookup, run, statement["id"]) for statement in lookup.printed)
        told = [f"{counted(seen[w], 'statement')} {w}" for w in ("held", "failed") if seen[w]]
        return (where, listed(told), ".") if told else ""
    groups: dict[str, list[Statement]] = {}
    for statement in results:
        groups.setdefault(occurrence(lookup, run, statement["id"]), []).append(statement)
    if len(groups) == 1:
        subject = agreeing(len(results), "the main result", "every main result")
        return f"{where}{subject} {next(iter(groups))}."
    return where, listed((wording.links(g, 3), f" {word}") for word, g in groups.items()), "."


def settings(lookup: Lookup) -> Iterator[PageBlock]:
    if not lookup.settings:
        yield from _assumptions(lookup)
    for run in lookup.settings:
        label = lookup.label(run)
        body = [
            Paragraph(sentences(_meets(lookup, run, "This setting"), _inferred(lookup, run))),
            *_values(lookup, run),
            *_clauses(lookup, run),
            *_around(lookup, run),
            *_region(lookup, run),
            *section("What happened there", _outcome(lookup, run)),
        ]
        title = f"{label}: {run['about']}" if run["about"] else f"“{label}”"
        yield Section(title, body, anchor("setting", label))
    yield from final_figures(lookup)
    yield from conflicts(lookup)


def _assumptions(lookup: Lookup) -> Iterator[PageBlock]:
    about = lookup.record["clauses"]
    rows = [
        ((Anchor(anchor("clause", id)), id), Math(c["formula"], c["latex"]), about.get(id, ""))
        for id, c in lookup.clauses.items()
    ]
    yield from tabulated(("clause", "formula", "what it says"), rows)


def _values(lookup: Lookup, run: RunEntry) -> Iterator[Bullets]:
    if run["values"]:
        yield Bullets([glossed(lookup, *pair) for pair in run["values"].items()], "values")


def _clauses(lookup: Lookup, run: RunEntry) -> Iterator[PageBlock]:
    check = run["assumptions"]
    rows = [
        (
            (Anchor(anchor("clause", c["id"])) if run is lookup.runs[0] else "", c["id"]),
            Lines((Math(c["formula"], c["latex"]), lookup.record["clauses"].get(c["id"], ""))),
            *("" if c[side] is None else number(c[side]) for side in ("have", "need")),
            _verdict(c),
        )
        for c in check["clauses"]
    ]
    yield from tabulated(("clause", "formula", "left side", "right side", "verdict"), rows)
    notes = [*check["notes"], *(f"{c['id']}: {c['note']}" for c in check["clauses"] if c["note"])]
    if left_open := [name for name in check.get("constants") or () if name not in run["values"]]:
        notes.append(
            f"The sides are shown at {' = '.join(left_open)} = 1, and a clause holds if some "
            "value meets it."
        )
    if notes:
        yield Paragraph(sentences(*(prose(lookup, note) for note in notes)), "note")


def _verdict(clause: ClauseEntry) -> Text:
    badge = Badge(clause["outcome"], _TONES[clause["outcome"]])
    if clause["outcome"] == "fails":
        return sentences(badge, shortfall(clause))
    room = Decimal(clause["slack"] or 1) if clause["outcome"] == "holds" else 1
    return badge, f" by a factor of {number(room, 3)}" * (room > 1)


def _around(lookup: Lookup, run: RunEntry) -> Iterator[PageBlock]:
    """Where a setting misses the assumptions: whether any meets them, and the least change."""
    feasibility, nearest, given = run["feasibility"], run["nearest"], run["values"]
    if run["assumptions"]["outcome"] == "holds":
        return
    if feasibility["outcome"] == "feasible" and feasibility["values"] and not nearest:
        example = assignments(lookup, feasibility["values"])
        yield Paragraph(("The assumptions can hold, as at ", example, "."))
    elif feasibility["outcome"] == "undecided":
        told = "It is undecided whether the assumptions can hold."
        yield Paragraph(sentences(told, prose(lookup, feasibility["reason"])))
    if nearest:
        fewest = "no fewer will do" if nearest["fewest"] else "fewer may do"
        size = f" takes {counted(len(nearest['changed']), 'change')}, and {fewest}: "
        moved = {
            k: v for k, v in nearest["values"].items() if k in nearest["changed"] or k not in given
        }
        yield Paragraph(
            (Strong("The nearest valid setting"), size, assignments(lookup, moved), ".")
        )
    elif run["assumptions"]["outcome"] == "fails":
        yield Paragraph("No valid setting was found that changes only the stated values.")


def _region(lookup: Lookup, run: RunEntry) -> Iterator[Gallery]:
    if region := run["region"]:
        name = anchor("region", lookup.label(run))
        axes = f"({region['x']}, {region['y']})"
        caption = (
            f"The {axes} plane around {run['setting']}, with its other values fixed. Ticks mark "
            f"the excluded side of each boundary. {region['note']}"
        ).replace(axes, in_symbols(axes))
        plot = region_plot(region, run["setting"], run["assumptions"]["clauses"], name, caption)
        yield Gallery([Figure(name, caption, plot)])


def _outcome(lookup: Lookup, run: RunEntry) -> Iterator[PageBlock]:
    def evidence(id: str) -> Text:
        found = lookup.at(run, id).values()
        unmet = dict.fromkeys(grounds.open_hypotheses(lookup, verdict, run) for verdict in found)
        return Lines((*(prose(lookup, verdict["reason"]) for verdict in found), *unmet))

    def interval(entry: Interval | None) -> str:
        if not entry or not entry["trials"]:
            return "exact" if entry else ""
        return f"{entry['low']:.4f} to {entry['high']:.4f}, from {entry['trials']} samples"

    results = lookup.with_role("theorem")
    rows = [(wording.link(s), occurrence(lookup, run, s["id"]), evidence(s["id"])) for s in results]
    yield from tabulated(("main result", "outcome", "evidence"), rows)
    shares = [(k, number(v), interval(run["intervals"].get(k))) for k, v in run["accuracy"].items()]
    yield from tabulated(("accuracy", "value", "95% interval"), shares)
    notes = list(run["notes"])
    if run["engine"] and any(statement["printed"]["probability"] for statement in results):
        notes.append("A run is one draw, and does not establish a statement of probability.")
    if notes:
        yield Paragraph(" ".join(notes), "note")


def conflicts(lookup: Lookup) -> Iterator[Section]:
    """A card for each set of values at which no setting can meet the assumptions."""
    groups: dict[Text, list[RunEntry]] = {}
    for run in lookup.runs:
        if run["feasibility"]["outcome"] == "infeasible":
            groups.setdefault(_impossible(lookup, run["feasibility"]), []).append(run)
    for place, (title, runs) in enumerate(groups.items(), 1):
        feasibility = runs[0]["feasibility"]
        clauses = (c for id, c in lookup.clauses.items() if id in feasibility["conflict"])
        told: list[Text] = [
            ("This includes ", listed(map(lookup.label, runs)), ".") if lookup.settings else "",
            "The paper's results say nothing there, which does not make them false.",
            ("The conflict is in ", listed(feasibility["conflict"]), "."),
        ]
        for conflict in feasibility["conflicts"]:
            told.append(prose(lookup, conflict["summary"]))
            told.append(
                "The proof has a certificate, checked in exact arithmetic."
                if conflict["certificate"]
                else "The proof is trusted to z3, and has no certificate."
            )
        shown: dict[str, Text] = {c["id"]: Math(c["formula"], c["latex"]) for c in clauses}
        shown["To see the proof"] = Code(_solve(lookup, feasibility["fixed"]))
        body: list[PageBlock] = [Paragraph(sentences(*told)), *labelled(shown)]
        yield Section(title, body, f"finding-_outside{place}", "card")


def _solve(lookup: Lookup, fixed: Values) -> str:
    pairs = [word for k, v in fixed.items() for word in ("--set", f"{k}={wording.value(v)}")]
    return counterexamples.command(lookup.record["theory"]["reference"], "solve", None, *pairs)
