"""Formulas that leave out their indices, as a paper does, written out in full.

A bare `s` is `s[tau, i, t]` at the present values of those indices, which a sum may bind anew. An
index that is written replaces the one on its own axis: `s[r]`, `s[tau + 1]`. If it names no axis
of that family, it replaces one whose values are listed, such as a class, or else the last.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from theorycheck.core.errors import InputError, located
from theorycheck.formula.building import Roles, Vocabulary
from theorycheck.formula.monotone import span
from theorycheck.formula.spans import Span
from theorycheck.formula.tree import (
    Applied,
    Binder,
    Comparison,
    Compound,
    Condition,
    Expr,
    F,
    Loop,
    Member,
    Name,
    Number,
    Sum,
    children,
    fault,
    names,
    number,
    placed,
    with_children,
)
from theorycheck.theory.documents import text
from theorycheck.theory.values import read_value

Axes = Mapping[str, tuple[str, ...]]
"""For each name, the axes along which it varies."""


@dataclass(frozen=True)
class Index:
    axis: str
    """The first of the names that share its range."""
    low: Expr
    high: Expr | None
    """None for the steps, which have no end."""
    values: tuple[int, ...] = ()
    """If it takes only these."""

    def may_be_empty(self, spans: Mapping[str, Span]) -> bool:
        if self.values or self.high is None:
            return False
        return span(self.low, spans).high > span(self.high, spans).low

    def require_inside(self, loop: Loop, spans: Mapping[str, Span]) -> None:
        """A proof speaks only of the declared range, so a scope must not pass it."""
        ends = [(self.low, loop.low), *([(loop.high, self.high)] if self.high else [])]
        if self.values or not all(_is_at_most(*pair, spans) for pair in ends):
            problem = f"It is not plainly inside the range of {loop.index}."
            raise InputError(f"{problem} Take the whole range, and add a test with `if`.")


def _is_at_most(left: Expr, right: Expr, spans: Mapping[str, Span]) -> bool:
    """By the signs of the terms that do not cancel."""
    terms: Counter[Expr] = Counter()
    pending = [(1, right), (-1, left)]
    for sign, term in pending:
        if isinstance(term, Sum):
            pending += [(sign * own, x) for own, x in zip(term.signs, term.parts, strict=True)]
        elif isinstance(term, Number) and term.value.denominator == 1:
            terms[number(1)] += sign * int(term.value)
        else:
            terms[term] += sign
    return all(k > 0 and span(x, spans).low >= 0 for x, k in terms.items() if k)


def one_of_values(subject: Expr, values: Sequence[int]) -> Iterator[Condition]:
    yield Comparison("<=", (number(min(values)), subject))
    yield Comparison("<=", (subject, number(max(values))))
    yield Compound("or", tuple(Comparison("==", (subject, number(value))) for value in values))


def read_values(entry: Any) -> tuple[int, ...]:
    if not (isinstance(entry, list) and entry and all(type(value) is int for value in entry)):
        raise InputError("Expected a list of whole numbers, such as [1, -1].")
    return tuple(entry)


def read_indices(
    entries: Mapping[str, Any], vocabulary: Vocabulary, roles: Roles
) -> dict[str, Index]:
    found: dict[str, Index] = {}
    for key, entry in entries.items():
        with located(key):
            index = _index((spelled := key.split() or [key])[0], entry, vocabulary, roles)
            if not all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in spelled):
                raise InputError("A key lists the names of one index, with spaces between them.")
            if twice := found.keys() & set(spelled):
                raise InputError(f"The index '{min(twice)}' is declared twice.")
            found |= dict.fromkeys(spelled, index)
    if len({index.axis for index in found.values() if index.high is None}) > 1:
        raise InputError("Only the index of the steps can have no end.")
    return found


def _index(axis: str, entry: Any, vocabulary: Vocabulary, roles: Roles) -> Index:
    if isinstance(entry, list):
        values = read_values(entry)
        return Index(axis, number(min(values)), number(max(values)), values)
    low, dots, high = (piece.strip() for piece in text(entry).partition(".."))
    if not dots or (not high and low != "0"):
        raise InputError('Write a range such as "1..n", "0.." for the steps, or a list of values.')
    ends = [read_value(end, vocabulary, roles=roles) if end else None for end in (low, high)]
    return Index(axis, cast(Expr, ends[0]), ends[1])


@dataclass(frozen=True)
class Elision:
    indices: Mapping[str, Index]
    axes: Axes

    def free(self, *formulas: Any) -> tuple[str, ...]:
        """The indices that these formulas, written in full, leave unbound."""
        used = {name for formula in formulas for name in names(formula)}
        return tuple(name for name in self.indices if name in used)

    def explicit(self, formula: F, hidden: Iterable[str] = ()) -> F:
        """`hidden` are names that stand for something else here, such as a function's arguments."""
        return cast(F, self._of(formula, frozenset(hidden)))

    def _of(self, node: Any, hidden: frozenset[str]) -> Any:
        if isinstance(node, Binder):
            loops: list[Expr] = []
            for loop in node.loops:
                ends = [self._of(end, hidden) for end in (loop.low, loop.high)]
                hidden |= {loop.index}
                loops.append(
                    Loop(loop.index, (*ends, *(self._of(c, hidden) for c in loop.filters)))
                )
            return with_children(cast(Expr, node), [self._of(node.term, hidden), *loops])
        base, *given = node.parts if isinstance(node, Member) else (node,)
        if isinstance(base, Name) and base.name not in hidden and self.axes.get(base.name):
            at = (self._of(index, hidden) for index in self._assigned(base, given))
            return placed(Member("[]", (base, *at)), node.place)
        parts = [self._of(part, hidden) for part in children(node)]
        if isinstance(node, Applied):
            parts += map(Name, self.axes.get(node.function, ()))
        return with_children(node, parts)

    def _assigned(self, family: Name, given: Sequence[Expr]) -> Iterable[Expr]:
        axes, found, loose = self.axes[family.name], {}, []
        for index in given:
            used = (name for name in names(index) if name in self.indices)
            named = {name if name in axes else self.indices[name].axis for name in used} & set(axes)
            if named:
                found[named.pop()] = index
            else:
                loose.append(index)
            if named:
                raise fault(index, f"It mixes two of the indices of {family.name}.")
        left = sorted(
            (a for a in axes if a not in found), key=lambda a: bool(self.indices[a].values)
        )
        found |= dict(zip(reversed(left), reversed(loose), strict=False))
        if len(found) < len(given):
            raise fault(family, f"The indices of {family.name} are {', '.join(axes)}, each once.")
        return (found.get(axis, Name(axis)) for axis in axes)
