"""Statements gathered into the paper's numbered results, which are the boxes of the graph."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from theorycheck.report.lookup import name_of, whole_of
from theorycheck.report.schema import Statement

_FEW = 16
"""Up to this many statements, each has a box of its own."""
_STEP = re.compile(r", step \d+$")
_PLACE = re.compile(
    r"(?P<proof>.*\b[Pp]roof of )?"
    r"(?P<result>(Theorem|Lemma|Proposition|Corollary|Claim|Fact) ([A-Z]\.?)?\d+(\.\d+)*)"
)


@dataclass(frozen=True, eq=False)
class Result:
    name: str
    statements: Sequence[Statement]


def in_proof(statement: Statement) -> bool:
    """Whether it is a step of a proof, and not what a result states."""
    found = _PLACE.match(statement["place"])
    return bool((found and found["proof"]) or _STEP.search(name_of(statement)))


def results(statements: Sequence[Statement]) -> dict[Result, list[Result]]:
    """Each result with those that it uses. What would only stand apart is left out.

    That is a result which nothing joins to another, unless it is a main one or has a number, and a
    claim of ours that none of the paper's rests on.
    """
    papers = {statement["id"] for statement in statements if statement["role"] != "ours"}
    kept = [s for s in statements if papers & {s["id"], *s["dependents"]}] if papers else statements
    groups: dict[tuple[str, str], list[Statement]] = {}
    stepped = {whole_of(s) for s in kept if _STEP.search(name_of(s))}
    for statement in kept:
        whole = whole_of(statement) * (whole_of(statement) in stepped)
        name = (_gathered_under(statement) or whole) if len(kept) > _FEW else ""
        groups.setdefault((name, "" if name else statement["id"]), []).append(statement)
    uses = _acyclic([_result(name, members) for (name, _), members in groups.items()])
    needed = {result for used in uses.values() for result in used}
    return {
        result: used
        for result, used in uses.items()
        if used
        or result in needed
        or any(s["uses"] or s["role"] == "theorem" or _gathered_under(s) for s in result.statements)
    }


def _gathered_under(statement: Statement) -> str:
    if not (found := _PLACE.match(statement["place"])):
        return ""
    names = {"claim": found["result"], "condition": f"Conditions of {found['result']}"}
    return names.get(statement["role"], "")


def _result(name: str, statements: Sequence[Statement]) -> Result:
    if len(statements) == 1:
        return Result(name_of(statements[0]), statements)
    steps = all(in_proof(s) and s["role"] == "claim" for s in statements)
    return Result("Proof of " * steps + name, statements)


def _acyclic(found: list[Result]) -> dict[Result, list[Result]]:
    """Two results may each use a part of the other. The smaller is then taken apart."""
    while True:
        home = {s["id"]: result for result in found for s in result.statements}
        uses = {
            result: [
                other
                for other in dict.fromkeys(
                    home.get(id) for s in result.statements for id in s["uses"]
                )
                if other and other is not result
            ]
            for result in found
        }
        try:
            TopologicalSorter(uses).prepare()
        except CycleError as error:
            shared = (result for result in error.args[1] if len(result.statements) > 1)
            split = min(shared, key=lambda result: len(result.statements))
            found = [r for r in found if r is not split] + [
                _result("", [s]) for s in split.statements
            ]
        else:
            return uses
