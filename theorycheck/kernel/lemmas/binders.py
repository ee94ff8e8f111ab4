"""Sums, products, maxima and quantifiers over a range, and substitution under them.

A bound index is named by the height of its binder, so two sums that differ only in that name are
one atom. To work under a binder, its index is first replaced by a variable that occurs nowhere
else, and so nothing is ever captured. A sum is split by linearity, and a range of known short
length is written out.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial, reduce
from itertools import count
from typing import Any, TypeVar, cast

from theorycheck.kernel.lemmas import work
from theorycheck.kernel.lemmas.scalars import maximum, raised
from theorycheck.kernel.lemmas.statements import FALSE, TRUE, Statement, every, some
from theorycheck.kernel.lemmas.terms import (
    BINDERS,
    EXPECTATIONS,
    MAKERS,
    ZERO,
    Atom,
    Monomial,
    Node,
    Rational,
    Sort,
    Term,
    makes,
    product,
    require_numbers,
    require_whole,
    single,
    total,
    variable,
)
from theorycheck.kernel.rules import require

Body = TypeVar("Body", Term, Statement)
WRITTEN_OUT = 64
"""The longest range that is written out."""
_serial = count()


def fresh() -> Atom:
    """A whole variable that occurs nowhere. Its name is not text, so no file can name it."""
    return Atom("variable", next(_serial), True, sort=Sort(whole=True))


def substitute(body: Body, values: Mapping[Atom, Term]) -> Body:
    """With these terms in the place of those atoms, wherever they stand free."""
    for atom, value in values.items():
        require(atom.sort.shape == value.shape, "a substitution changes a shape")
    known: dict[Node, Any] = {}
    # With no binder among the values no height can rise, so an index can keep its name.
    is_flat = not any(node.op in BINDERS for x in values.values() for node in x.inside)
    spoken_of = {name for atom, value in values.items() for name in atom.free | value.free}

    def of(x: Any) -> Any:
        work.spend(1)
        if isinstance(x, tuple):
            return tuple(map(of, x))
        if not isinstance(x, Term | Statement) or x.inside.isdisjoint(values):
            return x
        if isinstance(x, Statement):
            return rebuilt(x)
        return total((moved(monomial, c) for monomial, c in x), x.shape)

    def moved(monomial: Monomial, c: Rational) -> Term:
        kept = tuple(pair for pair in monomial if pair[0].inside.isdisjoint(values))
        changed: list[Term] = [_raised(rebuilt(a), k) for a, k in monomial if (a, k) not in kept]
        return product([single(kept, c), *changed])

    def rebuilt(node: Node) -> Any:
        if isinstance(node, Atom) and (node in values or node.inside.isdisjoint(values)):
            return values.get(node, node.term)
        if node.op in EXPECTATIONS and node not in known:
            known[node] = _under_expectation(node, values)
        if node not in known:
            args: tuple[Any, ...] = node.args
            if node.op in BINDERS and not (is_flat and args[0] not in spoken_of):
                args = (index := fresh(), *args[1:3], opened(node, index.term))
            known[node] = MAKERS[node.op](*map(of, args))
        return known[node]

    return cast(Body, of(body))


def _under_expectation(node: Node, values: Mapping[Atom, Term]) -> Any:
    """What is random there is bound: it is not replaced, and nothing random may join it."""
    fixed = {atom: x for atom, x in values.items() if atom in node.inside and not atom.random}
    require(not any(x.random for x in fixed.values()), "a random term would be captured")
    return MAKERS[node.op](substitute(node.args[0], fixed))


def _raised(x: Term, by: Any) -> Term:
    return x if by == 1 else raised(x, by)


def opened(binder: Node, at: Term) -> Any:
    """The body of a binder at one index."""
    require(binder.op in BINDERS, "that has no index")
    require_whole(at)
    return _opened(binder, at)


@lru_cache(maxsize=1 << 12)
def _opened(binder: Node, at: Term) -> Any:
    index, _, _, body = binder.args
    return substitute(body, {index: at})


def _height(body: Term | Statement) -> int:
    work.spend(len(body.inside) // 10)
    indices = (node.args[0].args[0] for node in body.inside if node.op in BINDERS)
    return 1 + max((int(name.removeprefix("#")) for name in indices), default=0)


def _closed(index: Atom, body: Body) -> tuple[Atom, Body]:
    bound = variable(f"#{_height(body)}")
    require(bound == index or bound not in body.free, "an index would be captured")
    return bound, body if bound == index else substitute(body, {index: bound.term})


def _each(index: Atom, low: Term, high: Term, body: Body) -> list[Body] | None:
    """The body at each index, if the range is short enough to write out."""
    require(index.op == "variable" and index.sort.whole, "an index must be a whole variable")
    require_whole(low, high)
    if (length := (high - low + 1).value) is None or length > WRITTEN_OUT:
        return None
    return [substitute(body, {index: low + k}) for k in range(int(length))]


@makes("sum")
def summed(index: Atom, low: Term, high: Term, body: Term) -> Term:
    if (each := _each(index, low, high, body)) is not None:
        return total(each, body.shape)
    terms = []
    for monomial, c in body:
        moving = single(tuple(pair for pair in monomial if index in pair[0].free))
        fixed = single(tuple(pair for pair in monomial if index not in pair[0].free), c)
        bound, inside = _closed(index, moving)
        sort = Sort(moving.shape, whole=moving.whole)
        terms.append(fixed * Atom("sum", bound, low, high, inside, sort=sort).term)
    return total(terms, body.shape)


def _folded(
    op: str, fold: Callable[[list[Term]], Term], index: Atom, low: Term, high: Term, body: Term
) -> Term:
    require_numbers(body)
    if (each := _each(index, low, high, body)) is not None:
        return fold(each)
    bound, inside = _closed(index, body)
    return Atom(op, bound, low, high, inside).term


@makes("prod")
def multiplied(index: Atom, low: Term, high: Term, body: Term) -> Term:
    return _folded("prod", product, index, low, high, body)


@makes("greatest")
def greatest(index: Atom, low: Term, high: Term, body: Term) -> Term:
    """The greatest value of the body, or 0 if the range is empty."""
    fold = partial(reduce, maximum)
    return _folded("greatest", lambda each: fold(each or [ZERO]), index, low, high, body)


@makes("all")
def for_all(index: Atom, low: Term, high: Term, body: Statement) -> Statement:
    if (each := _each(index, low, high, body)) is not None:
        return every(each)
    bound, inside = _closed(index, body)
    return TRUE if body == TRUE else Statement("all", bound, low, high, inside)


@makes("any")
def for_some(index: Atom, low: Term, high: Term, body: Statement) -> Statement:
    if (each := _each(index, low, high, body)) is not None:
        return some(each)
    return FALSE if body == FALSE else ~for_all(index, low, high, ~body)


@makes("member")
def member(family: Atom, indices: tuple[Term, ...]) -> Term:
    """Outside its range a member is any value of the family's sort."""
    require(family.op == "symbol", "only a symbol has members")
    require_whole(*indices)
    return Atom("member", family, indices, sort=family.sort).term


def _require_argument(function: Atom, point: Term) -> None:
    require(function.op == "symbol" and len(point.shape) == 1, "a function takes a vector")
    require(function.sort.shape == point.shape, "a function's argument has the wrong size")


@makes("value")
def value(function: Atom, point: Term) -> Term:
    _require_argument(function, point)
    return Atom("value", function, point).term


@makes("gradient")
def gradient(function: Atom, point: Term) -> Term:
    _require_argument(function, point)
    return Atom("gradient", function, point, sort=Sort(point.shape)).term
