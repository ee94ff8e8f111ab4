"""A formula as it was written.

sympy reorders the arguments of `max`, turns `d >= 0` into `True` and `x/x` into 1. Clause ids,
echoes and domain errors all depend on the written form, so that form is the one source, and the
sympy expression, the rigorous value and the compiled function are all derived from it.

A `Reduction` binds a name inside its term, and `names` and `substitute` see only free names. So a
formula with no names is a number only if it has no reduction: `sum(S, 1)` counts the points of S.
A node never changes, and so remembers its hash and its names.

Scalar arithmetic is all that the solver and the kernel read. Whatever lies beyond it, such as a sum
over an index, a vector's norm or a probability, is a `Construct`, or as a condition a `Compound`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any, Literal, TypeVar, cast

from theorycheck.core.errors import FormulaError, InputError

Sign = Literal[1, -1]
Operator = Literal["<", "<=", ">", ">=", "==", "<~", ">~"]


class _Node:
    """Two nodes are equal if they are written alike, but for the spelling of numbers."""

    place: tuple[str, int] | None = None
    """The text that it was read from, and its position there."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key == other._key

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:  # another process has other hashes
        return type(self), self._fields()

    def _fields(self) -> tuple[object, ...]:
        return tuple([getattr(self, name) for name in self.__match_args__])  # type: ignore[attr-defined]

    @cached_property
    def _key(self) -> tuple[object, ...]:
        return self._fields()

    @cached_property
    def _hash(self) -> int:
        return hash(self._key)

    @cached_property
    def _names(self) -> tuple[str, ...]:
        if isinstance(self, Name):
            return (self.name,)
        found = dict.fromkeys(chain(*map(names, children(cast(Formula, self)))))
        if isinstance(self, Reduction):
            found.pop(self.over, None)
        elif isinstance(self, Applied):
            found = {self.function: None, **found}
        elif isinstance(self, Binder):
            found = dict.fromkeys(names(self.term))
            for loop in reversed(self.loops):
                found |= dict.fromkeys(chain(*map(names, loop.filters)))
                found.pop(loop.index, None)
                found |= dict.fromkeys((*names(loop.low), *names(loop.high)))
        return tuple(found)

    @cached_property
    def is_scalar(self) -> bool:
        """Whether it is written in scalar arithmetic alone. Its names may stand for more."""
        parts = children(cast(Formula, self))
        return not isinstance(self, Construct | Compound) and all(p.is_scalar for p in parts)

    @cached_property
    def aggregates(self) -> bool:
        """Whether it holds a reduction. Its value then depends on more than its names."""
        parts = children(cast(Formula, self))
        return isinstance(self, Reduction) or any(part.aggregates for part in parts)


@dataclass(frozen=True, eq=False)
class Number(_Node):
    """A decimal, never negative; `text` is its spelling."""

    value: Fraction
    text: str

    @cached_property
    def _key(self) -> tuple[object, ...]:
        return (self.value,)


@dataclass(frozen=True, eq=False)
class Name(_Node):
    name: str


@dataclass(frozen=True, eq=False)
class Sum(_Node):
    """Signed terms. A negation is a sum of one term."""

    signs: tuple[Sign, ...]
    parts: tuple["Expr", ...]


@dataclass(frozen=True, eq=False)
class Product(_Node):
    """Factors, each multiplied (1) or divided by (-1). The first is multiplied."""

    signs: tuple[Sign, ...]
    parts: tuple["Expr", ...]


@dataclass(frozen=True, eq=False)
class Power(_Node):
    parts: tuple["Expr", "Expr"]


@dataclass(frozen=True, eq=False)
class Call(_Node):
    function: str
    parts: tuple["Expr", ...]


@dataclass(frozen=True, eq=False)
class Reduction(Call):
    """A call whose one part, the term, is read at many points and not at the point in hand."""

    over: str = ""
    """The scope whose points those are, a name that it binds. If empty, the steps so far."""

    @property
    def term(self) -> "Expr":
        return self.parts[0]


@dataclass(frozen=True, eq=False)
class Construct(Call):
    """A value past scalar arithmetic. Some of its parts may be conditions or loops."""

    parts: tuple[Any, ...]


class Operation(Construct):
    """A call of an entry in `operations`, such as `dot(u, v)`."""


class Applied(Construct):
    """`f(x)`, where the theory declares or defines the function."""


class Gradient(Applied):
    """`grad(f, x)`."""


class Member(Construct):
    """`g[t]` or `A[i, j]`. Its parts are what is indexed, and then the indices."""


class Choice(Construct):
    """`a if c else b`, with its parts in that order."""


class Chance(Construct):
    """`prob(c)` or `expect(x)`, which is taken over every random symbol."""


class Draft(Construct):
    """Typeset notation whose meaning depends on types, as `A x` does. See `whole.drafts`."""


class Loop(Construct):
    """`for i in low..high if c`, with any number of conditions. It is part of a `Binder`."""

    @property
    def index(self) -> str:
        return self.function

    @property
    def low(self) -> "Expr":
        return cast(Expr, self.parts[0])

    @property
    def high(self) -> "Expr":
        return cast(Expr, self.parts[1])

    @property
    def filters(self) -> tuple["Condition", ...]:
        return self.parts[2:]


class Binder:
    """A term, and then loops. Each binds its index in its filters, in later loops, and the term."""

    function: str
    parts: tuple[Any, ...]

    @property
    def term(self) -> Any:
        return self.parts[0]

    @property
    def loops(self) -> tuple[Loop, ...]:
        return self.parts[1:]


class Over(Construct, Binder):
    """A `sum`, `prod`, `mean`, `max` or `min` over indices."""


@dataclass(frozen=True, eq=False)
class Compound(_Node):
    """`and`, `or` or `not` of conditions, or `psd` of a matrix. `a != b` is `not a == b`."""

    function: str
    parts: tuple[Any, ...]


class Quantified(Compound, Binder):
    """`all` or `any` over indices."""


@dataclass(frozen=True, eq=False)
class Comparison(_Node):
    """`<~` and `>~` hide a constant factor."""

    operator: Operator
    parts: tuple["Expr", "Expr"]

    @property
    def strict(self) -> bool:
        return self.operator in ("<", ">")

    @property
    def hides_constant(self) -> bool:
        return self.operator in ("<~", ">~")

    @property
    def smaller(self) -> "Expr":
        return self.parts[self.operator.startswith(">")]

    @property
    def larger(self) -> "Expr":
        return self.parts[not self.operator.startswith(">")]


@dataclass(frozen=True, eq=False)
class IsInteger(_Node):
    parts: tuple["Expr"]


Expr = Number | Name | Sum | Product | Power | Call
Condition = Comparison | IsInteger | Compound
Formula = Expr | Condition
F = TypeVar("F", bound=Formula)
_LEAVES = (Number, Name)


def number(value: int | Fraction) -> Expr:
    """The formula for an exact value: a decimal where that is short, else a quotient."""
    value = Fraction(value)
    if value < 0:
        return negated(number(-value))
    if value.denominator == 1:
        return Number(value, str(Decimal(value.numerator)))  # str(int) refuses long ones
    for places in range(1, 25):
        if 10**places % value.denominator == 0:
            whole, rest = divmod(int(value * 10**places), 10**places)
            return Number(value, f"{Decimal(whole)}.{rest:0{places}}")
    return quotient(number(value.numerator), number(value.denominator))


def negated(expr: Expr) -> Expr:
    return Sum((-1,), (expr,))


def difference(left: Expr, right: Expr) -> Expr:
    return Sum((1, -1), (left, right))


def quotient(top: Expr, bottom: Expr) -> Expr:
    return Product((1, -1), (top, bottom))


def children(formula: Formula) -> tuple[Expr, ...]:
    return () if isinstance(formula, _LEAVES) else formula.parts


def with_children(formula: F, parts: Sequence[Expr]) -> F:
    if isinstance(formula, _LEAVES):
        return formula
    own = (tuple(parts) if key == "parts" else vars(formula)[key] for key in formula.__match_args__)
    return placed(cast(Any, type(formula))(*own), formula.place)  # type: ignore[no-any-return]


def placed(formula: F, place: tuple[str, int] | None) -> F:
    """The same node, which now knows where it was written."""
    if place:
        vars(formula)["place"] = place
    return formula


def fault(formula: Formula, problem: str) -> InputError:
    """An error that points at where the node was written, if that is known."""
    return FormulaError(problem, *formula.place) if formula.place else InputError(problem)


def with_child(formula: F, index: int, part: Expr) -> F:
    parts = children(formula)
    return with_children(formula, (*parts[:index], part, *parts[index + 1 :]))


def walk(formula: Formula) -> Iterator[Formula]:
    """Every node, in the order written."""
    stack = [formula]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(children(node)))


def walk_scopes(formula: Formula, scope: str) -> Iterator[tuple[Formula, str]]:
    """Every node, with the scope at whose points it is read. A reduction has that of its term."""
    scope = formula.over or scope if isinstance(formula, Reduction) else scope
    yield formula, scope
    for part in children(formula):
        yield from walk_scopes(part, scope)


def names(formula: Formula) -> tuple[str, ...]:
    """The free names in a formula, each once, in the order written."""
    return formula._names


def words(formula: Formula) -> tuple[str, ...]:
    """All that a theory must declare for it: its names, and the scopes that it runs over."""
    if not formula.aggregates:
        return names(formula)
    found = (node for node in walk(formula) if isinstance(node, Name | Reduction))
    return tuple(filter(None, {n.name if isinstance(n, Name) else n.over: 0 for n in found}))


def substitute(formula: F, values: Mapping[str, Expr]) -> F:
    """The formula with these values for its free names. What is shared in it stays shared."""
    done: dict[int, Formula] = {}

    def filled(node: Any) -> Any:
        if isinstance(node, Name):
            return values.get(node.name, node)
        if values.keys().isdisjoint(node._names):
            return node
        if id(node) not in done:
            done[id(node)] = rebuilt(node)
        return done[id(node)]

    def rebuilt(node: Any) -> Any:
        if isinstance(node, Over | Quantified):
            return _under_loops(node, values)
        if not isinstance(node, Reduction):
            return with_children(node, list(map(filled, node.parts)))
        inner = {name: values[name] for name in names(node) if name in values}
        if any(node.over in names(value) for value in inner.values()):
            raise InputError(f"'{node.over}' is a scope, and cannot also stand for a value.")
        return with_children(node, [substitute(part, inner) for part in node.parts])

    return cast(F, filled(formula))


def _under_loops(binder: Over | Quantified, values: Mapping[str, Expr]) -> Formula:
    """Substitution that leaves each index alone, and renames one that would capture a name."""
    inner = {name: values[name] for name in names(binder) if name in values}
    written = {node.function for node in walk(binder) if isinstance(node, Loop)} | {*names(binder)}
    loops: list[Expr] = []
    for loop in binder.loops:
        ends = [substitute(end, inner) for end in (loop.low, loop.high)]
        inner.pop(index := loop.index, None)
        if index in (incoming := {name for value in inner.values() for name in names(value)}):
            while index in incoming | written:
                index += "_"
            inner[loop.index] = Name(index)
        loops.append(Loop(index, (*ends, *(substitute(c, inner) for c in loop.filters))))
    return with_children(binder, [substitute(binder.term, inner), *loops])
