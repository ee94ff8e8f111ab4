"""The measurements of a theory, by the formulas that it gives them."""

import weakref
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from theorycheck.formula.tree import Comparison, Compound, names, number
from theorycheck.models.constructed.tables import Table
from theorycheck.models.constructed.values import Values, Window
from theorycheck.models.run import Run
from theorycheck.theory import Setting, Theory
from theorycheck.theory.claims import load_claims
from theorycheck.theory.construction import Construction, construction_of
from theorycheck.theory.evaluating.observation import MEMBERS, Block, Observation

_BLOCK = 200_000
"""About how many numbers a measurement has in one block of steps."""
_RECORDED = 200
ENGINE = "definitions"
_TRUE = Comparison("==", (number(0), number(0)))


class Formulas:
    """A measurement's array has an axis for each index that any has, in the order declared."""

    def __init__(self, theory: Theory) -> None:
        self.claims = load_claims(theory)
        self.construction: Construction = construction_of(self.claims)

    def __bool__(self) -> bool:
        return bool(self.construction.lines)

    @cached_property
    def layout(self) -> tuple[str, ...]:
        own = self.construction
        used = {a for name in self.claims.measurements for a in own.axes_of(name)}
        return (own.time, *(axis for axis in own.indices if axis in used and axis != own.time))

    @cached_property
    def _timed(self) -> frozenset[str]:
        """The names whose formulas speak of the step itself, which only an engine knows."""
        own = self.construction
        return frozenset(line.name for line in own.lines if own.time in names(line.body))

    def agrees_with(self, other: "Formulas", on: Collection[str] = ()) -> bool:
        """Whether the two mean the same by these names, or else by every measurement of both."""
        shared = on or self.claims.measurements.keys() & other.claims.measurements.keys()
        mine, theirs = self.construction.signature, other.construction.signature
        return self.layout == other.layout and all(
            getattr(mine, table).get(name) == getattr(theirs, table).get(name)
            for name in mine.reached(shared)
            for table in ("definitions", "families", "functions")
        )

    def _laid_out(self, name: str, table: Table, array: Any) -> Any:
        own = self.construction.axes_of(name)
        if len(table.axes) > len(own) or not {*own} <= {*self.layout}:
            raise KeyError(name)
        places = Table(array, table.axes).renamed([self.layout.index(axis) for axis in own])
        return places.along(range(len(self.layout)))

    def _measure(self, run: Values, steps: Any, name: str) -> Any:
        plain = name.removeprefix("±")
        window = (run if name == plain else run.with_errors).window(steps)
        if plain in self.construction.indices:
            table = Table(window.labels(plain), (0,))
        else:
            with np.errstate(all="ignore"):
                table = window.value(plain)
        if (array := table.values if name == plain else table.error) is None:
            raise KeyError(name)
        return self._laid_out(plain, table, array)

    def completing(
        self,
        given: Callable[[str], Any],
        numbers: Mapping[str, Any],
        *,
        steps: int,
        ranges: Mapping[str, tuple[Any, Any]],
        dtype: Any = np.float64,
    ) -> Callable[[str], Any]:
        """A block of so many `steps`, with what its formulas derive from what is `given`.

        `given` takes a name, or `±name`, and raises KeyError if it lacks it. `ranges` has the
        values of an index whose points stand for others, and how many each stands for.
        """

        def cut(name: str) -> Any:
            full, own = (
                np.asarray(given(name)),
                self.construction.axes.get(name.removeprefix("±"), ()),
            )
            full = full.reshape(full.shape or (1,) * len(self.layout))
            kept = full[tuple(slice(None) if axis in own else 0 for axis in self.layout)]
            sizes = (steps if a == self.construction.time else len(run.labels(a)) for a in own)
            return np.broadcast_to(kept, tuple(sizes))

        def is_given(name: str) -> bool:
            with suppress(KeyError):
                return given(name) is not None
            return False

        def read(name: str) -> Any:
            if is_given(plain := name.removeprefix("±")) or is_given(name):
                return given(name)
            if plain not in self.claims.measurements or plain in self._timed:
                raise KeyError(name)
            return self._measure(run, np.arange(steps), name)

        run = Values(self.construction, numbers, cut, dtype, ranges, runs_itself=False)
        weakref.finalize(read, run.release)
        return read

    def observe(
        self, setting: Setting, data: Mapping[str, Any], dtype: Any = np.float64
    ) -> Observation:
        """The setting's `steps`, by the definitions alone. `data` has its indices' axes first.

        It may also give a defined name, whose formula is then not used.
        """
        run = self._run(setting, data, dtype)
        fixed = (name for name, known in self.claims.measurements.items() if known.fixed)
        block, once = self._block(run, np.zeros(1)), frozenset(fixed)

        def facts(scope: str, name: str) -> Any:
            if name.removeprefix("±") not in once:
                raise KeyError(name)
            return block(scope, name).reshape(())

        return Observation(
            description=f"over {_last(setting):,} steps of the definitions",
            blocks=(self._block(run, steps) for steps in self._windows(run, _last(setting))),
            facts=facts,
            lacks=self.construction.undefined,
        )

    def simulate(self, setting: Setting, data: Mapping[str, Any]) -> Run:
        """It records the measurements that are one number at each step."""
        run, time = self._run(setting, data, np.float64), self.construction.time
        steps = np.unique(np.linspace(0, _last(setting), _RECORDED).round()).astype(int)
        own = (
            name for name in self.claims.measurements if self.construction.axes.get(name) == (time,)
        )
        arrays = {name: self._measure(run, steps, name).ravel() for name in own} | {"step": steps}
        summary = {name: float(values[-1]) for name, values in arrays.items() if name != "step"}
        return Run(setting=setting, engine=ENGINE, arrays=arrays, summary=summary)

    def _run(self, setting: Setting, data: Mapping[str, Any], dtype: Any) -> Values:
        return Values(self.construction, setting.numbers(), data.__getitem__, dtype)

    def _windows(self, run: Values, last: int) -> Iterator[Any]:
        width = np.prod([len(run.labels(axis)) for axis in self.layout[1:]], dtype=int)
        size = 1 + _BLOCK // int(width) // 16
        return (np.arange(start, min(start + size, last + 1)) for start in range(0, last + 1, size))

    def _block(self, run: Values, steps: Any) -> Block:
        def block(scope: str, name: str) -> Any:
            if name.startswith(MEMBERS):
                return self._members(run.window(steps), name.removeprefix(MEMBERS))
            if name == "step":
                return steps.reshape(-1, *[1] * (len(self.layout) - 1))
            if name == "weight":
                return np.ones_like(block(scope, "step"))
            if name.removeprefix("±") not in self.claims.measurements:
                raise KeyError(name)
            return self._measure(run, steps, name)

        return block

    def _members(self, window: Window, scope: str) -> Any:
        loops, axes = self.construction.points[scope], range(len(self.layout))
        tests = window.evaluator(self.layout).truth(
            Compound("and", (*self.construction.within(scope), _TRUE))
        )
        own = {self.layout.index(loop.index) for loop in loops}
        sizes = [len(window.labels(self.layout[k])) if k in own else 1 for k in axes]
        return tests.along(axes) & np.ones(sizes, bool)


def _last(setting: Setting) -> int:
    return steps if isinstance(steps := setting.options.get("steps"), int) else 0
