"""Deriving a bound from the claims before it, for all parameters.

A claim is asserted at every point of a scope, so one arbitrary point is enough: its measurements
become real unknowns, tied together by the earlier claims and by the theory's elementary facts. A
bound on a sum is proved term by term. Definitions are first left as single unknowns, which keeps
the polynomials small, and are written out only as far as the proof needs.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from theorycheck.claims import Claim, Claims, Part
from theorycheck.claims.claim import is_aggregate
from theorycheck.evidence.algebra import Implication, sign_conditions
from theorycheck.formula.monotone import Span, span
from theorycheck.formula.printing import short_number, to_text
from theorycheck.formula.tree import (
    Call,
    Comparison,
    Expr,
    F,
    Formula,
    IsInteger,
    Name,
    Product,
    Sum,
    children,
    difference,
    names,
    number,
    substitute,
    walk,
    with_child,
    with_children,
)
from theorycheck.solver import smt
from theorycheck.verdict import Outcome

_ZERO = number(0)
_TIME = "<time>"
_RESOURCES, _SECONDS = 300_000, 10


@dataclass(frozen=True)
class Derivation:
    outcome: Outcome
    """`fails` says that the claim does not follow, which is less than that it is false."""
    reason: str = ""


def derive(
    claims: Claims, claim: Claim, lemmas: Sequence[Claim], *, thorough: bool = True
) -> Derivation:
    """Whether the claim follows from its premises, the `lemmas`, and the facts that it lists.

    If `thorough`, z3 is asked where elimination finds no proof.
    """
    work = _Work(claims, claim, lemmas, thorough)
    for part in (*(Part("", step) for step in claim.steps), *claim.parts):
        if part.condition.hides_constant:
            return Derivation(Outcome.UNDECIDED, "it hides a constant")
        result = work.show(goal := work.tagged(part.condition, claim), part.scope)
        if result.outcome is not Outcome.HOLDS:
            return Derivation(result.outcome, f"{to_text(part.condition)} {result.reason}")
        if part.condition in claim.steps:
            work.known.append(Part("", goal))
    return Derivation(Outcome.HOLDS, "trusted to z3" if work.trusts_z3 else "in exact arithmetic")


def _has_aggregate(formula: Formula) -> bool:
    return any(map(is_aggregate, walk(formula)))


class _Work:
    def __init__(
        self, claims: Claims, claim: Claim, lemmas: Sequence[Claim], thorough: bool
    ) -> None:
        self.claims, self.thorough, self.trusts_z3 = claims, thorough, False
        self.bodies: dict[str, Expr] = {}
        self._tags: dict[tuple[str, Expr], str] = {}
        self._atoms: dict[Expr, str] = {}
        self.spans = dict(claims.theory.spans)
        self.spans |= {
            n: Span(0, positive=True) for n, m in claims.measurements.items() if m.positive
        }
        # Later measurements are bounded by earlier ones, and all of them by the parameters.
        moving = sorted(claims.measurements, key=lambda name: not claims.measurements[name].fixed)
        order = [*claims.scopes, *claims.theory.symbols, *moving]
        self.ranks: dict[str, float] = {name: rank for rank, name in enumerate(order)}
        base = claims.as_printed
        sources = [(source, part) for source in lemmas for part in source.parts]
        sources += [(base, part) for group in claim.proof or () for part in claims.facts[group]]
        goals = (*claim.steps, *(part.condition for part in claim.parts))
        if not any(_has_aggregate(claim.expand(goal)) for goal in goals):
            # A guard holds where the claim is asserted, and not at the other points of a sum.
            sources += [(claim, Part("", condition)) for condition in claim.when]
        sources += [
            (base, Part("", condition))
            for id in claim.premises
            for condition in claims.conditions_of(id)
            # Of what it inherits, only bounds on a single symbol: the rest came through lemmas.
            if id in claim.assumes or len(names(base.expand(condition))) == 1
        ]
        self.known = [
            Part(part.scope, self.tagged(part.condition, source))
            for source, part in sources
            if not part.condition.hides_constant
        ]

    def tagged(self, formula: F, source: Claim) -> F:
        """Rename definitions by their meaning, since two forms may give one name two meanings."""
        if isinstance(formula, Name) and formula.name in source.definitions:
            body = self.tagged(source.definitions[formula.name], source)
            if _has_aggregate(body):
                return body  # type: ignore[return-value]
            tag = self._tags.setdefault((formula.name, body), f"{formula.name}#{len(self._tags)}")
            self.bodies[tag] = body
            self.spans[tag] = span(body, self.spans)
            self.ranks[tag] = max(map(self.ranks.__getitem__, names(body)), default=0) + 0.01
            return Name(tag)  # type: ignore[return-value]
        return with_children(formula, [self.tagged(part, source) for part in children(formula)])

    def hypotheses(self, scope: str) -> Iterator[Comparison]:
        averages = self.claims.scopes[scope].averages if scope else {}
        for part in self.known:
            if part.scope in ("", scope):
                yield part.condition
            renaming = averages.get(part.scope)
            if renaming and self._bounds_only(part.condition, renaming):
                yield substitute(part.condition, {old: Name(new) for old, new in renaming.items()})

    def _bounds_only(self, condition: Comparison, averaged: Iterable[str]) -> bool:
        """Whether it compares an averaged name with something that is the same at every point."""
        return any(
            isinstance(side, Name) and side.name in averaged and self._is_fixed(other)
            for side, other in (condition.parts, condition.parts[::-1])
        )

    def show(self, goal: Comparison, scope: str) -> Derivation:
        hypotheses = list(self.hypotheses(scope))
        sums = {
            h.parts[0].name: h.parts[1]
            for h in hypotheses
            if h.operator == "==" and isinstance(h.parts[0], Name) and _has_aggregate(h.parts[1])
        }
        if not _has_aggregate(goal) or goal.strict or goal.operator == "==":
            return self._ask(hypotheses, goal)
        if self._eliminates(hypotheses, goal):
            return Derivation(Outcome.HOLDS)
        terms = defaultdict(list)
        for where, term in self._terms(substitute(difference(goal.larger, goal.smaller), sums)):
            terms[where].append(term)
        for where, found in terms.items():
            positive = Comparison(">=", (Sum(tuple(1 for _ in found), tuple(found)), _ZERO))
            if not where and _has_aggregate(positive):
                return Derivation(Outcome.UNDECIDED, "cannot be split into terms")
            result = self.show(positive, scope if where in ("", _TIME) else where)
            if result.outcome is not Outcome.HOLDS:
                return Derivation(result.outcome, f"taken term by term {result.reason}")
        return Derivation(Outcome.HOLDS)

    def _views(
        self, hypotheses: list[Comparison], goal: Comparison
    ) -> Iterator[tuple[Comparison, list[Comparison]]]:
        """The implication, with more and more of its definitions written out."""
        everything = frozenset(tag.partition("#")[0] for tag in self.bodies)
        for opaque in (everything, *(self.claims.opaque or [frozenset()])):
            target, *premises = (self._open(formula, opaque) for formula in (goal, *hypotheses))
            used = {name for condition in (target, *premises) for name in names(condition)}
            yield target, [*premises, *self._signs(used)]

    def _eliminates(self, hypotheses: list[Comparison], goal: Comparison) -> bool:
        views = self._views(hypotheses, goal)
        return any(Implication(*view, self.ranks, self.spans).is_shown() for view in views)

    def _ask(self, hypotheses: list[Comparison], goal: Comparison) -> Derivation:
        if self._eliminates(hypotheses, goal):
            return Derivation(Outcome.HOLDS)
        if not self.thorough:
            return Derivation(Outcome.UNDECIDED, "was not derived")
        *_, (target, premises) = self._views(hypotheses, goal)
        whole = [n for n, symbol in self.claims.theory.symbols.items() if symbol.type == "integer"]
        if point := Implication(target, premises, self.ranks, self.spans).witness(whole):
            values = (f"{name} = {short_number(float(point[name]))}" for name in reversed(point))
            shown = re.sub(r"#\d+", "", ", ".join(value for value in values if "@" not in value))
            return Derivation(Outcome.FAILS, f"does not follow: what precedes it allows {shown}")
        decision = smt.implies(premises, target, resources=_RESOURCES, seconds=_SECONDS)
        if decision.outcome is not Outcome.HOLDS:
            return Derivation(Outcome.UNDECIDED, "was derived neither by elimination nor by z3")
        self.trusts_z3 = True
        return Derivation(Outcome.HOLDS)

    def _open(self, formula: F, opaque: frozenset[str]) -> F:
        """Write out the definitions that are not opaque. An aggregate is one unknown."""
        if isinstance(formula, Name) and formula.name in self.bodies:
            if formula.name.partition("#")[0] not in opaque:
                return self._open(self.bodies[formula.name], opaque)  # type: ignore[return-value]
        elif isinstance(formula, Call) and is_aggregate(formula):
            atom = self._atoms.setdefault(formula, f"@{len(self._atoms)}")
            self.ranks[atom] = -1
            return Name(atom)  # type: ignore[return-value]
        return with_children(formula, [self._open(part, opaque) for part in children(formula)])

    def _signs(self, used: set[str]) -> Iterator[Comparison]:
        """The domains of the unknowns in use, and the constraints that link two of them."""
        theory, linked = self.claims.theory, set(used)
        for clause in (*theory.domain, *theory.constraints):
            own = set(names(condition := theory.expand(clause.condition)))
            if not isinstance(condition, IsInteger) and len(own & used) >= min(2, len(own)):
                linked |= own
                yield condition
        for name in sorted(linked):
            yield from sign_conditions(name, self.spans.get(name, Span()))

    def _is_fixed(self, expr: Expr) -> bool:
        """Whether the value is the same at every point of a run."""
        used = map(self.claims.measurements.get, names(self._open(expr, frozenset())))
        return not _has_aggregate(expr) and all(m is None or m.fixed for m in used)

    def _terms(self, expr: Expr) -> Iterator[tuple[str, Expr]]:
        """The expression as (scope, term) pairs: each term is summed over its scope, or time."""
        match expr:
            case Call("sum", (Name(scope), term)):
                yield scope, term
            case Call("running_sum", (term,)):
                yield _TIME, term
            case Sum(signs, parts):
                for sign, part in zip(signs, parts, strict=True):
                    yield from ((where, Sum((sign,), (term,))) for where, term in self._terms(part))
            case Product(signs, parts):
                varying = [index for index, part in enumerate(parts) if not self._is_fixed(part)]
                if len(varying) == 1 and signs[varying[0]] > 0:
                    for where, term in self._terms(parts[varying[0]]):
                        yield where, with_child(expr, varying[0], term)
                else:
                    yield "", expr
            case _:
                yield "", expr
