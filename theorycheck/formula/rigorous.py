"""Values and truth of formulas without names, with no rounding that could change an answer.

A value is an exact fraction for as long as it can be, and otherwise a ball that is certain to
contain it. Precision rises until the ball excludes zero. A ball never shows that a value is
exactly zero, so ties are proved apart, and what is still open after that is undecided.
"""

import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any, cast

import flint
from flint import arb

from theorycheck.core.errors import DomainError, LimitError
from theorycheck.core.numbers import short_number
from theorycheck.core.precision import precision
from theorycheck.core.verdict import Outcome
from theorycheck.formula import balls, limits, ties
from theorycheck.formula.balls import Value, ball
from theorycheck.formula.fold import Fold, Signed
from theorycheck.formula.operators import Domain, Function, function_of, not_scalar
from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import (
    Call,
    Compound,
    Condition,
    Expr,
    IsInteger,
    Name,
    Number,
    Power,
    Product,
    Reduction,
    Sum,
    children,
    difference,
    number,
    walk,
    with_children,
)
from theorycheck.formula.vast import ByLogarithms, StillVastError

_PRECISIONS = (128, 1024, 16384)
_EXACT_BITS = 14_000  # Python refuses to print longer integers
_TIE_NODES = 2_000


class _ImpreciseError(Exception):
    """A ball is too wide to go on with."""


def decide(condition: Condition) -> Outcome:
    """Whether a condition without names is true."""
    if isinstance(condition, IsInteger):
        return _is_integer(condition.parts[0])
    if isinstance(condition, Compound):
        raise not_scalar(condition)
    gap = sign(difference(condition.larger, condition.smaller))
    if gap is None or condition.hides_constant:
        return Outcome.UNDECIDED
    if condition.operator == "==":
        return Outcome.of(gap == 0)
    return Outcome.of(gap > 0 if condition.strict else gap >= 0)


def sign(expr: Expr) -> int | None:
    """-1, 0 or 1, or None if the value is too close to zero to tell."""
    return _refine(expr, lambda value: _sign(value, expr))  # type: ignore[no-any-return]


def exact(expr: Expr) -> Fraction | None:
    """The value, if rational arithmetic and perfect roots reach it."""
    value = _refine(expr, lambda value: value)
    return value if isinstance(value, Fraction) else None


def approximate(expr: Expr) -> Decimal:
    """The value to 20 significant digits, at any magnitude; NaN if it cannot be pinned down."""

    def digits(value: Any) -> Decimal:
        if _sign(value, expr) == 0:
            return Decimal(0)
        if (near := ball(_bounded(value, expr))).rel_accuracy_bits() < 70:
            raise _ImpreciseError
        return Decimal(near.mid().str(20, radius=False))

    result: Decimal | None = _refine(expr, digits)
    return Decimal("NaN") if result is None else result


def _is_integer(expr: Expr) -> Outcome:
    def nearest(value: Any) -> Outcome:
        if isinstance(value, Fraction):
            return Outcome.of(value.denominator == 1)
        if not value.contains_integer():
            return Outcome.FAILS
        whole = value.unique_fmpz()
        if whole is not None and whole.bit_length() < _EXACT_BITS:
            gap = difference(expr, number(int(whole)))
            if _is_zero(gap):
                return Outcome.HOLDS
        raise _ImpreciseError

    outcome: Outcome | None = _refine(expr, nearest)
    return Outcome.UNDECIDED if outcome is None else outcome


def _refine(expr: Expr, conclude: Callable[[Any], Any]) -> Any:
    for bits in _PRECISIONS:
        with precision(bits):
            try:
                return conclude(_wide_value(expr))
            except _ImpreciseError:
                continue
    return None


def _wide_value(expr: Expr) -> Value:
    try:
        return _value(expr)
    except LimitError as error:
        try:
            value = ByLogarithms(_value).value(expr)
        except StillVastError:
            raise error from None
    # Only a sign may be asked of a value below the limit.
    return value if 0 < abs(ball(value)) < _SMALLEST else _bounded(value, expr)


def _sign(value: Any, expr: Expr) -> int:
    if isinstance(value, Fraction):
        return (value.numerator > 0) - (value.numerator < 0)
    if value > 0 or value < 0:
        return 1 if value > 0 else -1
    if value == 0 or (flint.ctx.prec > _PRECISIONS[0] and _is_zero(expr)):
        return 0
    raise _ImpreciseError


@lru_cache(maxsize=256)
def _is_zero(expr: Expr) -> bool:
    """True only if that is proved. Ask only of a formula that is known to have a value."""
    if isinstance(expr, Sum) and expr.signs == (1, -1) and expr.parts[0] == expr.parts[1]:
        return True
    if sum(1 for _ in walk(expr)) > _TIE_NODES:
        return False
    try:
        with precision(_PRECISIONS[1]):
            plain = _settled(expr)
        if (bits := ties.separation(plain)) > _PRECISIONS[-1]:
            return ties.cancels(plain)
        with precision(2 * int(bits) + _PRECISIONS[1]):
            return bool(abs(ball(_value(plain))) < arb(2) ** -int(bits + 1))
    except _ImpreciseError:
        return False


def _settled(expr: Expr) -> Expr:
    """The same value, with rational parts worked out and each `abs`, `min` and `max` resolved."""
    if isinstance(value := _value(expr), Fraction):
        return Number(value, "")
    parts = [_settled(part) for part in children(expr)]
    if not (isinstance(expr, Call) and (picks := function_of(expr).picks)):
        return with_children(expr, parts)
    side, among = picks
    best, *others = among(*parts)
    for other in others:
        gap = difference(other, best) if side > 0 else difference(best, other)
        best = other if _sign(_value(gap), gap) > 0 else best
    return best


class _Rigorous(Fold[Value]):
    def of(self, expr: Expr) -> Value:
        """A node keeps its value, since one bound is compared with many others."""
        if isinstance(expr, Number):
            return expr.value
        known, bits = vars(expr), flint.ctx.prec
        if known.get("_bits") != bits:
            known["_value"], known["_bits"] = super().of(expr), bits
        return cast(Value, known["_value"])

    def number(self, node: Number) -> Value:
        return node.value

    def name(self, node: Name) -> Value:
        raise DomainError(f"'{node.name}' has no value.")

    def sum(self, node: Sum, terms: Signed[Value]) -> Value:
        return _combined(operator.add, [term if s > 0 else -term for s, term in terms], node)

    def product(self, node: Product, factors: Signed[Value]) -> Value:
        for part, (side, value) in zip(node.parts, factors, strict=True):
            if side < 0 and _sign(value, part) == 0:
                raise _division_by_zero(part)
        return _combined(operator.mul, [v if s > 0 else 1 / v for s, v in factors], node)

    def power(self, node: Power, base: Value, exponent: Value) -> Value:
        try:
            return _bounded(_power(node, base, exponent), node)
        except OverflowError:
            raise _too_large(node) from None

    def call(self, node: Call, function: Function, arguments: list[Value]) -> Value:
        def rule(*values: Value) -> Value:
            found = function.exact(*values)
            return function.balls(*map(ball, values)) if found is None else found

        if domain := function.domain:
            if not domain.admits(side := _sign(arguments[0], node.parts[0])):
                raise _outside(domain, node.parts[0])
            arguments[0] = arguments[0] if side else Fraction(0)
        try:
            return _bounded(function.apply(rule, arguments), node)
        except OverflowError:
            raise _too_large(node) from None

    def reduction(self, node: Reduction) -> Value:
        raise DomainError(f"{node.function}(…) has no value at a setting alone.")


_value = _Rigorous().of


def _combined(operation: Callable[[Any, Any], Any], values: list[Any], expr: Expr) -> Any:
    def step(left: Any, right: Any) -> Any:
        if not (isinstance(left, Fraction) and isinstance(right, Fraction)):
            left, right = ball(left), ball(right)
        return _bounded(operation(left, right), expr)

    return reduce(step, values)


def _bounded(value: Any, expr: Expr) -> Any:
    if isinstance(value, Fraction):
        return value if balls.bits(value) <= _EXACT_BITS else ball(value)
    if not value.is_finite():
        raise _ImpreciseError
    if abs(value) > _LARGEST or 0 < abs(value) < _SMALLEST:
        raise _too_large(expr)
    return value


def _too_large(expr: Expr) -> LimitError:
    return LimitError(f"{to_text(expr)[:80]} lies past the limit of 10^±{limits.MAGNITUDE:,}.")


def _division_by_zero(expr: Expr) -> DomainError:
    return DomainError(f"Division by zero: {to_text(expr)[:200]} is 0.")


def _power(node: Power, value: Value, power: Value) -> Value:
    base, exponent = node.parts
    whole = isinstance(power, Fraction) and power.denominator == 1
    if whole and 0 <= power <= 64:
        long = isinstance(value, Fraction) and balls.bits(value) * power > 2 * _EXACT_BITS
        return (ball(value) if long else value) ** int(power)
    base_sign = _sign(value, base)
    if base_sign == 0:
        if (power_sign := _sign(power, exponent)) < 0:
            raise _division_by_zero(base)
        return Fraction(power_sign == 0)
    if base_sign < 0 and not whole:
        if not isinstance(power, Fraction) and power.contains_integer():
            nearest = power.unique_fmpz()
            if nearest is None or not _is_zero(difference(exponent, number(int(nearest)))):
                raise _ImpreciseError
            return _power(node, value, Fraction(int(nearest)))
        raise _outside(Domain(">=", "A root's argument"), base)
    if isinstance(value, Fraction) and isinstance(power, Fraction):
        root = balls.perfect_root(value, power.denominator)
        if root is not None and (
            abs(root) == 1 or balls.bits(root) * abs(power.numerator) < _EXACT_BITS
        ):
            return root**power.numerator
    size = balls.exp(ball(power) * abs(ball(value)).log())
    return -size if base_sign < 0 and power % 2 else size


def _outside(domain: Domain, expr: Expr) -> DomainError:
    value = short_number(approximate(expr))
    rule = "not be negative" if domain.admits(0) else "be positive"
    return DomainError(f"{domain.subject}, {to_text(expr)[:200]}, is {value}, and must {rule}.")


_LARGEST = arb(10) ** limits.MAGNITUDE
_SMALLEST = 1 / _LARGEST


def outcome_of(condition: Condition) -> Outcome:
    """A condition that has no value is not true."""
    try:
        return decide(condition)
    except DomainError:
        return Outcome.FAILS
    except LimitError:
        return Outcome.UNDECIDED
