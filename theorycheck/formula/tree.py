"""A formula as it was written.

sympy reorders the arguments of `max`, turns `d >= 0` into `True` and `x/x` into 1. Clause ids,
echoes and domain errors all depend on the written form, so that form is the one source, and the
sympy expression, the rigorous value and the compiled function are all derived from it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, TypeVar, cast

Sign = Literal[1, -1]
Operator = Literal["<", "<=", ">", ">=", "==", "<~", ">~"]


@dataclass(frozen=True)
class Number:
    """A decimal, never negative; `text` is its spelling."""

    value: Fraction
    text: str = field(compare=False)


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Sum:
    """Signed terms. A negation is a sum of one term."""

    signs: tuple[Sign, ...]
    parts: tuple["Expr", ...]


@dataclass(frozen=True)
class Product:
    """Factors, each multiplied (1) or divided by (-1). The first is multiplied."""

    signs: tuple[Sign, ...]
    parts: tuple["Expr", ...]


@dataclass(frozen=True)
class Power:
    parts: tuple["Expr", "Expr"]


@dataclass(frozen=True)
class Call:
    function: str
    parts: tuple["Expr", ...]


@dataclass(frozen=True)
class Comparison:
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


@dataclass(frozen=True)
class IsInteger:
    parts: tuple["Expr"]


Expr = Number | Name | Sum | Product | Power | Call
Condition = Comparison | IsInteger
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
    fields: dict[str, Any] = vars(formula) | {"parts": tuple(parts)}
    return type(formula)(**fields)


def with_child(formula: F, index: int, part: Expr) -> F:
    parts = children(formula)
    return with_children(formula, (*parts[:index], part, *parts[index + 1 :]))


def walk(formula: Formula) -> Iterator[Formula]:
    """Every node, in the order written."""
    stack = [formula]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(children(node)))


def names(formula: Formula) -> tuple[str, ...]:
    """The names in a formula, each once, in the order written."""
    return tuple(dict.fromkeys(node.name for node in walk(formula) if isinstance(node, Name)))


def substitute(formula: F, values: Mapping[str, Expr]) -> F:
    if isinstance(formula, Name):
        return cast(F, values.get(formula.name, formula))
    if isinstance(formula, Number) or not values:
        return formula
    return with_children(formula, [substitute(part, values) for part in children(formula)])
