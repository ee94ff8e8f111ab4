"""The conditions under which a formula has a value. A paper leaves them unsaid."""

from collections import Counter
from collections.abc import Iterator, Mapping

from theorycheck.formula.monotone import span
from theorycheck.formula.spans import Span
from theorycheck.formula.tree import (
    Binder,
    Call,
    Comparison,
    Compound,
    Condition,
    Expr,
    Formula,
    Loop,
    Member,
    Name,
    Number,
    Operation,
    Over,
    Power,
    Product,
    Quantified,
    Sum,
    children,
    names,
    number,
    with_children,
)

LAST = Name("last")
"""Every family runs from 0 to this symbol, which need only be large enough."""
_ZERO, _ONE = number(0), number(1)
Linear = Counter[Expr]
"""Coefficients by term. That of 1 is the constant."""


def guards_of(formula: Formula, spans: Mapping[str, Span]) -> list[Condition]:
    found: list[Condition] = []
    highs: list[Linear] = []
    for node, loops in _in_loops(formula, ()):
        inside = {**spans, **{loop.index: _span(loop.low, spans).hull(Span(1)) for loop in loops}}
        for index in node.parts[1:] if isinstance(node, Member) else ():
            highs.append(_extreme(_linear(index), loops, 1))
            low = _extreme(_linear(index), loops, -1)
            if not _is_covered(Counter(), low, spans):
                found.append(Comparison(">=", (_written(low), _ZERO)))
        for condition in _needed(node, inside):
            is_bound = any(loop.index in names(condition) for loop in loops)
            found.append(Quantified("all", (condition, *loops)) if is_bound else condition)
    distinct = list({_written(high): high for high in highs}.values())
    for high in distinct:
        if not any(other is not high and _is_covered(high, other, spans) for other in distinct):
            found.append(Comparison("<=", (_written(high), LAST)))
    return list(dict.fromkeys(found))


def _in_loops(node: Formula, loops: tuple[Loop, ...]) -> Iterator[tuple[Formula, tuple[Loop, ...]]]:
    if not isinstance(node, Binder):
        for part in children(node):
            yield from _in_loops(part, loops)
    else:
        yield from _in_loops(node.term, (*loops, *node.loops))
    yield node, loops


def _needed(node: Formula, spans: Mapping[str, Span]) -> Iterator[Condition]:
    match node:
        case Product(signs, parts):
            for part in (part for sign, part in zip(signs, parts, strict=True) if sign < 0):
                yield from _nonzero(part, spans)
        case Call("sqrt", (value,)) if _span(value, spans).low < 0:
            yield Comparison(">=", (value, _ZERO))
        case Call("log", (value,)) if not _span(value, spans).positive:
            yield Comparison(">", (value, _ZERO))
        case Operation("inverse", parts):
            yield from _nonzero(Operation("det", parts), spans)
        case Power((base, Sum((-1,), (Number(value),)))) if value.denominator == 1:
            yield from _nonzero(base, spans)


def _nonzero(value: Expr, spans: Mapping[str, Span]) -> Iterator[Condition]:
    if isinstance(value, Product | Power) or (isinstance(value, Call) and value.function == "sqrt"):
        factors = value.parts if isinstance(value, Product) else value.parts[:1]
        yield from (condition for factor in factors for condition in _nonzero(factor, spans))
    elif not _span(value, spans).positive:
        yield Compound("not", (Comparison("==", (value, _ZERO)),))


def _span(value: Expr, spans: Mapping[str, Span]) -> Span:
    def scalar(node: Expr) -> Expr:
        if isinstance(node, Operation) and node.function.endswith("norm"):
            return Call("abs", (Name(""),))
        if isinstance(node, Operation) and node.function == "pi":
            return number(3)
        if isinstance(node, Over) and _span(node.term, {}).low >= 0:
            return Call("abs", (Name(""),))
        is_plain = isinstance(node, Sum | Product | Power | Name | Number) or type(node) is Call
        return with_children(node, list(map(scalar, children(node)))) if is_plain else Name("")

    plain = scalar(value)
    return span(plain, {name: spans.get(name, Span()) for name in names(plain)})


def _linear(value: Expr) -> Linear:
    found: Linear = Counter()
    match value:
        case Number(size) if size.denominator == 1:
            found[_ONE] = int(size)
        case Sum(signs, parts):
            for sign, part in zip(signs, parts, strict=True):
                found.update({term: sign * k for term, k in _linear(part).items()})
        case Product((1, 1), (Number(size), part)) if size.denominator == 1:
            found.update({term: int(size) * k for term, k in _linear(part).items()})
        case _:
            found[value] = 1
    return found


def _extreme(index: Linear, loops: tuple[Loop, ...], side: int) -> Linear:
    """Its greatest or its least value, as the indices run."""
    for loop in reversed(loops):
        k = index.pop(Name(loop.index), 0)
        end = _linear(loop.high if k * side > 0 else loop.low)
        index.update({term: k * own for term, own in end.items()})
    return index


def _is_covered(low: Linear, high: Linear, spans: Mapping[str, Span]) -> bool:
    """Whether the one is never above the other."""
    gap = Counter(high)
    gap.subtract(low)
    least = {term: _span(term, spans).low for term, k in gap.items() if k}
    rises = all(gap[term] > 0 or term == _ONE for term in least)
    return rises and sum(gap[term] * each for term, each in least.items()) >= 0


def _written(value: Linear) -> Expr:
    ordered = sorted(((t, k) for t, k in value.items() if k), key=lambda p: (p[0] == _ONE, -p[1]))
    parts = [
        number(abs(k)) if t == _ONE else t if abs(k) == 1 else Product((1, 1), (number(abs(k)), t))
        for t, k in ordered
    ]
    if not parts or (len(parts) == 1 and ordered[0][1] > 0):
        return parts[0] if parts else _ZERO
    return Sum(tuple(1 if k > 0 else -1 for _, k in ordered), tuple(parts))
