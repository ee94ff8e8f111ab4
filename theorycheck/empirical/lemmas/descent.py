"""Descent on the goal's margin, under the hypotheses that are not met by construction.

One batch holds a point and a small step along each direction, and so gives every gradient at once.
With many coordinates the descent keeps to a few smooth directions, which is what lets it reach
sizes in the thousands.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import reduce

import numpy as np

from theorycheck.core.clock import Clock
from theorycheck.empirical.lemmas.space import REACH, Block, Rows, Score, Space
from theorycheck.empirical.lemmas.starts import Point, Random, varied
from theorycheck.formula.whole.batch import Array

CLEAR = -0.02
"""A margin this negative needs no more descent."""
_STEP, _FREE, _PER_ARRAY, _ROWS, _NO_VALUE = 1e-6, 72, 24, 400, 1e3


class _DoneError(Exception):
    pass


def _smooth(length: int) -> Array:
    """A few functions of an index, which resolve both ends finely."""
    if length <= 6:
        return np.eye(length)
    at, near = np.arange(length), np.geomspace(1, length, 5).round() - 1
    knots = np.unique([*near, length // 2, length - 1 - near[1], length - 2])
    hats = [np.interp(at, knots, row) for row in np.eye(len(knots))]
    return np.column_stack([*hats, np.log1p(at) / 2, at / length, (-1.0) ** at])


def _of_array(block: Block, start: Array, random: Random) -> Array:
    bases = [_smooth(length) for length in block.axes]
    counts = [basis.shape[1] for basis in bases]
    chosen = random.permutation(int(np.prod(counts)))[:_PER_ARRAY]
    columns = [
        reduce(
            np.multiply.outer, [basis[:, k] for basis, k in zip(bases, picks, strict=True)]
        ).ravel()
        for picks in zip(*np.unravel_index(chosen, counts), strict=True)
    ]
    return np.column_stack([*columns, start / (1 + abs(start).max()), np.ones(len(start))])


def directions(space: Space, start: Array, random: Random) -> Array:
    """Those along which to move, as columns."""
    if space.count <= _FREE:
        return np.eye(space.count)
    parts = []
    for block in space.blocks:
        entries = start[block.entries]
        own = np.eye(len(entries)) if len(entries) <= 12 else _of_array(block, entries, random)
        parts.append(part := np.zeros((space.count, 1 + own.shape[1])))
        part[block.start, 0], part[block.entries, 1:] = 1, own
    return np.hstack(parts)


def moderated(space: Space, start: Array) -> Array:
    """A point nearer to zero that fails about as clearly, by cheap moves of many coordinates."""
    wanted = max(space.score(np.column_stack([start] * 2)).margin[0] / 3, CLEAR)
    scales = np.isin(np.arange(space.count), [block.start for block in space.blocks])
    groups = [np.ones(space.count, bool), scales, ~scales]
    for block in space.blocks:
        groups.append(own := np.zeros(space.count, bool))
        own[block.start : block.entries.stop] = True
    point = np.clip(start, -REACH, REACH)
    for _ in range(8):
        moves = [point * group * share for group in groups for share in (1, 0.9, 0.6, 0.3, 0.1)]
        shifts = (scales, *(scales & group for group in groups[3:]))
        moves += [scales_of * step for scales_of in shifts for step in (-8, -3, -1, 1, 3, 8)]
        tried = point[:, None] - np.column_stack([0 * point, *moves])
        score = space.score(tried)
        sizes = np.where(
            (score.margin <= wanted) & (score.shortfall == 0), (tried**2).sum(0), np.inf
        )
        if not (best := np.argmin(sizes)):
            break
        point = tried[:, best]
    return point


def climbed(space: Space, start: Array, count: int, random: Random, clock: Clock) -> Point | None:
    """Where random changes lead, if the best of each `count` is kept. This needs no slope."""
    least, misses, found = np.inf, 0, None
    for _ in range(24):
        score = space.score(tried := varied(start, count, random))
        best = np.argmin(merits := score.merits)
        misses = 0 if merits[best] < least - 1e-4 else misses + 1
        if merits[best] <= least and np.isfinite(merits[best]):
            start, least = tried[:, best], merits[best]
            found = found if score.shortfall[best] else Point(space, start, score.margin[best])
        if misses > 2 or (found and found.margin < CLEAR) or not clock.running:
            break
    return found


def _graded(rows: Rows, first: Rows) -> Array:
    """Each gap over its size. Where that is ±1 and so flat, over the size that it began with."""
    flat = ~(abs(first.shares[:, :1]) < 1 - 1e-9)
    return np.where(flat, np.arcsinh(rows.gap / (first.size[:, :1] + 1e-280)), rows.shares)


class Descent:
    """It remembers the best point that it passes which meets the constraints."""

    def __init__(self, space: Space, start: Array, random: Random, clock: Clock) -> None:
        self.space, self.start, self.random, self.clock = space, start, random, clock
        self.along = directions(space, start, random)
        self.best: Point | None = None
        self._at: bytes | None = None
        self._first = self._score(np.zeros(self.along.shape[1]))

    def _score(self, step: Array) -> Score:
        if self._at != step.tobytes():
            point = self.start + self.along @ step
            around = point[:, None] + _STEP * np.pad(self.along, ((0, 0), (1, 0)))
            self._last, self._step = self.space.score(around), step.copy()
            self._at = step.tobytes()
            margin, met = self._last.margin[0], not self._last.shortfall[0]
            if met and (self.best is None or margin < self.best.margin):
                self.best = Point(self.space, point, margin)
        return self._last

    def _with_slopes(self, values: Array, bad: float) -> tuple[Array, Array]:
        slopes = (values[..., 1:] - values[..., :1]) / _STEP
        usable = np.nan_to_num(slopes, nan=0, posinf=0, neginf=0)
        return np.where(np.isfinite(values[..., 0]), values[..., 0], bad), usable

    def _constraints(self, step: Array) -> tuple[Array, Array]:
        rows = _graded(self._score(step).constraints, self._first.constraints)
        return self._with_slopes(rows, -_NO_VALUE)

    def lower(self, *, enough: float = CLEAR) -> Point | None:
        """Descend on one of the goal's comparisons, since one failure is enough."""
        if self.along.size and self._first.unmet[0]:
            self.start = self.start + self.along @ self._restored(np.zeros(self.along.shape[1]))
            self._at = None
            self._first = self._score(np.zeros(self.along.shape[1]))
        margins = np.nan_to_num(self._first.goal.margins[:, 0], nan=np.inf)
        if not (len(margins) and self.along.size):
            return self.best
        # A comparison that always ties has the least margin, and leads nowhere.
        row = np.argmin(np.where(abs(margins) < 1e-13, 2, margins))
        row = row if self.random.random() < 0.5 else self.random.integers(len(margins))

        history: list[float] = []

        def objective(step: Array) -> tuple[Array, Array]:
            score = self._score(step)
            history.append(least := self.best.margin if self.best else np.inf)
            # At its present pace it will not reach zero, or it has run into a case of equality.
            stalled = len(history) > 8 and history[-9] - least < 0.01 * least < np.inf
            lost = len(history) > 30 and least == np.inf
            if (
                least < enough
                or lost
                or (not score.shortfall[0] and (stalled or abs(least) < 1e-13))
            ):
                raise _DoneError
            graded = _graded(score.goal, self._first.goal)[row]
            graded = -abs(graded) if score.goal.equal[row] else graded
            # Near ±1 the sides are far apart, but the log of their ratio has a slope.
            stretched = np.arctanh(np.clip(graded, -1 + 1e-15, 1 - 1e-15))
            flat = not abs(margins[row]) < 1 - 1e-9
            return self._with_slopes(graded if flat else stretched, _NO_VALUE)

        self._minimize(objective, self._constraints, self._first.constraints.equal)
        if self._last.unmet[0] and not (self.best and self.best.margin <= self._last.margin[0]):
            self._restored(self._step)
        return self.best

    def _restored(self, step: Array) -> Array:
        """A step nearby that meets the constraints, if Newton's method finds one."""
        equal, last = self._first.constraints.equal, np.inf
        for _ in range(16):
            if not ((unmet := self._score(step).unmet[0]) and unmet < 3 * last):
                break
            values, slopes = self._constraints(step)
            wanted = np.where(equal, 0, 1e-6 + 0.1 * np.minimum(abs(values), 0.1)) - values
            active = equal | (values < 1e-9)
            move = np.linalg.lstsq(slopes[active], wanted[active], rcond=1e-5)[0]
            if not (move.any() and self.clock.running):
                break
            step, last = step + move / max(abs(move).max() / 1.5, 1), min(unmet, last)
        return step

    def tidy(self) -> Array:
        """The point with the most moderate values that keeps a good share of the failure."""
        row = np.nanargmin(self._first.goal.margins[:, 0])
        wanted, found = max(self._first.margin[0] / 3, CLEAR), self.start

        def objective(step: Array) -> tuple[Array, Array]:
            nonlocal found
            point, score = self.start + self.along @ step, self._score(step)
            fails = not score.shortfall[0] and score.margin[0] <= wanted / 2
            found = point if fails and point @ point < found @ found else found
            return point @ point / len(point), 2 * point @ self.along / len(point)

        def constraints(step: Array) -> tuple[Array, Array]:
            values, slopes = self._constraints(step)
            kept, slope = self._with_slopes(
                self._score(step).goal.margins[row] / wanted - 1, -_NO_VALUE
            )
            return np.append(values, kept), np.vstack([slopes, slope])

        if self.along.size and wanted < 0:
            room = min(-wanted / 4, 1e-2)
            self._minimize(
                objective, constraints, np.append(self._first.constraints.equal, False), room
            )
        return found

    def _minimize(
        self,
        objective: Callable[[Array], tuple[Array, Array]],
        constraints: Callable[[Array], tuple[Array, Array]],
        equal: Array,
        room: float | None = None,
    ) -> None:
        """`room` is by how much to meet inequalities, so that rounding will not break them."""
        from scipy.optimize import minimize  # which a cached `verify` need not load

        spare = self.random.choice([1e-4, 1e-7, 1e-7, 0]) if room is None else room
        tight = abs(constraints(step := np.zeros(self.along.shape[1]))[1]).sum(axis=1) == 0
        spare = np.where(equal | tight, 0, spare)  # what no step moves cannot be given room

        def timed(step: Array) -> tuple[Array, Array]:
            if not self.clock.running:
                raise _DoneError
            return objective(step)

        def penalized(step: Array, weight: float) -> tuple[Array, Array]:
            (value, slope), (values, slopes) = timed(step), constraints(step)
            short = np.where(equal, values, np.minimum(values - spare - 1 / weight, 0))
            return value + weight * short @ short, slope + 2 * weight * short @ slopes

        with suppress(_DoneError):
            if 0 < len(equal) <= _ROWS and equal.sum() < len(step) and self.random.random() < 0.8:
                stated = [
                    {
                        "type": kind,
                        "fun": lambda step, rows=rows: (constraints(step)[0] - spare)[rows],
                        "jac": lambda step, rows=rows: constraints(step)[1][rows],
                    }
                    for kind, rows in (("eq", equal), ("ineq", ~equal))
                    if rows.any()
                ]
                options = {"maxiter": 60, "ftol": 1e-10}
                minimize(timed, step, jac=True, method="SLSQP", constraints=stated, options=options)  # type: ignore[call-overload]
                return
            for weight in (1e1, 1e3, 1e5, 1e8) if len(equal) else (1.0,):
                options = {"maxfun": 40 if len(equal) else 80, "ftol": 1e-11, "gtol": 1e-10}
                step = minimize(penalized, step, (weight,), "L-BFGS-B", True, options=options).x  # type: ignore[call-overload]
