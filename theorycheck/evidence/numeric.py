"""Evaluating claims' formulas on measurements.

Formulas compile to a graph in which equal subformulas are one node, so the printed and repaired
forms of a claim share their work. One walk serves three arithmetics: plain floats for speed, balls
to see whether a failure exceeds its rounding error, and (in `identities`) sympy.
"""

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, reduce
from typing import Any

import numpy as np

from theorycheck.claims import Claims
from theorycheck.errors import InputError
from theorycheck.evidence import balls
from theorycheck.evidence.balls import Ball
from theorycheck.evidence.observation import Block
from theorycheck.formula.tree import Call, Expr, Name, Number, Power, Product, Sum

MEASURED = 1e-10
"""The relative error assumed of a measurement that states none, and of a sum over all steps."""
_UNDERFLOW = 1e-250  # below this, a product inside a measurement may have lost its digits

_FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "sqrt": np.sqrt, "log": np.log, "exp": np.exp, "abs": np.abs,
    "min": np.minimum, "max": np.maximum, "power": np.power,
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Node:
    kind: str
    detail: Any
    parts: tuple["Node", ...]
    names: frozenset[str]


@cache
def _node(kind: str, detail: Any, parts: tuple[Node, ...] = ()) -> Node:
    names = frozenset([detail] if kind == "name" else []).union(*(part.names for part in parts))
    return Node(kind, detail, parts, names)


def compile_formula(expr: Expr) -> Node:
    """The node of a formula whose definitions are written out."""
    match expr:
        case Number(value):
            return _node("number", value)
        case Name(name):
            return _node("name", name)
        case Call("sum", (Name(scope), body)):
            return _node("over", scope, (compile_formula(body),))
    parts = tuple(map(compile_formula, expr.parts))
    match expr:
        case Sum((1, -1), (Number(value), Name(name))) if value == 1:
            return _node("complement", name, parts)
        case Sum(signs) | Product(signs):
            return _node(type(expr).__name__.lower(), signs, parts)
        case Power():
            return _node("call", "power", parts)
        case Call(function):
            return _node("running" if function.startswith("running_") else "call", function, parts)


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
        self._known: dict[tuple[Node, str, str], Any] = {}
        self._running: dict[tuple[Node, str, str], Ball] = {}
        self._carried: dict[tuple[Node, str, str], Ball] = {}

    def advance(self, block: Block) -> None:
        self._carried |= {k: Ball(b.value[-1:], b.radius[-1:]) for k, b in self._running.items()}
        self.block, self._running = block, {}
        self.forget()

    def forget(self) -> None:
        """Drop intermediate arrays, to keep memory small and the cache warm."""
        self._known.clear()
        vars(self).pop("rounded", None)

    @cached_property
    def rounded(self) -> "BallEvaluator":
        return BallEvaluator(self)

    def __call__(self, node: Node, scope: str = "", reading: str = "") -> Any:
        key = node, scope, "" if self.varying.isdisjoint(node.names) else reading
        if key not in self._known:
            self._known[key] = self._compute(*key)
        return self._known[key]

    def read(self, scope: str, name: str) -> Any:
        try:
            return self.block(scope, name)
        except KeyError:
            return self.facts(scope, name)

    def _compute(self, node: Node, scope: str, reading: str) -> Any:
        match node.kind:
            case "number":
                return self.number(node.detail)
            case "name":
                return self._name(node.detail, scope, reading)
            case "running":
                return self.running(node, scope, reading)
            case "over":
                terms = self(node.parts[0], node.detail, reading)
                with suppress(KeyError):
                    terms = terms * self.measured(node.detail, "count")
                return self.total(terms, self.claims.scopes[node.detail].axes)
            case "complement":
                with suppress(KeyError):
                    return self.measured(scope, f"1 - {node.detail}")
                return self(node.parts[0]) + -self(node.parts[1], scope, reading)
        values = [self(part, scope, reading) for part in node.parts]
        if node.kind == "call":
            if node.detail in ("min", "max"):
                return reduce(lambda a, b: self.call(node.detail, a, b), values)
            return self.call(node.detail, *values)
        # Small operands first, so that few operations touch the large arrays.
        operands = sorted(zip(node.detail, values, strict=True), key=lambda p: self.size(p[1]))
        if node.kind == "sum":
            return reduce(operator.add, (v if sign > 0 else -v for sign, v in operands))
        one = self.number(Fraction(1))
        return reduce(operator.mul, (v if sign > 0 else one / v for sign, v in operands))

    def _name(self, name: str, scope: str, reading: str) -> Any:
        if name in self.varying:
            return self.number(self.readings[reading][name])
        if name in self.symbols:
            return self.number(self.symbols[name])
        try:
            return self.measured(scope, name)
        except KeyError:
            kind = "measurement" if name in self.claims.measurements else "value for"
            raise InputError(f"The run gives no {kind} '{name}'.") from None

    def number(self, value: Any) -> Any:
        if isinstance(value, Fraction) and max(map(abs, value.as_integer_ratio())) < 2**63:
            return self.dtype(value.numerator) / self.dtype(value.denominator)
        return self.dtype(float(value) if abs(value) < 1e308 else np.inf if value > 0 else -np.inf)

    def measured(self, scope: str, name: str) -> Any:
        return np.asarray(self.read(scope, name), dtype=self.dtype)

    def size(self, value: Any) -> int:
        return int(value.size)

    def call(self, function: str, *arguments: Any) -> Any:
        return _FUNCTIONS[function](*arguments)

    def total(self, terms: Any, axes: int) -> Any:
        return terms.sum(axis=tuple(range(max(1, terms.ndim - axes), terms.ndim)), keepdims=True)

    def running(self, node: Node, scope: str, reading: str) -> Any:
        return self.accumulated(node, scope, reading).value

    def accumulated(self, node: Node, scope: str, reading: str) -> Ball:
        """A running sum or minimum, continued from the last block. Call it for every block."""
        if (key := (node, scope, reading)) not in self._running:
            weight = self.measured(scope, "weight")
            terms, before = self.rounded(node.parts[0], scope, reading), self._carried.get(key)
            value, radius = terms.value + 0 * weight, terms.radius + 0 * weight
            if node.detail == "running_sum":
                radius = (radius + MEASURED * np.abs(value)) * weight
                ball = Ball((value * weight).cumsum(axis=0), radius.cumsum(axis=0))
                self._running[key] = ball + before if before else ball
            else:
                least, widest = np.minimum.accumulate(value), np.maximum.accumulate(radius)
                if before:
                    least, widest = (
                        np.minimum(least, before.value),
                        np.maximum(widest, before.radius),
                    )
                self._running[key] = Ball(least, widest)
        return self._running[key]


class BallEvaluator(Evaluator):
    """The same values as `plain`, with their rounding errors. It serves one block."""

    def __init__(self, plain: Evaluator) -> None:
        super().__init__(plain.claims, plain.symbols, plain.readings, plain.facts, plain.dtype)
        self.plain, self.block = plain, plain.block

    def number(self, value: Any) -> Ball:
        near = self.plain.number(value)
        whole = not isinstance(value, float) and value % 1 == 0 and abs(value) < 2**53
        return Ball(near, 0 * near if whole else balls.ROUNDING * abs(near))

    def measured(self, scope: str, name: str) -> Ball:
        value, kind = self.plain.measured(scope, name), np.asarray(self.read(scope, name)).dtype
        share = max(MEASURED, 16 * float(np.finfo(kind).eps)) if kind.kind == "f" else 0
        radius = share * np.abs(value) + (_UNDERFLOW if share else 0)
        with suppress(KeyError):
            radius = radius + self.read(scope, f"±{name}")
        return Ball(value, radius)

    def size(self, value: Ball) -> int:
        return int(value.value.size)

    def call(self, function: str, *arguments: Ball) -> Ball:
        return balls.apply(_FUNCTIONS[function], *arguments)

    def total(self, terms: Ball, axes: int) -> Ball:
        radius = terms.radius + 64 * balls.ROUNDING * np.abs(terms.value)
        value, radius = np.broadcast_arrays(terms.value, radius)
        return Ball(self.plain.total(value, axes), self.plain.total(radius, axes))

    def running(self, node: Node, scope: str, reading: str) -> Ball:
        return self.plain.accumulated(node, scope, reading)
