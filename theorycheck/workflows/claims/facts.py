"""What a theory lets its proofs take for granted, stated as claims so that it is tested too."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from theorycheck.core.cache import remembered
from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Outcome
from theorycheck.formula.tree import Comparison, Name, number, walk_scopes
from theorycheck.solver.lemmas.definedness import needs
from theorycheck.solver.lemmas.derivation import conflict
from theorycheck.theory.claims import Claim, Claims, Part, trust
from theorycheck.theory.claims.claim import FACT, PARAMETERS


@lru_cache(maxsize=16)
def facts_of(claims: Claims) -> tuple[Claim, ...]:
    """A claim for each group of `[facts]`, and for each measurement that is declared positive."""
    groups = (_group(claims, group) for group, parts in claims.facts.items() if parts)
    signs = (_sign(claims, name) for name, known in claims.measurements.items() if known.positive)
    return (*groups, *(sign for sign in signs if sign.parts))


def _group(claims: Claims, group: str) -> Claim:
    """It has to hold wherever a proof that cites it applies, so it has their shared premises."""
    citing = [claim for claim in claims if group in (claim.proof or ())]
    shared = [clause.id for clause in claims.theory.assumptions]
    if citing:
        shared = [id for id in citing[0].premises if all(id in c.premises for c in citing)]
    stated = claims.facts[group]
    fact = replace(
        claims.as_printed,
        id=trust.fact(group),
        role=FACT,
        parts=tuple(dict.fromkeys((*stated, *_presupposed(claims, stated)))),
        assumes=tuple(id for id in shared if _is_decidable(claims, id)),
        path_independent=bool(citing) and all(claim.path_independent for claim in citing),
    )
    return replace(fact, tested_on=("run" if fact.needs_run(claims.measurements) else PARAMETERS,))


def _presupposed(claims: Claims, parts: Iterable[Part]) -> Iterator[Part]:
    """That their terms have values, without which they are not true."""
    for part in parts:
        for need in needs(
            claims.as_printed.expand(part.condition), part.scope, claims.theory.spans
        ):
            yield Part(need.scope, need.condition)


def _is_decidable(claims: Claims, id: str) -> bool:
    premise = claims.premises.get(id)
    return bool(
        premise.conditions or premise.option if premise else claims.theory.clauses_named(id)
    )


def _sign(claims: Claims, name: str) -> Claim:
    formulas = [
        (claim.expand(part.condition), part.scope)
        for claim in claims
        if "run" in claim.tested_on and name in claim.mentions
        for part in claim.parts
    ]
    scopes = dict.fromkeys(
        at for pair in formulas for node, at in walk_scopes(*pair) if node == Name(name)
    )
    condition = Comparison(">", (Name(name), number(0)))
    parts = tuple(Part(scope, condition) for scope in scopes or [""])
    return replace(
        claims.as_printed, id=trust.positive(name), role=FACT, parts=parts, tested_on=("run",)
    )


def conflicts(claims: Claims) -> dict[str, str]:
    """For each fact that nothing can meet, alone or with those cited beside it, a sentence."""
    together = [(group,) for group in claims.facts] + [claim.proof or () for claim in claims]
    found: dict[str, str] = {}
    for groups in dict.fromkeys(together):
        ids = list(map(trust.fact, groups))
        parts = tuple(part for group in groups for part in claims.facts[group])
        probe = replace(claims.as_printed, parts=parts, proof=groups)
        if not found.keys() & ids and (clash := _clash(claims, probe)):
            reason = f"The facts {', '.join(groups)} conflict: no values meet {clash}."
            found |= dict.fromkeys(ids, reason)
    return found


def _clash(claims: Claims, probe: Claim) -> str:
    return remembered(lambda: ("clash", probe.proof), lambda: conflict(claims, probe))


def broken(verdicts: Iterable[Verdict]) -> dict[str, str]:
    """For each fact that some verdict breaks, a sentence."""
    return {
        v.id: f"{v.id} is taken for granted, and is false. {v.reason}" for v in verdicts if v.breaks
    }


def without(verdicts: Iterable[Verdict], false: Container[str]) -> Iterator[Verdict]:
    """The verdicts, with each one withdrawn that trusts one of these facts."""
    for verdict in verdicts:
        if lost := [name for name in verdict.trusts if name in false]:
            reason = f"Not shown: the argument takes {', '.join(lost)} for granted, which is false."
            yield replace(
                verdict, outcome=Outcome.UNDECIDED, reason=reason, counterexample=None, doubted=True
            )
        else:
            yield verdict
