"""The model in formulas, and the sentence in them that a claim about measurements abbreviates."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from theorycheck.formula.spans import Span
from theorycheck.formula.symbols import Symbol
from theorycheck.formula.tree import (
    Chance,
    Comparison,
    Condition,
    Expr,
    F,
    Loop,
    Member,
    Name,
    Over,
    Reduction,
    Sum,
    children,
    names,
    number,
    substitute,
    walk,
    with_children,
)
from theorycheck.formula.whole.kinds import Kinds
from theorycheck.formula.whole.signature import Signature
from theorycheck.theory.construction.indices import Elision, Index

LAST = Name("the last step")
"""The steps have no end, so a statement about all of them is made up to any last one."""
_BEYOND = number(2)


class MeaninglessError(Exception):
    """A name or a scope that no formula defines. The message is that name."""


@dataclass(frozen=True)
class Setup:
    """Something that is true of the data by the way it is made."""

    about: str
    conditions: tuple[Condition, ...]
    given: str
    """The premise under which it is, if it needs one."""


@dataclass(frozen=True)
class Line:
    """A definition as it was written, with its indices left out."""

    name: str
    head: Expr
    body: Expr


@dataclass(frozen=True, eq=False, kw_only=True)
class Construction:
    """All its formulas are written in full, except those of `lines`."""

    elision: Elision
    signature: Signature
    """The theory's symbols and the data, with all that is defined from them."""
    data: Mapping[str, Symbol]
    lines: tuple[Line, ...]
    """Each after those that it uses, unless it is the step of a recurrence."""
    inline: frozenset[str]
    """The abbreviations, which a proof always writes out."""
    setup: Mapping[str, Setup]
    points: Mapping[str, tuple[Loop, ...]]
    """For each scope, its indices and the conditions on them."""
    undefined: frozenset[str]
    """The measurements that only a model's code gives."""
    about: Mapping[str, str]

    @property
    def indices(self) -> Mapping[str, Index]:
        return self.elision.indices

    @property
    def axes(self) -> Mapping[str, tuple[str, ...]]:
        return self.elision.axes

    def axes_of(self, name: str) -> tuple[str, ...]:
        """Those along which a name varies. An index varies along itself."""
        return self.axes.get(name, (name,) * (name in self.indices))

    @cached_property
    def time(self) -> str:
        """The index of the steps, if there is one."""
        return next((i.axis for i in self.indices.values() if i.high is None), "")

    @cached_property
    def perhaps_empty(self) -> frozenset[str]:
        """The indices that may have no value at all."""
        spans = {name: symbol.span for name, symbol in self.signature.symbols.items()}
        return frozenset(name for name, index in self.indices.items() if index.may_be_empty(spans))

    @cached_property
    def ranks(self) -> Mapping[str, int]:
        """The data and the definitions, each above those that it uses."""
        order = dict.fromkeys((*self.data, *(line.name for line in self.lines)))
        return {name: rank for rank, name in enumerate(order, 1)}

    @cached_property
    def recurrences(self) -> frozenset[str]:
        """Those of the construction. The kernel itself unfolds the theory's own."""
        families = self.signature.families
        return frozenset(name for name in self.ranks if families.get(name, ())[1:])

    @cached_property
    def kinds(self) -> Kinds:
        return Kinds(self.signature)

    @cached_property
    def arrays(self) -> frozenset[str]:
        """The defined names that stand for vectors or matrices."""
        return frozenset(name for name, symbol in self._as_symbols.items() if symbol.shape)

    def meaning(self, formula: F, definitions: Mapping[str, Expr]) -> F:
        """A formula about measurements in full, with its sums over scopes and steps.

        `definitions` are those of the claim that it belongs to, which a repair may have changed.
        """
        formula = self._with_own(formula, definitions)
        if missing := self.undefined.intersection(names(formula)):
            raise MeaninglessError(min(missing))
        return self.elision.explicit(cast(F, self._without_reductions(formula)))

    def _with_own(self, formula: F, definitions: Mapping[str, Expr]) -> F:
        """With each definition written out that the signature lacks, or has otherwise."""
        changed = {}
        for name in filter(definitions.__contains__, names(formula)):
            body = self._with_own(definitions[name], definitions)
            if body != self.signature.definitions.get(name):
                changed[name] = body
        return substitute(formula, changed)

    def _without_reductions(self, node: Any) -> Any:
        parts = list(map(self._without_reductions, children(node)))
        if not isinstance(node, Reduction):
            return with_children(node, parts)
        if node.over:
            return Over("sum", (*parts, *self.loops_of(node.over)))
        if not self.time:
            raise MeaninglessError(node.function)
        so_far = Loop(self.time, (self.indices[self.time].low, Name(self.time)))
        return Over(node.function.removeprefix("running_"), (*parts, so_far))

    def loops_of(self, scope: str) -> tuple[Loop, ...]:
        if scope and scope not in self.points:
            raise MeaninglessError(scope)
        return self.points.get(scope, ())

    def within(self, scope: str) -> Iterator[Condition]:
        """What it is for the present indices to be a point of the scope."""
        for loop in self.loops_of(scope):
            declared, index = self.indices[loop.index], Name(loop.index)
            if loop.low != declared.low:
                yield Comparison("<=", (loop.low, index))
            if loop.high != declared.high:
                yield Comparison("<=", (index, loop.high))
            yield from loop.filters

    def loop(self, name: str) -> Loop:
        """A range that holds every value which this index has in a goal, or just after it.

        The kernel writes a short range out, so one of listed values is lengthened too.
        """
        index = self.indices[name]
        longer = Sum((1, 1), (LAST, index.high or _BEYOND))
        return Loop(name, (index.low, longer if index.values else index.high or longer))

    def equations(self, name: str) -> Iterator[Condition]:
        """The lines of a recurrence."""
        for rule in self.signature.families[name]:
            yield Comparison("==", (rule.head, rule.body))

    def folded(self, folded: Collection[str], used: Collection[str], *, drawn: bool) -> Signature:
        """What the `used` names mean if these definitions are symbols, of which nothing is known.

        Unless the data is `drawn`, it has no law and is arbitrary. If it is, whatever depends on a
        draw stays written out, since a symbol would pass for independent of it. A definition
        that takes an expectation needs the laws, and so makes the data drawn.
        """
        full, symbols = self.signature, self._as_symbols
        wanted = (n for n in (*folded, *self.recurrences) if not (drawn and n in full.random))
        opaque = {name: symbols[name] for name in wanted if name in symbols}
        if not drawn:
            opaque |= {n: replace(x, law=None) for n, x in full.symbols.items() if x.law}
        kept = Signature(
            {**full.symbols, **opaque},
            {name: x for name, x in full.definitions.items() if name not in opaque},
            {name: x for name, x in full.families.items() if name not in opaque},
            full.functions,
        )
        reached = frozenset(kept.reached(used))
        if not drawn and any(_takes_chance(kept, name) for name in reached):
            return self.folded(folded, used, drawn=True)
        tables = (kept.symbols, kept.definitions, kept.families, kept.functions)
        return Signature(*({k: v for k, v in t.items() if k in reached} for t in tables))  # type: ignore[arg-type]

    @property
    def _values(self) -> Iterator[str]:
        own = (*self.signature.definitions, *self.signature.families)
        return (name for name in own if name not in self.ranks)

    @cached_property
    def _as_symbols(self) -> Mapping[str, Symbol]:
        written = {*self.data, *self.signature.functions}
        found = {}
        for name in (name for name in (*self.ranks, *self._values) if name not in written):
            is_family = name in self.signature.families
            shape = (self.kinds.families[name] if is_family else self.kinds.of(Name(name))).shape
            symbol = Symbol(name, "real", "", name, (), Span(), shape=shape)
            loops = loops_along(self.axes.get(name, ()), self.indices)
            if is_family and name not in self.ranks:
                rank = len(self.signature.families[name][0].pattern)
                loops = tuple(Loop(f"index {k}", (number(0), number(0))) for k in range(rank))
            found[name] = replace(symbol, loops=loops)
        return found


def loops_along(axes: Iterable[str], indices: Mapping[str, Index]) -> tuple[Loop, ...]:
    """The ranges of a family. They only give its rank to a proof, so the steps need no end."""
    ranges = ((axis, indices[axis]) for axis in axes)
    return tuple(Loop(axis, (index.low, index.high or index.low)) for axis, index in ranges)


def member(name: str, axes: Iterable[str]) -> Expr:
    at = tuple(map(Name, axes))
    return Member("[]", (Name(name), *at)) if at else Name(name)


def _takes_chance(signature: Signature, name: str) -> bool:
    rules = (*signature.families.get(name, ()), signature.functions.get(name))
    bodies = (signature.definitions.get(name), *(rule.body for rule in rules if rule))
    return any(isinstance(node, Chance) for body in bodies if body for node in walk(body))
