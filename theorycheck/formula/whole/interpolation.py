"""A function of a class, known by its value and gradient at some points. This is trusted.

The triples stand for a function only if they meet conditions under which a differentiable function
of the class passes through them all. docs/internals/functions.md says why those suffice.

An irrational point cannot be shown to equal a listed one. So within a tiny box around each listed
point the function is its tangent, bent by μ. Two points of one box then lie on a member of the
class, and so meet the conditions. Points of different boxes are checked with balls as wide as the
boxes. Hence all the answers ever given lie on one function, whatever was asked, and however often.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import permutations
from typing import Any, Generic, NamedTuple, TypeVar

from flint import arb

from theorycheck.core.errors import DomainError
from theorycheck.formula.certain import (
    ZERO,
    ImpreciseError,
    Real,
    is_exact,
    root,
    sign,
    squared_norm,
    total,
)
from theorycheck.formula.matrices import Array
from theorycheck.formula.symbols import Symbol
from theorycheck.formula.tree import Call, Expr, number

T = TypeVar("T")
REACH = 10**15
"""A box's half-width is the largest listed coordinate, divided by this."""


class Triple(NamedTuple):
    point: Any
    value: Any
    gradient: Any


class Class(NamedTuple, Generic[T]):
    """The parameters of a class of functions. None stands for a property that is not asked."""

    convexity: T | None
    """μ, which is 0 for a function that is only convex."""
    smoothness: T | None
    slope: T | None


def class_of(symbol: Symbol, value: Callable[[Expr], T]) -> Class[T]:
    """Of a property that is stated twice, the stronger counts."""

    def strongest(pick: str, *traits: str) -> T | None:
        stated = [(*t.parameters, number(0))[0] for t in symbol.traits if t.name in traits]
        return value(Call(pick, tuple(stated)) if stated[1:] else stated[0]) if stated else None

    convexity = strongest("max", "convex", "strongly_convex")
    return Class(convexity, strongest("min", "smooth"), strongest("min", "lipschitz"))


def tangent(triple: Triple, step: Array, bend: Real | None) -> Triple:
    """The triple one step along the tangent at this one, with this curvature."""
    point, value = triple.point + step, triple.value + total(triple.gradient * step)
    if bend is None or bend == 0:
        return Triple(point, value, triple.gradient)
    return Triple(point, value + bend * squared_norm(step) / 2, triple.gradient + step * bend)


class Interpolant:
    """It raises DomainError unless some function of the class passes through the triples."""

    def __init__(self, name: str, bounds: Class[Real], triples: Sequence[Triple]) -> None:
        self.name, self.bounds, self.triples = name, bounds, triples
        self._listed = {tuple(t.point): t for t in triples if all(map(is_exact, t.point))}
        self._boxes_fit = False
        self._require_members()
        self._require_fit(triples)

    def at(self, point: Array) -> Triple:
        if all(map(is_exact, point)) and (found := self._listed.get(tuple(point))):
            return found
        unsure = False
        for triple in self.triples:
            step = point - triple.point
            if all(abs(x) <= self._radius for x in step):
                self._require_boxes(point)
                return tangent(triple, step, self.bounds.convexity)
            unsure = unsure or not any(abs(x) > self._radius for x in step)
        if unsure:
            raise ImpreciseError
        where = ", ".join(arb(x).str(6, radius=False) for x in point[:8])
        raise DomainError(f"The setting does not give {self.name} at the point ({where}).")

    @cached_property
    def _radius(self) -> Real:
        sizes = [arb(x).abs_upper() for triple in self.triples for x in triple.point]
        return (max(sizes, default=arb(0)) / REACH).abs_upper()

    def _require_boxes(self, like: Array) -> None:
        if not self._boxes_fit:
            box = like.copy()
            box.fill(arb(0, self._radius))
            self._require_fit([tangent(t, box, self.bounds.convexity) for t in self.triples])
            self._boxes_fit = True

    def _require_members(self) -> None:
        convexity, smoothness, slope = self.bounds
        if any(sign(bound) < 0 for bound in self.bounds if bound is not None):
            raise DomainError(f"A parameter of the class of {self.name} is negative.")
        if convexity is not None and sign(convexity):
            if slope is not None:
                raise DomainError(f"{self.name} cannot be both strongly convex and Lipschitz.")
            if smoothness is not None and sign(smoothness - convexity) < 0:
                raise DomainError(f"{self.name} cannot be more strongly convex than it is smooth.")

    def _require_fit(self, triples: Sequence[Triple]) -> None:
        slope = self.bounds.slope
        for place, triple in enumerate(triples, 1):
            if slope is not None and sign(slope * slope - squared_norm(triple.gradient)) < 0:
                raise DomainError(f"The gradient of {self.name} at its point {place} is too long.")
        for (i, first), (j, second) in permutations(enumerate(triples, 1), 2):
            if not _fits(self.bounds, first, second):
                problem = f"passes through its points {min(i, j)} and {max(i, j)}"
                raise DomainError(f"No function of the class of {self.name} {problem}.")


def _fits(bounds: Class[Real], a: Triple, b: Triple) -> bool:
    """The condition on one ordered pair."""
    convexity, smoothness, slope = bounds
    least = convexity if convexity is not None else ZERO if smoothness is None else -smoothness
    step = a.point - b.point
    below = tangent(b, step, least)
    height, turn = a.value - below.value, squared_norm(a.gradient - below.gradient)
    if smoothness is not None:
        slack = 2 * (smoothness - least) * height - turn
        if convexity is None and slope is not None:
            steepest = squared_norm((a.gradient + b.gradient - step * smoothness) / 2)
            if sign(steepest - slope * slope) > 0:
                excess = root(steepest) - slope
                slack -= 4 * excess * excess
        return sign(height) >= 0 and sign(slack) >= 0
    if height == 0 and turn == 0:
        return True
    if convexity is not None:
        return sign(height) > 0
    if slope is not None:
        rise = a.value - b.value
        return sign(slope * slope * squared_norm(step) - rise * rise) > 0
    return sign(squared_norm(step)) > 0
