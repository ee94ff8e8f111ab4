"""Comparing one claim with a stream of blocks, keeping only its worst point.

Floats find the candidates. Balls are computed only where a comparison seems to fail, since a
failure that is smaller than its own rounding error is none.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from theorycheck.claims import Claim
from theorycheck.claims.claim import is_aggregate
from theorycheck.evidence.numeric import MEASURED, BallEvaluator, Evaluator, Node, compile_formula
from theorycheck.evidence.results import Point
from theorycheck.formula.printing import to_text
from theorycheck.formula.tree import Comparison, Expr, Formula, Name, children


@dataclass(frozen=True, eq=False)
class Compiled:
    written: Comparison
    scope: str
    smaller: Node
    larger: Node
    shown: dict[str, Node]


def compile_comparison(claim: Claim, condition: Comparison, scope: str = "") -> Compiled:
    def node(expr: Expr) -> Node:
        return compile_formula(claim.expand(expr))

    def leaves(formula: Formula, depth: int) -> list[Name]:
        if isinstance(formula, Name):
            inner = claim.definitions.get(formula.name)
            return [formula, *(leaves(inner, depth - 1) if inner and depth else [])]
        if is_aggregate(formula):
            return []
        return [leaf for part in children(formula) for leaf in leaves(part, depth)]

    shown = {leaf.name: node(leaf) for leaf in leaves(condition, 1)}
    return Compiled(condition, scope, node(condition.smaller), node(condition.larger), shown)


@lru_cache(maxsize=1024)
def _compiled(claim: Claim) -> tuple[list[Compiled], ...]:
    return (
        [compile_comparison(claim, part.condition, part.scope) for part in claim.parts],
        [compile_comparison(claim, condition) for condition in claim.when],
        [compile_comparison(claim, condition) for condition in claim.settled],
    )


def truth(test: Compiled, rounded: BallEvaluator, scope: str, reading: str) -> tuple[Any, Any]:
    """Where a comparison is true, and where it is false, whatever the rounding."""
    smaller, larger = (rounded(side, scope, reading) for side in (test.smaller, test.larger))
    gap, radius = larger.value - smaller.value, larger.radius + smaller.radius
    if test.written.operator == "==":
        return np.abs(gap) <= radius, np.abs(gap) > radius
    if test.written.hides_constant:  # only a sign can defeat every constant
        defeated = (smaller.value > smaller.radius) & (larger.value <= -larger.radius)
        return ~defeated, defeated
    if test.written.strict:
        return gap > radius, gap <= -radius
    return gap >= radius, gap < -radius


@dataclass
class Tally:
    """What one claim has shown so far, under one reading of the constants."""

    claim: Claim
    reading: str
    keep_history: bool = False
    points: int = 0
    slack: float = math.inf
    worst: Point | None = None
    violated: bool = False
    settled: bool = False
    """A violation occurred where the claim's `settled` condition holds."""
    doubt: str = ""
    constant: float | None = None
    history: list[tuple[float, float]] = field(default_factory=list)
    """For each row, its time and the constant that it implies."""
    _finished: set[Compiled] = field(default_factory=set)

    def add(self, plain: Evaluator) -> None:
        parts, guards, _ = _compiled(self.claim)
        if self.claim.eventually:
            self.points, self.slack, self.violated, self.settled = 0, math.inf, False, False
        for part in parts:
            if part in self._finished:
                continue
            sides = [plain(side, part.scope, self.reading) for side in (part.smaller, part.larger)]
            active: Any = True
            for guard in guards:
                low, high = (
                    plain(s, part.scope, self.reading) for s in (guard.smaller, guard.larger)
                )
                active = active & _RELATIONS[guard.written.operator](low, high)
            if self.claim.eventually and not part.written.hides_constant:
                active = active & _last_row(plain, part.scope)
            smaller, larger, active = np.broadcast_arrays(*sides, active)
            if active.shape[:1] in ((), (1,)) and not self.claim.eventually and _rows(plain) > 1:
                self._finished.add(part)  # it does not change from step to step
            if (
                count := int(np.count_nonzero(active))
                if guards or self.claim.eventually
                else active.size
            ):
                self.points += count
                mask = None if count == active.size else active
                compare = self._measure if part.written.hides_constant else self._compare
                compare(plain, part, smaller, larger, mask)

    def _compare(
        self, plain: Evaluator, part: Compiled, smaller: Any, larger: Any, active: Any
    ) -> None:
        gap = larger - smaller
        slack = np.asarray(gap / (np.maximum(np.abs(smaller), np.abs(larger)) + 1e-300))
        equality = part.written.operator == "=="
        if equality:
            slack = -np.abs(slack)
        if active is not None:
            slack = np.where(active, slack, np.inf)
        if math.isnan(least := float(slack.min())):
            undefined = np.isnan(gap) if active is None else np.isnan(gap) & active
            if undefined.any():
                self.doubt = f"{to_text(part.written)} is undefined at some points"
            slack = np.where(np.isnan(slack), np.where(gap < 0, -1, np.inf), slack)
            least = float(slack.min())
        if least >= self.slack and (self.violated and not self.claim.settled):
            return
        if least < (-MEASURED if equality else MEASURED if part.written.strict else 0):
            confirmed = self._confirm(plain, part, slack <= MEASURED)
            if confirmed.any():
                self._keep(plain, part, np.where(confirmed, slack, np.inf), violated=True)
                return
            slack, least = np.maximum(slack, 0), 0
        if least < self.slack and not self.violated:
            self._keep(plain, part, np.maximum(slack, 0), violated=False)

    def _confirm(self, plain: Evaluator, part: Compiled, suspects: Any) -> Any:
        _, guards, finals = _compiled(self.claim)
        rounded = plain.rounded
        true, false = truth(part, rounded, part.scope, self.reading)
        unsure = suspects & ~true & ~false
        if part.written.strict and unsure.any():
            self.doubt = f"{to_text(part.written)} ties within its rounding error"
        elif not part.written.strict and unsure.any():
            sides = (
                rounded(side, part.scope, self.reading) for side in (part.smaller, part.larger)
            )
            if (unsure & ~np.isfinite(sum(side.radius for side in sides))).any():
                self.doubt = f"rounding hides whether {to_text(part.written)}"
        false = maybe = false & suspects
        for guard in guards:
            met, unmet = truth(guard, rounded, part.scope, self.reading)
            false, maybe = false & met, maybe & ~unmet
        if (maybe & ~false).any():
            self.doubt = f"{to_text(part.written)} fails where rounding hides whether it applies"
        final = false
        for condition in finals:
            final = final & truth(condition, rounded, part.scope, self.reading)[0]
        self.settled |= bool(finals and final.any())
        return final if self.settled else false

    def _measure(
        self, plain: Evaluator, part: Compiled, smaller: Any, larger: Any, active: Any
    ) -> None:
        binding = smaller > 0 if active is None else (smaller > 0) & active
        if (hopeless := binding & (larger <= 0)).any():
            confirmed = self._confirm(plain, part, hopeless)
            if confirmed.any():
                self._keep(plain, part, np.where(confirmed, -1.0, np.inf), violated=True)
        ratio = np.where(binding & (larger > 0), smaller / larger, 0)
        if math.isnan(most := float(ratio.max())) or np.isnan(smaller + larger).all():
            self.doubt = f"{to_text(part.written)} is undefined at some points"
            return
        if self.constant is None or most > self.constant:
            self.constant = most
            if not self.violated:
                self.worst = self._point(plain, part, ratio.shape, int(ratio.argmax()))
        if self.keep_history:
            time = np.ravel(plain.read(part.scope, "time"))
            by_row = np.broadcast_to(ratio.max(axis=tuple(range(1, ratio.ndim))), time.shape)
            self.history += zip(time.tolist(), map(float, by_row), strict=True)

    def _keep(self, plain: Evaluator, part: Compiled, slack: Any, *, violated: bool) -> None:
        index = int(slack.argmin())
        if (least := float(slack.flat[index])) < self.slack or (violated and not self.violated):
            self.slack, self.violated = least, violated
            if violated or not self.claim.hides_constant:
                self.worst = self._point(plain, part, slack.shape, index)

    def _point(self, plain: Evaluator, part: Compiled, shape: tuple[int, ...], flat: int) -> Point:
        index = np.unravel_index(flat, shape)

        def at(values: Any) -> float:
            values = np.asarray(values)
            places = zip(index, values.shape, strict=False)
            return float(values[tuple(i if size > 1 else 0 for i, size in places)].flat[0])

        def value(node: Node) -> float:
            return at(plain(node, part.scope, self.reading))

        where = {}
        for name in dict.fromkeys(["step", *_locating(plain)]):
            with suppress(KeyError):
                found = np.asarray(plain.read(part.scope, name))
                if found.ndim == len(shape) and all(np.less_equal(found.shape, shape)):
                    where[name] = at(found)
        if not _locating(plain):
            where |= {f"axis {a} index": int(i) for a, i in enumerate(index) if a and shape[a] > 1}
        sides = [value(part.smaller), value(part.larger)]
        left, right = sides[::-1] if part.written.operator.startswith(">") else sides
        values = {name: value(node) for name, node in part.shown.items()}
        return Point(to_text(part.written), part.scope, where, left, right, values)


_RELATIONS: dict[str, Any] = {
    "<": np.less, ">": np.less, "<=": np.less_equal, ">=": np.less_equal, "==": np.equal,
    "<~": np.less_equal, ">~": np.less_equal,
}  # fmt: skip


def _locating(plain: Evaluator) -> list[str]:
    return [name for name, declared in plain.claims.measurements.items() if declared.locates]


def _rows(plain: Evaluator) -> int:
    try:
        return int(np.size(plain.read("", "step")))
    except KeyError:
        return 1


def _last_row(plain: Evaluator, scope: str) -> Any:
    step = np.asarray(plain.read(scope, "step"))
    return step == step.max()
