"""Arrays whose axes have names, with a bound on each entry's error if that is being followed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from theorycheck.core.errors import LimitError

Axis = int
"""An index in force. An inner one has a larger number, and the entries of a vector come last."""
ROW, COLUMN, INNER = 1_000_000, 1_000_001, 1_000_002
CELLS = 40_000_000
_ROUNDING = 1e-15


@dataclass(frozen=True)
class Table:
    values: Any
    axes: tuple[Axis, ...] = ()
    """In rising order."""
    error: Any = None
    """None if it is not followed, or is nothing."""

    def along(self, axes: Sequence[Axis], array: Any = None) -> Any:
        """Its values, or an array of their shape, with length 1 along the axes that it lacks."""
        array = self.values if array is None else array
        return array[tuple(slice(None) if axis in self.axes else None for axis in axes)]

    def renamed(self, axes: Sequence[Axis]) -> "Table":
        order = sorted(range(len(axes)), key=axes.__getitem__)
        return self.mapped(lambda array: array.transpose(order), tuple(sorted(axes)))

    def mapped(self, rule: Callable[[Any], Any], axes: tuple[Axis, ...]) -> "Table":
        """For a rule that only moves entries about."""
        return Table(rule(self.values), axes, None if self.error is None else rule(self.error))

    @property
    def rank(self) -> int:
        """0 for numbers, 1 for vectors and 2 for matrices."""
        return sum(axis >= ROW for axis in self.axes)

    @property
    def radius(self) -> Any:
        return np.zeros_like(self.values) if self.error is None else self.error


def scalar(value: Any) -> Table:
    return Table(np.asarray(value))


def aligned(tables: Sequence[Table]) -> tuple[tuple[Axis, ...], list[Any]]:
    axes = tuple(sorted({axis for table in tables for axis in table.axes}))
    arrays = [table.along(axes) for table in tables]
    if len(axes) > 3 and np.prod(np.broadcast_shapes(*(a.shape for a in arrays))) > CELLS:
        raise LimitError(f"A formula needs more than {CELLS:,} numbers at once.")
    return axes, arrays


def pointwise(rule: Callable[..., Any], tables: Sequence[Table]) -> Table:
    """The error is the sum of what each argument's can do alone, which is right to first order."""
    axes, arrays = aligned(tables)
    values, error = np.asarray(rule(*arrays)), None
    for place, table in enumerate(tables):
        if table.error is not None:
            radius, before, after = (
                table.along(axes, table.error),
                arrays[:place],
                arrays[place + 1 :],
            )
            moved = (rule(*before, arrays[place] + side * radius, *after) for side in (1, -1))
            change = np.fmax(*(abs(each - values) for each in moved)) + _ROUNDING * abs(values)
            error = change if error is None else error + change
    return Table(values, axes, None if error is None else np.asarray(error))


def added(terms: Sequence[tuple[int, Table]]) -> Table:
    axes, arrays = aligned([table for _, table in terms])
    values = np.asarray(
        sum(a if side > 0 else -a for (side, _), a in zip(terms, arrays, strict=True))
    )
    if all(table.error is None for _, table in terms):
        return Table(values, axes)
    errors = (table.along(axes, table.radius + _ROUNDING * abs(table.values)) for _, table in terms)
    return Table(values, axes, np.asarray(sum(errors)))


def contracted(left: Table, right: Table, over: Iterable[Axis] = ()) -> Table:
    """The product, summed along some axes."""
    gone = set(over)
    every = sorted({*left.axes, *right.axes})
    axes = tuple(axis for axis in every if axis not in gone)

    def product(x: Any, y: Any) -> Any:
        if not gone:
            return np.asarray(left.along(axes, x) * right.along(axes, y))
        first, second, kept = ([*map(every.index, own)] for own in (left.axes, right.axes, axes))
        return np.asarray(np.einsum(x, first, y, second, kept, optimize=x.size * y.size > 1e7))

    if not gone and len(axes) > 3:
        aligned([left, right])
    values = product(left.values, right.values)
    if left.error is None and right.error is None:
        return Table(values, axes)
    sizes = abs(left.values), abs(right.values)
    error = product(left.radius + _ROUNDING * sizes[0], sizes[1] + right.radius)
    return Table(values, axes, error + product(sizes[0], right.radius))


def chosen(where: Table, then: Table, otherwise: Table) -> Table:
    axes, (test, *arrays) = aligned([where, then, otherwise])
    if then.error is None and otherwise.error is None:
        return Table(np.where(test, *arrays), axes)
    errors = (table.along(axes, table.radius) for table in (then, otherwise))
    return Table(np.where(test, *arrays), axes, np.where(test, *errors))


def reduced(table: Table, rule: Any, over: Iterable[Axis], initial: float) -> Table:
    """A maximum or a minimum along some axes. Its error is the largest of its members'."""
    places = tuple(table.axes.index(axis) for axis in over)
    axes = tuple(axis for place, axis in enumerate(table.axes) if place not in places)
    values = np.asarray(rule.reduce(table.values, axis=places, initial=initial))
    error = None if table.error is None else np.asarray(table.error.max(axis=places, initial=0))
    return Table(values, axes, error)
