"""A formula of a construction at all values of its indices at once, over some steps."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any, Protocol

import numpy as np

from theorycheck.formula import tree
from theorycheck.formula.fold import Fold, Signed
from theorycheck.formula.operators import Function
from theorycheck.formula.whole.gradients import gradient_of
from theorycheck.formula.whole.signature import Signature
from theorycheck.models.constructed import tables
from theorycheck.models.constructed.tables import COLUMN, INNER, ROW, Axis, Table, scalar

_RELATIONS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
}
_EXTREMES = {
    "max": (np.maximum, -np.inf),
    "min": (np.minimum, np.inf),
    "any": (np.maximum, 0),
    "all": (np.minimum, 1),
}


class Source(Protocol):
    """What a formula asks of its surroundings."""

    signature: Signature
    dtype: Any

    def value(self, name: str) -> Table: ...
    def member(self, name: str, indices: Sequence[Table]) -> Table: ...
    def points(self, index: str, low: int, high: int) -> tuple[Any, Any]:
        """The values that an index takes in a range, and how many each stands for, or None."""


class Evaluator(Fold[Table]):
    """Raises KeyError for what it cannot give."""

    def __init__(self, source: Source, bound: Mapping[str, Table]) -> None:
        self.source, self.bound = source, bound
        self._next = 1 + max((a for x in bound.values() for a in x.axes if a < ROW), default=0)

    @contextmanager
    def _binding(self, bound: Mapping[str, Table]) -> Iterator[None]:
        outer, self.bound = (self.bound, self._next), bound
        try:
            yield
        finally:
            self.bound, self._next = outer

    def number(self, node: tree.Number) -> Table:
        dtype, value = self.source.dtype, node.value
        return scalar(dtype(value.numerator) / dtype(value.denominator))

    def name(self, node: tree.Name) -> Table:
        return self.bound[node.name] if node.name in self.bound else self.source.value(node.name)

    def sum(self, node: tree.Sum, terms: Signed[Table]) -> Table:
        return tables.added(terms)

    def product(self, node: tree.Product, factors: Signed[Table]) -> Table:
        return reduce(tables.contracted, _small_first(factors))

    def power(self, node: tree.Power, base: Table, exponent: Table) -> Table:
        return tables.pointwise(operator.pow, [base, exponent])

    def call(self, node: tree.Call, function: Function, arguments: list[Table]) -> Table:
        rule = partial(function.floats, np)
        return tables.pointwise(lambda *values: function.apply(rule, list(values)), arguments)

    def reduction(self, node: tree.Reduction) -> Table:
        raise KeyError(node.function)

    def construct(self, node: tree.Construct) -> Table:
        match node:
            case tree.Member(_, (tree.Name(name), *indices)) if name not in self.bound:
                return self.source.member(name, list(map(self.of, indices)))
            case tree.Choice(_, (then, condition, otherwise)):
                if (test := self.truth(condition)).values.all() or not test.values.any():
                    return self.of(then if test.values.all() else otherwise)
                return tables.chosen(test, self.of(then), self.of(otherwise))
            case tree.Over():
                return self._over(node)
            case tree.Applied(name, parts) if name in self.source.signature.functions:
                rule, given = self.source.signature.functions[name], list(map(self.of, parts))
                if isinstance(node, tree.Gradient):
                    ranks = tuple(x.rank for x in given)
                    rule = gradient_of(self.source.signature, name, ranks)
                with self._binding(dict(zip(rule.variables, given, strict=True))):
                    return self.of(rule.body)
            case tree.Operation(name, parts):
                return _operation(name, list(map(self.of, parts)))
        raise KeyError(node.function)

    def truth(self, node: tree.Condition) -> Table:
        if isinstance(node, tree.Quantified):
            return self._over(node)
        if isinstance(node, tree.Comparison):
            axes, sides = tables.aligned(list(map(self.of, node.parts)))
            true = Table(np.asarray(_RELATIONS[node.operator](*sides)), axes)
            return tables.reduced(true, np.logical_and, (a for a in axes if a >= ROW), True)
        if not isinstance(node, tree.Compound) or node.function == "psd":
            raise KeyError("a condition")
        parts = list(map(self.truth, node.parts))
        join = np.logical_and if node.function == "and" else np.logical_or
        rule = np.logical_not if node.function == "not" else lambda *xs: reduce(join, xs)
        return tables.pointwise(rule, parts)

    def _over(self, node: tree.Over | tree.Quantified) -> Table:
        with self._binding(self.bound):
            axes, weight = self._enter(node.loops)
            if node.function in ("sum", "mean"):
                total = self._summed(node.term, weight, axes)
                if node.function == "sum":
                    return total
                count = tables.contracted(weight, scalar(1), axes)
                return tables.pointwise(operator.truediv, [total, count])
            is_test = isinstance(node, tree.Quantified)
            term = self.truth(node.term) if is_test else self.of(node.term)
        rule, neutral = _EXTREMES[node.function]
        kept = tables.chosen(Table(weight.values > 0, weight.axes), term, scalar(neutral))
        found = tables.reduced(kept, rule, axes, neutral)
        return Table(found.values > 0, found.axes) if is_test else found

    def _summed(self, term: tree.Expr, weight: Table, axes: Sequence[Axis]) -> Table:
        """The largest factor is multiplied in as the sum is taken, so a vector is never spread."""
        pairs = (
            zip(term.signs, term.parts, strict=True)
            if isinstance(term, tree.Product)
            else [(1, term)]
        )
        *small, large = _small_first([(side, self.of(part)) for side, part in pairs])
        others = reduce(tables.contracted, small, weight)
        if not weight.values.all():  # a term that is left out need have no value
            kept = Table(weight.values > 0, weight.axes)
            others = tables.chosen(kept, others, scalar(0))
            large = (
                large if np.isfinite(large.values).all() else tables.chosen(kept, large, scalar(0))
            )
        return tables.contracted(others, large, axes)

    def _enter(self, loops: Sequence[tree.Loop]) -> tuple[list[Axis], Table]:
        """Bind the indices. Each point has a weight, which is 0 if it is left out."""
        axes, weight = [], scalar(self.source.dtype(1))
        for loop in loops:
            low, high = self.of(loop.low), self.of(loop.high)
            ends = int(low.values.min(initial=2**62)), int(high.values.max(initial=-(2**62)))
            values, counts = self.source.points(loop.index, *ends)
            axes.append(axis := self._next)
            index = Table(values.astype(self.source.dtype), (axis,))
            self.bound, self._next = {**self.bound, loop.index: index}, axis + 1
            inside = tables.pointwise(lambda a, x, b: (a <= x) & (x <= b), [low, index, high])
            factors = [inside, *map(self.truth, loop.filters)]
            factors += [] if counts is None else [Table(counts, (axis,))]
            weight = reduce(tables.contracted, factors, weight)
        return axes, weight


def _small_first(factors: Sequence[tuple[int, Table]]) -> list[Table]:
    every = (x if side > 0 else tables.pointwise(lambda v: 1 / v, [x]) for side, x in factors)
    return sorted(every, key=lambda x: (ROW in x.axes, x.values.size))


def _entries_as(table: Table, names: Sequence[Axis]) -> Table:
    return table.renamed((*table.axes[: len(table.axes) - len(names)], *names))


def _operation(name: str, given: list[Table]) -> Table:
    ranks = tuple(x.rank for x in given)
    match name, given:
        case "dot", [x, y]:
            return tables.contracted(x, y, [ROW])
        case "norm", [x]:
            return tables.pointwise(np.sqrt, [tables.contracted(x, x, [ROW, COLUMN][: ranks[0]])])
        case "outer", [x, y]:
            return tables.contracted(x, _entries_as(y, [COLUMN]))
        case "transpose", [x]:
            return _entries_as(x, [COLUMN, ROW])
        case "identity", [x]:
            return Table(np.eye(x.values.shape[-1], dtype=x.values.dtype), (ROW, COLUMN))
        case "@", [x, y]:
            left = _entries_as(x, [ROW, INNER][-ranks[0] :])
            right = _entries_as(y, [INNER, COLUMN if ranks[0] == 2 else ROW][: ranks[1]])
            return tables.contracted(left, right, [INNER])
    raise KeyError(name)
