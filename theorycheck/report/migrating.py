"""A record of any release, with every key that the views read.

Keys are only ever added, so each missing one is filled on its own and nothing given is replaced.
No verdict changes here. A record with no `findings` has its refuted statements grouped by the
repairs that they list, and those findings have the empty grade: grading needs rules that its
verdicts were not held to.
"""

from collections import Counter
from collections.abc import Iterator

from theorycheck.report.schema import (
    Cause,
    FindingEntry,
    FormEntry,
    Meaning,
    Record,
    Statement,
    VerdictEntry,
)


def upgraded(record: Record) -> Record:
    """The record may lack the keys that are `Added`. It is left as it is."""
    statements = record["statements"]
    findings = _grouped(record) if record.get("findings") is None else []
    places = Counter(statement["place"] for statement in statements)

    def statement(old: Statement) -> Statement:
        shared = old["place"] and places[old["place"]] > 1
        return {
            "causes": [finding["id"] for finding in findings if old["id"] in finding["claims"]],
            **old,
            "title": old.get("title") or (f"{old['place']} [{old['id']}]" if shared else ""),
            "printed": _form(old["printed"]),
            "repaired": old["repaired"] and _form(old["repaired"]),
        }

    return {
        "findings": findings,
        "names": dict(_names(statements)),
        "clauses": {},
        "trusted": {},
        "facts": [],
        "construction": [],
        "lemmas": [],
        "certificates": {},
        "in_force": [],
        "objections": [],
        **record,
        "statements": list(map(statement, statements)),
        "runs": [
            {"about": "", **run, "claims": [*map(_verdict, run["claims"])]}
            for run in record["runs"]
        ],
    }


def _verdict(old: VerdictEntry) -> VerdictEntry:
    return {"trusts": [], "untested": "", "outside": [], **old}


def _form(old: FormEntry) -> FormEntry:
    refutation, objection = (v and _verdict(v) for v in (old["refutation"], old.get("objection")))
    return {
        "standing": old["status"],
        "why": "",
        "trusts": [],
        "given_refuted": [],
        **old,
        "refutation": refutation,
        "objection": objection,
    }


def _names(statements: list[Statement]) -> Iterator[tuple[str, Meaning]]:
    for form in filter(None, (form for s in statements for form in (s["printed"], s["repaired"]))):
        for entry in form["definitions"]:
            yield entry["name"], {"latex": entry["name_latex"], "about": ""}
        for named in (*form["symbols"], *form["measurements"]):
            yield named["name"], {"latex": named["name_latex"], "about": named["about"]}


def _grouped(record: Record) -> list[FindingEntry]:
    """Causes that refute a main result come first, and then those on which most rests."""
    printed = [s for s in record["statements"] if s["role"] in ("claim", "theorem")]
    results = [statement["id"] for statement in printed if statement["role"] == "theorem"]
    causes: dict[str, tuple[Cause, list[Statement]]] = {}
    for statement in (s for s in printed if s["printed"]["status"] == "refuted"):
        name = statement.get("title") or statement["id"]
        own = {statement["id"]: Cause(title=f"{name} is false as printed", about="")}
        listed = {id: record["repairs"][id] for id in statement["repairs"]}
        for id, cause in (listed or own).items():
            causes.setdefault(id, (cause, []))[1].append(statement)

    def touched(broken: list[Statement]) -> set[str]:
        return {id for statement in broken for id in (statement["id"], *statement["dependents"])}

    def weight(id: str) -> tuple[bool, int]:
        broken = causes[id][1]
        return any(statement["id"] in results for statement in broken), len(touched(broken))

    return [
        {
            "id": id,
            "title": causes[id][0]["title"],
            "about": causes[id][0]["about"],
            "grade": "",
            "claims": [statement["id"] for statement in causes[id][1]],
            "needed_by": [result for result in results if result in touched(causes[id][1])],
            "why": "",
            "caveats": [],
        }
        for id in sorted(causes, key=weight, reverse=True)
    ]
