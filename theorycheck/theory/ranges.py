"""The values of one constant at which a condition holds.

Where the constant occurs once, undoing the operations around it gives the end of the range as a
formula, so ties are settled exactly. Where it occurs more often and the condition is monotone in
it, bisection brackets the end. Either way the answer is a range that surely works, inside one
that surely holds every value that works.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from theorycheck.formula import rigorous
from theorycheck.formula.monotone import Span, direction, span
from theorycheck.formula.tree import (
    Call,
    Comparison,
    Condition,
    Expr,
    Name,
    Power,
    Product,
    Sum,
    difference,
    names,
    number,
    quotient,
    substitute,
    walk,
    with_child,
)
from theorycheck.verdict import Outcome

_ZERO, _ONE = number(0), number(1)


class TooCloseError(Exception):
    """Two numbers could be neither told apart nor shown equal."""


def _sign(expr: Expr) -> int:
    if (sign := rigorous.sign(expr)) is None:
        raise TooCloseError
    return sign


@dataclass(frozen=True)
class End:
    value: Expr
    strict: bool
    clause: str


@dataclass(frozen=True)
class Range:
    low: End | None = None
    high: End | None = None

    @classmethod
    def nothing(cls, clause: str) -> "Range":
        return cls(End(_ONE, True, clause), End(_ZERO, True, clause))

    @property
    def empty(self) -> bool:
        if not (self.low and self.high):
            return False
        width = _sign(difference(self.high.value, self.low.value))
        return width < 0 or (width == 0 and (self.low.strict or self.high.strict))

    def __and__(self, other: "Range") -> "Range":
        return Range(_tighter(self.low, other.low, 1), _tighter(self.high, other.high, -1))

    def samples(self) -> list[Expr]:
        """Some values inside, from near one end to near the other."""
        steps = [number(Fraction(10) ** power) for power in (-12, -1, 1, 12)]
        if self.low and self.high:
            low, width = self.low.value, difference(self.high.value, self.low.value)
            shares = (Fraction(1, 10**12), Fraction(1, 2), 1 - Fraction(1, 10**12))
            return [Sum((1, 1), (low, Product((1, 1), (width, number(s))))) for s in shares]
        if self.high:
            return [difference(self.high.value, step) for step in steps]
        return [Sum((1, 1), (self.low.value if self.low else _ZERO, step)) for step in steps]


def _tighter(first: End | None, second: End | None, inward: int) -> End | None:
    if not (first and second):
        return first or second
    order = inward * _sign(difference(second.value, first.value))
    return second if order > 0 or (order == 0 and second.strict and not first.strict) else first


def intersection(ranges: Iterable[Range]) -> Range:
    return reduce(Range.__and__, ranges, Range())


@dataclass(frozen=True)
class Allowed:
    surely: Range
    possibly: Range


def allowed(
    condition: Condition, name: str, clause: str, within: Range, spans: Mapping[str, Span]
) -> Allowed:
    """Where, inside `within`, a condition whose only name is `name` holds."""
    unknown = Allowed(Range.nothing(clause), within)
    if not isinstance(condition, Comparison):
        return unknown
    if condition.operator == "==":
        sides = (Comparison("<=", condition.parts), Comparison(">=", condition.parts))
        below, above = (allowed(side, name, clause, within, spans) for side in sides)
        return Allowed(below.surely & above.surely, below.possibly & above.possibly)
    if sum(node == Name(name) for node in walk(condition)) == 1:
        gap = difference(condition.smaller, condition.larger)
        if found := _isolate(gap, End(_ZERO, condition.strict, clause), True, spans):
            return Allowed(within & found, within & found)
    if helps := direction(condition, name, spans):
        return _bisect(condition, name, clause, within, helps) or unknown
    return unknown


def _isolate(expr: Expr, bound: End, upper: bool, spans: Mapping[str, Span]) -> Range | None:
    """Solve `expr <= bound` (or `>=`, if not `upper`) for the one name in `expr`."""
    if isinstance(expr, Name):
        return Range(high=bound) if upper else Range(low=bound)
    assert isinstance(expr, Sum | Product | Power | Call)
    index, inner = next((i, part) for i, part in enumerate(expr.parts) if names(part))

    def undo(value: Expr, slope: int, part: Expr = inner) -> Range | None:
        return _isolate(part, End(value, bound.strict, bound.clause), upper == (slope > 0), spans)

    def constantly(truth: bool) -> Range:
        return Range() if truth else Range.nothing(bound.clause)

    match expr:
        case Sum(signs):
            rest = difference(bound.value, with_child(expr, index, _ZERO))
            return undo(Sum((signs[index],), (rest,)), signs[index])
        case Product(signs):
            if (slope := _sign(factor := with_child(expr, index, _ONE))) == 0:
                room = _sign(bound.value) * (1 if upper else -1)
                return constantly(room > 0 or (room == 0 and not bound.strict))
            part = inner if signs[index] > 0 else Power((inner, number(-1)))
            return undo(quotient(bound.value, factor), slope, part)
        case Call("log") if span(inner, spans).positive:
            return (
                undo(Call("exp", (bound.value,)), 1)
                if abs(rigorous.approximate(bound.value)) < 10**5
                else None
            )
        case Call("exp"):
            return (
                undo(Call("log", (bound.value,)), 1)
                if _sign(bound.value) > 0
                else constantly(not upper)
            )
        case Call("sqrt"):
            return _isolate(Power((inner, number(Fraction(1, 2)))), bound, upper, spans)
        case Power((_, exponent)) if index == 0 and span(inner, spans).positive and _sign(exponent):
            if _sign(bound.value) <= 0:
                return constantly(not upper)
            return undo(Power((bound.value, quotient(_ONE, exponent))), _sign(exponent))
    return None


def _bisect(
    condition: Comparison, name: str, clause: str, within: Range, helps: int
) -> Allowed | None:
    def holds(value: Expr) -> bool:
        outcome = rigorous.decide(substitute(condition, {name: value}))
        if outcome is Outcome.UNDECIDED:
            raise TooCloseError
        return outcome is Outcome.HOLDS

    def from_(value: Expr, strict: bool) -> Range:
        end = End(value, strict, clause)
        return within & (Range(low=end) if helps > 0 else Range(high=end))

    probes = within.samples()[::helps]  # hardest first
    if (hardest := within.low if helps > 0 else within.high) and holds(hardest.value):
        return Allowed(within, within)
    easiest = within.high if helps > 0 else within.low
    probes = [end.value for end in [hardest] if end] + probes + [e.value for e in [easiest] if e]
    first = next((index for index, probe in enumerate(probes) if holds(probe)), None)
    if first is None:
        return Allowed(Range.nothing(clause), from_(probes[-1], True))
    if first == 0:
        return Allowed(from_(probes[0], False), within)
    bad, good = probes[first - 1], probes[first]
    ends = [Fraction(rigorous.approximate(end)) for end in (bad, good)]
    for _ in range(100):
        middle = number((ends[0] + ends[1]) / 2)
        works = holds(middle)
        bad, good = (bad, middle) if works else (middle, good)
        ends[works] = (ends[0] + ends[1]) / 2
    return Allowed(from_(good, False), from_(bad, True))
