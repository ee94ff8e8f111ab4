"""Each name of a construction as a table: from whoever gives it, or else from its formula."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from theorycheck.core.errors import LimitError
from theorycheck.formula.tree import Expr
from theorycheck.formula.whole.signature import Signature
from theorycheck.models.constructed import tables
from theorycheck.models.constructed.evaluating import Evaluator
from theorycheck.models.constructed.tables import COLUMN, ROW, Table, scalar
from theorycheck.theory.construction import Construction

Given = Callable[[str], Any]
"""From a name, or `±name`, to an array with an axis for each of its indices. Or KeyError."""
_DRIFT = 1e-14
"""What each step may add to the error of a recurrence, relative to its largest entry."""
_GIVEN = 1e-15
_WINDOWS = 6


@dataclass(eq=False)
class Values:
    """All that is known of one run. The axes of a table are 0, 1, … for its indices, in order."""

    construction: Construction
    numbers: Mapping[str, Any]
    given: Given
    dtype: Any = np.float64
    ranges: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)
    """For an axis that is not its whole range in order: its values, and how many each counts."""
    runs_itself: bool = True
    """Otherwise there is one window of steps, and what it is not given is not worked out."""
    plain: "Values | None" = None
    """If errors are followed here, the same run without them."""

    def __post_init__(self) -> None:
        self._history: dict[str, list[Any]] = self.plain._history if self.plain else {}
        self._windows: dict[bytes, Window] = {}

    @cached_property
    def with_errors(self) -> "Values":
        fields = (self.construction, self.numbers, self.given, self.dtype, self.ranges)
        return Values(*fields, self.runs_itself, plain=self)

    @cached_property
    def fixed(self) -> "Window":
        """For the names that do not depend on the step."""
        return Window(self, np.zeros(0))

    def release(self) -> None:
        """Its windows refer back to it, so their arrays would wait for the garbage collector."""
        if "with_errors" in vars(self):
            self.with_errors.release()
        vars(self).clear()

    def window(self, steps: Any) -> "Window":
        found = self._windows.pop(key := np.asarray(steps, float).tobytes(), None)
        self._windows[key] = found or Window(self, np.asarray(steps))
        for stale in list(self._windows)[:-_WINDOWS]:
            del self._windows[stale]
        return self._windows[key]

    def labels(self, axis: str) -> Any:
        """The values of an index other than the step."""
        index = self.construction.indices[axis]
        if index.axis in self.ranges or index.values:
            return (
                self.ranges[index.axis][0] if index.axis in self.ranges else np.array(index.values)
            )
        assert index.high
        low, high = (int(self.fixed.of(end).values) for end in (index.low, index.high))
        return _counted(low, high)

    def recurrence(self, name: str, steps: Any) -> Table:
        if not self.runs_itself:
            raise KeyError(name)
        run, known = self.plain or self, self._history.setdefault(name, [])
        start, step = self.construction.signature.families[name]
        place = self.construction.axes[name].index(self.construction.time)
        while len(known) <= steps.max(initial=0):
            window = run.window([max(len(known) - 1, 0)])
            member = window.spread(name, (step if known else start).body)
            known.append(member.values.take(0, axis=place))
            if len(known) * known[0].size > tables.CELLS:
                raise LimitError(f"The steps of {name} pass {tables.CELLS:,} numbers. Take fewer.")
        values = np.stack([known[int(at)] for at in steps], axis=place)
        rank = values.ndim - len(self.construction.axes[name])
        axes = (*range(values.ndim - rank), *(ROW, COLUMN)[:rank])
        if not self.plain:
            return Table(values, axes)
        others = tuple(axis for axis in range(values.ndim) if axis != place)
        size = abs(values).max(axis=others, keepdims=True)
        error = _DRIFT * size * (100 + np.expand_dims(steps, others))
        return Table(values, axes, np.broadcast_to(error, values.shape))


def _counted(low: int, high: int) -> Any:
    if high - low > tables.CELLS:
        raise LimitError(f"An index has more than {tables.CELLS:,} values.")
    return np.arange(low, max(high + 1, low))


class Window:
    """The tables of a run over some of its steps."""

    def __init__(self, run: Values, steps: Any) -> None:
        self.run, self.steps, self.dtype = run, steps, run.dtype
        self.construction = run.construction
        self.signature: Signature = run.construction.signature
        self._known: dict[str, Table] = {}

    def labels(self, axis: str) -> Any:
        return self.steps if axis == self.construction.time else self.run.labels(axis)

    def evaluator(self, axes: Sequence[str]) -> Evaluator:
        labels = (self.labels(axis).astype(self.dtype) for axis in axes)
        return Evaluator(
            self, {a: Table(x, (k,)) for k, (a, x) in enumerate(zip(axes, labels, strict=True))}
        )

    def of(self, formula: Expr) -> Table:
        return self.evaluator(()).of(formula)

    def spread(self, name: str, body: Expr) -> Table:
        """A formula for this name, with every one of its axes."""
        own = self.construction.axes.get(name, ())
        found = self.evaluator(own).of(body)
        axes = (*range(len(own)), *(axis for axis in found.axes if axis >= ROW))
        sizes = tuple(len(self.labels(axis)) for axis in own)

        def full(array: Any) -> Any:
            return np.broadcast_to(wide := found.along(axes, array), sizes + wide.shape[len(own) :])

        return found.mapped(full, axes)

    def value(self, name: str) -> Table:
        if (
            self.construction.time not in self.construction.axes.get(name, ())
            and self is not self.run.fixed
        ):
            return self.run.fixed.value(name)
        if name not in self._known:
            self._known[name] = self._worked_out(name)
        return self._known[name]

    def _worked_out(self, name: str) -> Table:
        run, count = self.run, len(self.construction.axes.get(name, ()))
        if name in run.numbers and name in self.signature.symbols:
            return scalar(self.dtype(run.numbers[name]))
        with suppress(KeyError):
            values = np.asarray(run.given(name), self.dtype)
            axes = (*range(count), *(ROW, COLUMN)[: values.ndim - count])
            return Table(values, axes, self._error_of(name, values) if run.plain else None)
        if not run.runs_itself and name in self.construction.arrays:
            raise KeyError(name)  # an engine keeps no vectors, and so gives what comes of them
        if name in self.construction.recurrences:
            return run.recurrence(name, self.steps)
        if name in self.signature.definitions:
            return self.of(self.signature.definitions[name])
        return self.spread(name, self.signature.families[name][0].body)

    def _error_of(self, name: str, values: Any) -> Any:
        with suppress(KeyError):
            return self.run.given(f"±{name}")
        return _GIVEN * abs(values) if self.run.runs_itself and (values % 1).any() else None

    def points(self, index: str, low: int, high: int) -> tuple[Any, Any]:
        declared = self.construction.indices.get(index)
        values, counts = self.run.ranges.get(declared.axis if declared else "", (None, None))
        if counts is None:
            return _counted(low, high), None
        inside = (low <= values) & (values <= high)
        return values[inside], counts[inside]

    def member(self, name: str, indices: Sequence[Table]) -> Table:
        axes, source = self.construction.axes[name], self
        if self.construction.time in axes:
            wanted = indices[axes.index(self.construction.time)].values
            if not np.array_equal(wanted, self.steps):
                if not self.run.runs_itself:
                    raise KeyError(name)
                source = self.run.window(np.unique(wanted[wanted >= 0]))
        return _picked(source.value(name), [source.labels(axis) for axis in axes], indices)


def _picked(table: Table, labels: Sequence[Any], indices: Sequence[Table]) -> Table:
    """The members at these indices. One that there is not is NaN."""
    entries = table.axes[len(indices) :]
    pairs = list(zip(labels, indices, strict=True))
    in_order = all(len(at.axes) == 1 and np.array_equal(own, at.values) for own, at in pairs)
    if in_order and len(axes := {at.axes[0]: None for at in indices}) == len(indices):
        return table.renamed((*axes, *entries))
    outer, arrays = tables.aligned(indices)
    places, exists = [], np.True_
    for own, at in zip(labels, arrays, strict=True):
        order = np.argsort(own)
        places.append(order[np.searchsorted(own, at, sorter=order).clip(max=len(own) - 1)])
        exists = exists & (own[places[-1]] == at)
    found = table.mapped(lambda array: np.asarray(array[tuple(places)]), (*outer, *entries))
    return found if exists.all() else tables.chosen(Table(exists, outer), found, scalar(np.nan))
