"""Evaluating claims' formulas on measurements.

One fold serves three arithmetics: plain floats for speed, intervals to see what rounding leaves
certain, and (in `identities`) sympy. The value of each part is kept under all that it depends on,
so the printed and repaired forms of a claim share their work.
"""

import math
import operator
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from theorycheck.core.errors import InputError
from theorycheck.formula.fold import Fold, Signed
from theorycheck.formula.intervals import WHOLE, Interval
from theorycheck.formula.operators import Function, function_of
from theorycheck.formula.tree import (
    Call,
    Expr,
    Name,
    Number,
    Power,
    Product,
    Reduction,
    Sum,
    children,
    names,
    walk_scopes,
    with_children,
)
from theorycheck.theory.claims import Claims
from theorycheck.theory.evaluating import screening
from theorycheck.theory.evaluating.observation import MEMBERS, Block
from theorycheck.theory.evaluating.screening import Key, complement

MEASURED = 1e-10
"""The relative error assumed of a measurement that states none."""
_SMALL = 8192  # entries of a value that is kept for the other claims of its block
_UNDERFLOW = 1e-250  # below this, a product inside a measurement may have lost its digits


class Allowance(Enum):
    """How far a measurement may lie from what was recorded. The value caps its relative error."""

    NONE = 0.0
    FORGIVEN = 0.002
    """A comparison that misses by no more than this allows still passes."""
    FULL = 0.5
    """A comparison fails only if it misses by more than this allows."""


def to_float(value: int | Fraction | float) -> float:
    """The nearest double, but infinite past the largest, and zero only for zero."""
    sign = 1 if value > 0 else -1
    try:
        return float(value) or (sign * math.ulp(0) if value else 0.0)
    except OverflowError:
        return sign * math.inf


def to_floats(values: Any) -> Any:
    """An array in which Python's own fractions and long integers have become doubles."""
    values = np.asarray(values)
    return np.vectorize(to_float, otypes=[float])(values) if values.dtype.hasobject else values


@cache
def shared(expr: Expr) -> Expr:
    """The same formula, in which equal parts are one object, and so are quick to look up."""
    return with_children(expr, list(map(shared, children(expr))))


@cache
def _sources(expr: Expr, scope: str) -> set[tuple[str, str]]:
    """The scopes and names from which it may read."""
    return {
        (at, node.name if isinstance(node, Name) else "count" if node.over else "weight")
        for node, at in walk_scopes(expr, scope)
        if isinstance(node, Name | Reduction)
    }


class Evaluator:
    """Values in floats, on one block at a time, under one of several readings of the constants."""

    def __init__(
        self,
        claims: Claims,
        symbols: Mapping[str, Any],
        readings: Mapping[str, Mapping[str, float]],
        facts: Block,
        dtype: Any = np.float64,
    ) -> None:
        self.claims, self.symbols, self.readings = claims, symbols, readings
        self.facts = self.block = facts
        self.dtype = dtype
        self.varying = frozenset(name for values in readings.values() for name in values)
        self._given = self.varying.union(symbols)
        self._known: dict[Key, Any] = {}
        self._large: list[Key] = []
        self._read: dict[tuple[str, str], Any] = {}
        self._constants: dict[Key, Any] = {}
        self._within: dict[Allowance, BallEvaluator] = {}
        self._running: dict[Key, dict[Allowance, Interval]] = {}
        self._carried: dict[Key, dict[Allowance, Interval]] = {}
        self.screened: dict[Key, Any] = {}
        """What `screening` has found on this block."""

    def advance(self, block: Block) -> None:
        for key, found in self._running.items():
            self._carried[key] = {  # copies, since a view would keep all the rows alive
                k: Interval(v.low[-1:].copy(), v.high[-1:].copy()) for k, v in found.items()
            }
        self._running = {}
        self.screened = {k: v for k, v in self.screened.items() if k in self._constants}
        self._move_to(block)

    def _move_to(self, block: Block) -> None:
        self.block, self._known, self._read, self._large = block, {}, {}, []
        for balls in self._within.values():
            balls._move_to(block)
            balls.exceeds_forgiven = False

    def forget(self) -> None:
        """Drop the large intermediate arrays, to keep memory small and the cache warm."""
        while self._large:
            del self._known[self._large.pop()]
        for balls in self._within.values():
            balls.forget()

    def within(self, allowance: Allowance) -> "BallEvaluator":
        if allowance not in self._within:
            self._within[allowance] = BallEvaluator(self, allowance)
        return self._within[allowance]

    @property
    def rounded(self) -> "BallEvaluator":
        return self.within(Allowance.FULL)

    def is_constant(self, node: Expr) -> bool:
        return not node.aggregates and self._given.issuperset(names(node))

    def key(self, node: Expr, scope: str, reading: str) -> Key:
        """Leaves out what the node's value does not depend on."""
        reading = "" if self.varying.isdisjoint(names(node)) else reading
        return node, "" if self.is_constant(node) else scope, reading

    def __call__(self, node: Expr, scope: str = "", reading: str = "") -> Any:
        key = self.key(node, scope, reading)
        known = self._known if key[1] or not self.is_constant(node) else self._constants
        if (found := known.get(key)) is None:
            found = known[key] = _At(self, *key[1:]).compute(node)
            if known is self._known and self.size(found) > _SMALL:
                self._large.append(key)
        return found

    def given(self, name: str, scope: str, reading: str) -> Any:
        """A name's value as it was handed over, before any rounding."""
        if name in self.varying:
            return self.readings[reading][name]
        return self.symbols[name] if name in self.symbols else self.read(scope, name)

    def is_rounded(self, node: Expr, scope: str, reading: str) -> bool:
        """Whether any value in it came with an error of its own, as a float does."""
        for inner, name in _sources(node, scope):
            with suppress(KeyError):
                floating = np.asarray(self.given(name, inner, reading)).dtype.kind == "f"
                if floating or self.has(inner, f"±{name}"):
                    return True
        return False

    def is_blurred(self, node: Expr, scope: str, reading: str) -> bool:
        """Whether it is no more accurate than a measured float, as 2·x is and 1e20 + x is not."""
        if isinstance(node, Name):
            return np.asarray(self.given(node.name, scope, reading)).dtype.kind == "f"
        if isinstance(node, Reduction):
            return self.is_blurred(node.term, node.over or scope, reading)
        if isinstance(node, Number) or (isinstance(node, Call) and function_of(node).magnifies):
            return False
        if (name := complement(node)) and self.has(scope, name):
            return True
        parts = node.parts[:1] if isinstance(node, Power) else node.parts
        blurred = (self.is_blurred(part, scope, reading) for part in parts)
        return any(blurred) if isinstance(node, Product) else all(blurred)

    def has(self, scope: str, name: str) -> bool:
        with suppress(KeyError):
            return self.read(scope, name) is not None
        return False

    def read(self, scope: str, name: str) -> Any:
        if (key := (scope, name)) not in self._read:
            self._read[key] = None
            for source in (self.block, self.facts):
                with suppress(KeyError):
                    self._read[key] = source(scope, name)
                    break
        if (found := self._read[key]) is None:
            raise KeyError(name)
        return found

    def members(self, scope: str) -> Any:
        """Which of the points that the block gives belong to the scope."""
        with suppress(KeyError):
            if scope:
                return np.asarray(self.block(scope, MEMBERS + scope), dtype=bool)
        return np.True_

    def named(self, name: str, scope: str, reading: str) -> Any:
        if name in self._given:
            return self.number(self.given(name, scope, reading))
        try:
            return self.measured(scope, name)
        except KeyError:
            kind = "measurement" if name in self.claims.measurements else "value for"
            raise InputError(f"The run gives no {kind} '{name}'.") from None

    def number(self, value: Any) -> Any:
        if isinstance(value, Fraction) and max(map(abs, value.as_integer_ratio())) < 2**63:
            return self.dtype(value.numerator) / self.dtype(value.denominator)
        return self.dtype(to_float(value))

    def measured(self, scope: str, name: str) -> Any:
        values = self.read(scope, name)
        return np.asarray(values if self.dtype is object else to_floats(values), dtype=self.dtype)

    def size(self, value: Any) -> int:
        return int(value.size)

    def power(self, base: Any, exponent: Any) -> Any:
        return np.power(base, exponent)

    def call(self, function: Function, arguments: list[Any]) -> Any:
        return function.apply(partial(function.floats, np), arguments)

    def zero_outside(self, members: Any, terms: Any) -> Any:
        return np.where(members, terms, 0)

    def total(self, terms: Any, axes: int) -> Any:
        return terms.sum(axis=tuple(range(max(1, terms.ndim - axes), terms.ndim)), keepdims=True)

    def running_error(self, node: Expr, scope: str, reading: str) -> Any:
        return self.accumulated(node, scope, reading)[Allowance.NONE].width

    def running(self, node: Expr, scope: str, reading: str) -> Any:
        found = self.accumulated(node, scope, reading)[Allowance.NONE]
        return found.low / 2 + found.high / 2

    def accumulated(self, node: Expr, scope: str, reading: str) -> dict[Allowance, Interval]:
        """A running sum or minimum, continued from the last block. Call it for every block."""
        if (key := (node, scope, reading)) not in self._running:
            before = self._carried.get(key, {})
            found = self._running[key] = {
                allowance: self.within(allowance).continued(key, before.get(allowance))
                for allowance in (Allowance.NONE, Allowance.FULL)
            }
            allowance = Allowance.FORGIVEN
            if self.rounded.exceeds_forgiven or before.get(allowance):
                earlier = before.get(allowance, before.get(Allowance.FULL))
                found[allowance] = self.within(allowance).continued(key, earlier)
        return self._running[key]


@dataclass
class _At(Fold[Any]):
    """An evaluator's arithmetic at the points of one scope."""

    evaluator: Evaluator
    scope: str
    reading: str

    def compute(self, node: Expr) -> Any:
        if name := complement(node):
            with suppress(KeyError):
                return self.evaluator.measured(self.scope, name)
        return super().of(node)

    def of(self, expr: Expr) -> Any:
        return self.evaluator(expr, self.scope, self.reading)

    def number(self, node: Number) -> Any:
        return self.evaluator.number(node.value)

    def name(self, node: Name) -> Any:
        return self.evaluator.named(node.name, self.scope, self.reading)

    def _by_size(self, operands: Signed[Any]) -> Signed[Any]:
        """Small operands first, so that few operations touch the large arrays."""
        return sorted(operands, key=lambda pair: self.evaluator.size(pair[1]))

    def sum(self, node: Sum, terms: Signed[Any]) -> Any:
        return reduce(operator.add, (v if sign > 0 else -v for sign, v in self._by_size(terms)))

    def product(self, node: Product, factors: Signed[Any]) -> Any:
        (sign, product), *others = self._by_size(factors)
        product = product if sign > 0 else self.evaluator.number(Fraction(1)) / product
        for sign, value in others:
            product = product * value if sign > 0 else product / value
        return product

    def power(self, node: Power, base: Any, exponent: Any) -> Any:
        return self.evaluator.power(base, exponent)

    def call(self, node: Call, function: Function, arguments: list[Any]) -> Any:
        return self.evaluator.call(function, arguments)

    def reduction(self, node: Reduction) -> Any:
        if not node.over:
            return self.evaluator.running(node, self.scope, self.reading)
        terms = self.evaluator(node.term, node.over, self.reading)
        with suppress(KeyError):
            terms = terms * self.evaluator.measured(node.over, "count")
        if (members := self.evaluator.members(node.over)) is not np.True_:
            terms = self.evaluator.zero_outside(members, terms)
        return self.evaluator.total(terms, self.evaluator.claims.scopes[node.over].axes)


class BallEvaluator(Evaluator):
    """Intervals around the values of `plain`. It follows that one from block to block."""

    def __init__(self, plain: Evaluator, allowance: Allowance) -> None:
        super().__init__(plain.claims, plain.symbols, plain.readings, plain.facts, plain.dtype)
        self.plain, self.block, self.allowance = plain, plain.block, allowance
        self.exceeds_forgiven = False
        """Some measurement that it has read was allowed more than is forgiven."""

    def read(self, scope: str, name: str) -> Any:
        return self.plain.read(scope, name)

    def number(self, value: Any) -> Interval:
        near = self.plain.number(value)
        exact = not isinstance(value, float) and to_float(value) == value == float(near)
        return Interval.near(near, exact=exact)

    def measured(self, scope: str, name: str) -> Interval:
        value, given = self.plain.measured(scope, name), np.asarray(self.read(scope, name))
        if given.dtype.kind != "f":
            found = Interval.near(value, exact=(abs(value) < WHOLE) & (given % 1 == 0))
        elif given.itemsize > value.itemsize:
            found = Interval.near(value, exact=given == value)
        else:  # an infinity stands for whatever is too large for its type
            largest = np.finfo(given.dtype).max
            found = Interval(np.minimum(value, largest), np.maximum(value, -largest))
        if self.allowance is Allowance.NONE:
            return found
        radius = self._error(scope, value, given.dtype) if given.dtype.kind == "f" else 0
        with suppress(KeyError):
            radius = radius + abs(to_floats(self.read(scope, f"±{name}")))
        if not np.any(radius):
            return found
        return (found + Interval(-radius, radius)).only(np.isfinite(radius))

    def _error(self, scope: str, value: Any, kind: np.dtype[Any]) -> Any:
        """What a float is allowed: 16 roundings, and if it is narrow, half of one a step so far."""
        limits, share = np.finfo(kind), MEASURED
        if kind.itemsize < 8:
            roundings = 16
            with suppress(KeyError):
                roundings = roundings + abs(self.plain.measured(scope, "step")) / 2
            share = np.minimum(float(limits.eps) * roundings, self.allowance.value)
            self.exceeds_forgiven |= bool(np.any(share > Allowance.FORGIVEN.value))
        return share * abs(value) + max(_UNDERFLOW, 16 * float(limits.smallest_subnormal))

    def size(self, value: Interval) -> int:
        return int(value.low.size)

    def power(self, base: Interval, exponent: Interval) -> Interval:
        return base**exponent

    def call(self, function: Function, arguments: list[Interval]) -> Interval:
        found = function.apply(partial(function.intervals, partial(function.floats, np)), arguments)
        return found.only(function.domain.admits(arguments[0].low)) if function.domain else found

    def zero_outside(self, members: Any, terms: Interval) -> Interval:
        return Interval(np.where(members, terms.low, 0), np.where(members, terms.high, 0))

    def total(self, terms: Interval, axes: int) -> Interval:
        return terms.added_up(
            partial(self.plain.total, axes=axes), math.prod(terms.low.shape[1:][-axes:])
        )

    def running(self, node: Expr, scope: str, reading: str) -> Interval:
        found = self.plain.accumulated(node, scope, reading)
        return found.get(self.allowance, found[Allowance.FULL])

    def _terms(self, node: Expr, scope: str, reading: str) -> Interval:
        """Every block needs these, so floats stand in where their own error is negligible."""
        if self.allowance is Allowance.NONE and self.plain.is_blurred(node, scope, reading):
            error = screening.relative_error(self.plain, node, scope, reading)
            if error < MEASURED:
                radius = error * abs(value := self.plain(node, scope, reading))
                return Interval(value - radius, value + radius)
        found: Interval = self(node, scope, reading)
        return found

    def continued(self, key: Key, before: Interval | None) -> Interval:
        node, scope, reading = key
        assert isinstance(node, Reduction)
        terms, weight = self._terms(node.term, scope, reading), self.measured(scope, "weight")
        if node.function == "running_sum":
            is_plain = weight.whole.all() and (weight.low == 1).all()
            if not (is_plain and np.broadcast(terms.low, weight.low).shape == terms.low.shape):
                terms = terms * weight
            found = terms.added_up(partial(np.cumsum, axis=0), len(terms.low))
            return found + before if before else found
        ends = (np.minimum.accumulate(end + 0 * weight.low) for end in (terms.low, terms.high))
        found = Interval(*ends)
        return found.endwise(np.minimum, before) if before else found
