"""A claim that needs no model, as lemmas for the search: one for each of its goals."""

from collections.abc import Iterable, Iterator

from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import Condition, names
from theorycheck.theory import Clause, Setting
from theorycheck.theory.claims.claim import (
    PARAMETERS,
    Claim,
    Claims,
    as_changed,
    hides_constant,
)
from theorycheck.theory.lemma import Lemma


def is_lemma(claims: Claims, claim: Claim) -> bool:
    """Whether values of the symbols alone could refute it."""
    if claim.whole:
        return not claim.undecidable
    allows_more = claim.probability or claim.undecidable or any(map(hides_constant, claim.when))
    alone = claim.tested_on == (PARAMETERS,) and not claim.needs_run(claims.measurements)
    return alone and bool(claim.parts) and not (allows_more or claim.informative)


def formal(claims: Claims, ids: Iterable[str]) -> tuple[str, ...]:
    """Those of these hypotheses that are formulas in the symbols, which a lemma can be given."""

    def is_formula(condition: Condition) -> bool:
        written = claims.as_printed.expand(condition)
        measured = written.aggregates or claims.measurements.keys() & set(names(written))
        return not (measured or hides_constant(condition))

    stated = {id: claims.stated_by(id) for id in ids}
    return tuple(id for id, said in stated.items() if said and all(map(is_formula, said)))


def fixed_for(claims: Claims, claim: Claim) -> Setting:
    """The options that its hypotheses ask for."""
    named = filter(None, map(claims.premises.get, (*claim.in_force, *claim.premises)))
    return Setting("", claims.theory).with_values(dict(p.option for p in named if p.option))


def lemmas_of(
    claims: Claims, claim: Claim, setting: Setting | None = None, *, in_force: bool = True
) -> tuple[Lemma, ...]:
    setting, given = setting or fixed_for(claims, claim), given_to(claims, claim, in_force=in_force)
    signature = as_changed(claims.signature, claim)
    return tuple(Lemma.of(setting, goal, given, signature) for goal in claim.goals)


def given_to(claims: Claims, claim: Claim, *, in_force: bool) -> list[Clause]:
    """Its guards and its `formal` hypotheses: those in force too, unless they are barred."""
    ids = formal(claims, (*claim.premises, *claim.in_force * in_force))
    return [*_as_printed(claims, claim, ids), *(Clause(to_text(g), g) for g in claim.guards)]


def keeps_the_printed(claims: Claims, claim: Claim, hypothesis: Condition) -> bool:
    """Whether a repair would change it, were it not scalar: that keeps the printed definitions."""
    printed = claims.signature
    reached = printed.reached(names(hypothesis)) if printed.is_scalar(hypothesis) else ()
    return any(claim.definitions.get(name) != printed.definitions.get(name) for name in reached)


def is_changed_within(claims: Claims, claim: Claim) -> bool:
    """Whether its repairs reach into a family, a function, a type or a hypothesis about those."""
    printed, theory = claims.signature, claims.theory
    changed = {name for name, x in printed.definitions.items() if claim.definitions.get(name) != x}
    if claim.rules or not changed:
        return bool(claim.rules)
    stated = [clause.condition for clause in (*theory.domain, *theory.constraints)]
    stated += (condition for id in claim.premises for condition in claims.stated_by(id))
    within = [name for c in stated if not printed.is_scalar(c) for name in names(c)]
    within += (*printed.symbols, *printed.families, *printed.functions)
    return not changed.isdisjoint(printed.reached(within))


def _as_printed(claims: Claims, claim: Claim, ids: Iterable[str]) -> Iterator[Clause]:
    named = [Clause(id, condition) for id in ids for condition in claims.stated_by(id)]
    for clause in (*named, *claims.theory.domain, *claims.theory.constraints):
        if keeps_the_printed(claims, claim, clause.condition):
            yield Clause(clause.id, claims.as_printed.expand(clause.condition))
        elif clause in named:
            yield clause
