"""The words for verdicts. Every view takes them from here, so that none says more than another."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from theorycheck.display import Math
from theorycheck.formula.printing import short_number
from theorycheck.report.document import Badge, Text, claim_link, listed
from theorycheck.report.reading import Json, is_refuted


@dataclass(frozen=True)
class Standing:
    """How a claim stands once both of its forms are considered."""

    tone: str
    mark: str
    words: str


PROVED = Standing("proved", "✓", "proved as printed")
MENDED = Standing("mended", "→✓", "proved after repair")
NUMERICAL = Standing("numerical", "≈", "numerical support only")
MENDED_NUMERICAL = Standing("mended-numerical", "→≈", "numerical support after repair")
MEASURED = Standing("measured", "K", "constant measured")
REFUTED = Standing("refuted", "✗", "refuted, with no repair confirmed")
UNDECIDED = Standing("undecided", "?", "undecided")
STANDINGS = (PROVED, MENDED, NUMERICAL, MENDED_NUMERICAL, MEASURED, REFUTED, UNDECIDED)

STATUSES = {
    "proved": PROVED,
    "supported": NUMERICAL,
    "measured": MEASURED,
    "refuted": REFUTED,
    "undecided": UNDECIDED,
}
ROLES = {
    "claim": "",
    "theorem": "It is a conclusion of the theorem.",
    "condition": "It is a hypothesis of the theorem, which the paper does not assert.",
    "ours": "We derived it from the paper's formulas, and it is no statement of the paper.",
}


def standing(statement: Json) -> Standing:
    printed = STATUSES[statement["printed"]["status"]]
    repaired = statement["repaired"] and STATUSES[statement["repaired"]["status"]]
    if printed is not PROVED and repaired is PROVED:
        return MENDED
    if printed in (REFUTED, UNDECIDED) and repaired in (NUMERICAL, MEASURED):
        return MENDED_NUMERICAL
    return printed


def form_label(role: str, form: str) -> str:
    if role == "ours":
        return f"ours, from the {form} formulas"
    return "as printed" if form == "printed" else "repaired"


def status_badge(statement: Json, form: str) -> Text:
    if not statement[form]:
        return "none known" if is_refuted(statement) else ""
    status = statement[form]["status"]
    words = "numerical support" if status == "supported" else status
    return Badge(words + " (ours)" * (statement["role"] == "ours"), STATUSES[status].tone)


def refutes(verdict: Json) -> bool:
    return bool(verdict["outcome"] == "fails" and verdict["premises"] == "met")


def verdict_badge(verdict: Json) -> Badge:
    """The outcome, worded so that it respects the basis and the premises."""
    outcome, premises = verdict["outcome"], verdict["premises"]
    if refutes(verdict):
        return Badge("refuted", "refuted")
    if outcome == "undecided":
        return Badge(outcome, "undecided")
    if outcome == "holds" and verdict["basis"] == "proof":
        return Badge("proved", "proved")
    if premises == "unmet":
        return Badge(f"{outcome}, outside its premises", "outside")
    tone = {"holds": "numerical", "fails": "undecided"}.get(outcome, "measured")
    return Badge(outcome + ", premises undecided" * (premises == "undecided"), tone)


def open_premises(verdict: Json) -> str:
    groups = {"Unmet": verdict["unmet"], "Not decided": verdict["unsettled"]}
    return "".join(f" {word}: {', '.join(ids)}." for word, ids in groups.items() if ids)


def reach(refutation: Json) -> str:
    """How much a counterexample shows."""
    scope = {
        True: "It meets all the theory's assumptions.",
        False: "It meets the claim's own hypotheses, but is not shown to meet all the theory's "
        "assumptions.",
        None: "",
    }[refutation["inside_assumptions"]]
    if "logits" in (refutation["counterexample"] or {}).get("extras", {}):
        scope += " It is at a generated attention vector, which training need not reach."
    return scope.strip()


def value(given: Any) -> str:
    """A setting's value, exactly as the record has it."""
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def assignments(values: Json) -> str:
    return ", ".join(f"{name} = {value(given)}" for name, given in values.items())


def sides(point: Json) -> tuple[str, str]:
    """Both sides of a comparison, with enough digits to tell them apart."""
    pairs = (
        (short_number(point["left"], k), short_number(point["right"], k)) for k in range(4, 18)
    )
    return next((pair for pair in pairs if pair[0] != pair[1]), (short_number(point["left"]),) * 2)


def formula(entry: Json) -> Math:
    return Math(entry["text"], entry["latex"])


def definition(entry: Json) -> Math:
    return Math(f"{entry['name']} = {entry['text']}", f"{entry['name_latex']} = {entry['latex']}")


def links(statements: Iterable[Json], most: int | None = None) -> Text:
    return listed((claim_link(statement["id"]) for statement in statements), most)


def agreeing(count: int, one: str, many: str) -> str:
    return one if count == 1 else many
