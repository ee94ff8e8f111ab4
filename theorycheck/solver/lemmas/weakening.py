"""Whether a changed claim says no more than the one that it came from.

It does if it follows from the original, or leaves at least as much room at every point. Where the
two differ in one part only, and the room grows with that part, it is enough to compare the parts.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from theorycheck.core.verdict import Outcome
from theorycheck.formula.operators import function_of
from theorycheck.formula.spans import Span
from theorycheck.formula.tree import (
    Call,
    Comparison,
    Expr,
    Product,
    Sum,
    children,
    difference,
    names,
    number,
    walk,
    with_child,
)
from theorycheck.solver.lemmas.derivation import derive
from theorycheck.theory.claims import Claim, Claims, Part

_ZERO = number(0)
_FEW = 4
"""Names in a comparison that z3 is asked about. With more, a false one takes it seconds."""


def is_weaker(claims: Claims, changed: Claim, original: Claim) -> bool:
    (part,) = changed.parts
    groups = [*dict.fromkeys([original.proof or (), *((group,) for group in claims.facts)])]
    known = list(changed.when)

    def asking(goal: Comparison, *given: Comparison) -> Claim:
        parts = (Part(part.scope, goal),)
        return replace(changed, parts=parts, when=(*known, *given), proof_steps=())

    def follows(goal: Comparison) -> bool:
        tried = (replace(asking(goal), proof=facts) for facts in groups)
        found = (derive(claims, each, [original], thorough=False) for each in tried)
        return any(result.outcome is Outcome.HOLDS for result in found)

    def is_plain(goal: Comparison, *given: Comparison) -> bool:
        """Whether the facts about its measurements give it, with no premise."""
        used = set(names(original.expand(goal)))
        measured = used & claims.measurements.keys()
        near = (id for id, own in claims.facts.items() if any(_is_about(x, measured) for x in own))
        bare = replace(asking(goal, *given), assumes=(), inherited=(), proof=tuple(near))
        return derive(claims, bare, [], thorough=len(used) <= _FEW).outcome is Outcome.HOLDS

    def room(condition: Comparison) -> Expr:
        return original.expand(difference(condition.larger, condition.smaller))

    alike = [
        own.condition
        for own in original.parts
        if own.scope == part.scope and own.condition.operator == part.condition.operator != "=="
    ]
    roomier = [Comparison(">=", (room(part.condition), room(own))) for own in alike]
    if any(map(follows, (part.condition, *roomier))) or is_plain(part.condition):
        return True
    for divisor in (divisor for own in alike for divisor in _divisors(own)):
        if is_plain(Comparison(">=", (divisor, _ZERO))):  # the original divides by no zero
            known.append(Comparison(">", (divisor, _ZERO)))
    return any(_is_no_less(*each.parts, is_plain) for each in roomier)


def _is_about(fact: Part, used: set[str]) -> bool:
    return not used.isdisjoint(names(fact.condition))


def _divisors(condition: Comparison) -> Iterator[Expr]:
    for node in () if condition.aggregates else walk(condition):
        if isinstance(node, Product):
            signed = zip(node.signs, node.parts, strict=True)
            yield from (part for sign, part in signed if sign < 0 and isinstance(part, Sum))


def _is_no_less(more: Expr, less: Expr, follows: Callable[..., bool]) -> bool:
    """Directly, or by comparing the one part in which they differ."""
    if follows(Comparison(">=", (more, less))):
        return True
    pairs = list(zip(children(more), children(less), strict=False))
    place = next((k for k, (mine, theirs) in enumerate(pairs) if mine != theirs), None)
    if place is None or with_child(more, place, pairs[place][1]) != less:
        return False
    if not (slope := _slope(more, place, pairs[place][1], follows)):
        return False
    larger, smaller = pairs[place][::slope]
    given = _where_it_counts(more, place, larger, smaller)
    return _is_no_less(larger, smaller, lambda *asked: follows(*asked, *given))


def _where_it_counts(expr: Expr, place: int, larger: Expr, smaller: Expr) -> list[Comparison]:
    """Elsewhere another argument of a maximum or a minimum decides the comparison."""
    others = (part for index, part in enumerate(children(expr)) if index != place)
    match expr:
        case Call("max", _):
            return [Comparison(">", (smaller, other)) for other in others]
        case Call("min", _):
            return [Comparison("<", (larger, other)) for other in others]
    return []


def _slope(expr: Expr, place: int, other: Expr, follows: Callable[[Comparison], bool]) -> int:
    """1 or -1 if the formula never falls, or never rises, as that part moves to the other."""
    both = children(expr)[place], other

    def are_positive() -> bool:
        return all(follows(Comparison(">", (end, _ZERO))) for end in both)

    match expr:
        case Sum(signs, _):
            return signs[place]
        case Product(signs, parts) if signs[place] > 0 or are_positive():
            others = (*parts[:place], *parts[place + 1 :])
            return signs[place] * all(follows(Comparison(">=", (x, _ZERO))) for x in others)
        case Call() if type(expr) is Call:  # and no reduction or construct
            slope = function_of(expr).slope
            return slope(Span()) or (are_positive() and slope(Span(0, positive=True))) or 0
    return 0
