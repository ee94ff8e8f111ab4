"""Which way a formula moves when a part of it grows, read from its shape.

Signs come from interval arithmetic whose ends are rounded outward to -∞, -1, 0, 1 and ∞. That is
exact in floats, and fine enough to know that log(n/δ) is not negative.
"""

import math
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import cast

from theorycheck.formula import rigorous
from theorycheck.formula.tree import (
    Call,
    Comparison,
    Expr,
    F,
    Formula,
    Name,
    Number,
    Power,
    Product,
    Sum,
    children,
    difference,
    names,
    number,
    walk,
    with_child,
    with_children,
)

_ENDS = (-math.inf, -1.0, 0.0, 1.0, math.inf)


@dataclass(frozen=True)
class Span:
    """A closed interval that holds a value; `positive` excludes zero as well."""

    low: float = -math.inf
    high: float = math.inf
    positive: bool = False

    @classmethod
    def around(cls, low: float | Fraction, high: float | Fraction, positive: bool) -> "Span":
        below, above = max(e for e in _ENDS if e <= low), min(e for e in _ENDS if e >= high)
        return cls(max(below, 0) if positive else below, above, positive or low > 0)

    @property
    def direction(self) -> int | None:
        return 1 if self.low >= 0 else -1 if self.high <= 0 else None


def span(expr: Expr, spans: Mapping[str, Span]) -> Span:
    """Where the value lies, also if any `max` or `min` is replaced by one of its arguments."""
    if isinstance(expr, Number):
        return Span.around(expr.value, expr.value, expr.value > 0)
    if isinstance(expr, Name):
        return spans.get(expr.name, Span())
    parts = [span(part, spans) for part in expr.parts]
    first = parts[0]
    match expr:
        case Sum(signs):
            terms = [
                p if s > 0 else Span(-p.high, -p.low) for s, p in zip(signs, parts, strict=True)
            ]
            positive = all(t.low >= 0 for t in terms) and any(t.positive for t in terms)
            return Span.around(sum(t.low for t in terms), sum(t.high for t in terms), positive)
        case Product(signs):
            pairs = zip(signs, parts, strict=True)
            return reduce(_times, (part if s > 0 else _inverse(part) for s, part in pairs))
        case Power() if first.low >= 0:
            rising = first if parts[1].low >= 0 and first.low >= 1 else Span(0, math.inf)
            return Span(rising.low, math.inf, first.positive)
        case Call("sqrt" | "abs"):
            return first if first.low >= 0 else Span(0, math.inf)
        case Call("exp"):
            return Span(first.low >= 0, 1 if first.high <= 0 else math.inf, True)
        case Call("log"):
            return Span(0 if first.low >= 1 else -math.inf, 0 if first.high <= 1 else math.inf)
        case Call("min" | "max"):
            positive = all(part.positive for part in parts)
            return Span(min(part.low for part in parts), max(part.high for part in parts), positive)
    return Span()


def pinned(formula: F, spans: Mapping[str, Span]) -> tuple[F, Mapping[str, Span]]:
    """The formula with a new name for each part that has none, and spans that cover those names.

    Evaluating a part places it better than its shape can: log(0.5*100) is positive.
    """
    found: dict[str, Span] = {}

    def pin(node: Formula) -> Formula:
        if isinstance(node, Number | Name):
            return node
        if names(node) or not isinstance(node, Expr):
            return with_children(node, [cast(Expr, pin(part)) for part in node.parts])
        found[name := f"#{len(found)}"] = _span_of_value(node)
        return Name(name)

    return cast(F, pin(formula)), ChainMap(found, cast(dict[str, Span], spans))


def _span_of_value(expr: Expr) -> Span:
    if not (sign := rigorous.sign(expr)):
        return Span() if sign is None else Span(0, 0)
    beyond = rigorous.sign(difference(expr, number(sign)))
    sizes = {None: (0, math.inf), -sign: (0, 1), 0: (1, 1), sign: (1, math.inf)}[beyond]
    low, high = sorted(sign * size for size in sizes)
    return Span(low, high, sign > 0)


def _times(left: Span, right: Span) -> Span:
    ends = [a * b if a and b else 0 for a in (left.low, left.high) for b in (right.low, right.high)]
    return Span.around(min(ends), max(ends), left.positive and right.positive)


def _inverse(value: Span) -> Span:
    if value.low < 0:
        return Span()
    high = 1 / value.low if value.low else math.inf
    return Span.around(1 / value.high if value.high else 0, high, True)


def _slopes(formula: Formula, spans: Mapping[str, Span]) -> list[int | None]:
    """For each child, 1 or -1 if the formula rises or falls with it. A comparison rises when it
    gets easier to meet."""
    match formula:
        case Comparison(operator) if operator != "==":
            return [1, -1] if operator.startswith(">") else [-1, 1]
        case Sum(signs):
            return list(signs)
        case Call("min" | "max" | "exp", parts):
            return [1] * len(parts)
    ranges = [span(part, spans) for part in children(formula)]
    match formula:
        case Product(signs):
            known = [r.direction or 0 for r in ranges]
            unknown, overall = known.count(0), math.prod(filter(None, known))
            return [
                sign * overall * (own or 1)
                if unknown == (not own) and (sign > 0 or value.positive)
                else None
                for sign, own, value in zip(signs, known, ranges, strict=True)
            ]
        case Power() if ranges[0].positive or (ranges[0].low >= 0 and ranges[1].positive):
            base = ranges[0]
            return [ranges[1].direction, 1 if base.low >= 1 else -1 if base.high <= 1 else None]
        case Call("sqrt" | "abs") if ranges[0].low >= 0:
            return [1]
        case Call("log") if ranges[0].positive:
            return [1]
    return [None] * len(ranges)


def direction(formula: Formula, name: str, spans: Mapping[str, Span]) -> int | None:
    """1 or -1 if the formula never falls, or never rises, as `name` grows; else None."""
    if isinstance(formula, Name):
        return 1 if formula.name == name else None
    found = {
        slope and (inner := direction(part, name, spans)) and slope * inner
        for slope, part in zip(_slopes(formula, spans), children(formula), strict=True)
        if name in names(part)
    }
    return found.pop() if len(found) == 1 else None


def has_extremum(formula: Formula) -> bool:
    return any(isinstance(node, Call) and node.function in ("min", "max") for node in walk(formula))


def conjuncts(comparison: Comparison, spans: Mapping[str, Span]) -> Iterator[Comparison]:
    """Split each `max` or `min` that amounts to "all of these", in the order written."""
    stack = [comparison]
    while stack:
        current = stack.pop()
        if pieces := _split_first(current, 1, spans):
            stack.extend(reversed(pieces))  # type: ignore[arg-type]
        else:
            yield current


def _split_first(formula: Formula, helps: int, spans: Mapping[str, Span]) -> list[Formula]:
    if not has_extremum(formula):
        return []
    if isinstance(formula, Call) and formula.function == ("min" if helps > 0 else "max"):
        return list(formula.parts)
    for index, slope in enumerate(_slopes(formula, spans)):
        if slope and (pieces := _split_first(children(formula)[index], helps * slope, spans)):
            return [_spliced(formula, index, piece) for piece in pieces]  # type: ignore[arg-type]
    return []


def _spliced(formula: Formula, index: int, piece: Expr) -> Formula:
    """Put `piece` in a child's place, without the brackets that `C*(a*b)` would show."""
    if isinstance(formula, Product) and isinstance(piece, Product) and formula.signs[index] > 0:
        signs, parts = list(formula.signs), list(formula.parts)
        signs[index : index + 1], parts[index : index + 1] = piece.signs, piece.parts
        return Product(tuple(signs), tuple(parts))
    return with_child(formula, index, piece)
