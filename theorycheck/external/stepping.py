"""Running a user's generator, and gathering what it yields into tables of bounded size."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theorycheck.errors import InputError, suggestion
from theorycheck.external.program import Program, users_code
from theorycheck.external.tables import BLOCK_ENTRIES, Table, refuse_where

MOST_STEPS = 1_000_000
"""A longer run is taken to be endless, unless the setting's `steps` asks for it."""
_MOST_ROWS = 4096


class EndlessError(InputError):
    """A generator that shows no sign of stopping."""


def tables(program: Program, numbers: Mapping[str, Any], draw: int = 0) -> Iterator[Table]:
    """The run, some steps at a time. Each table has `step`, which counts from 0 unless yielded."""
    seed = numbers.get("seed") or 0
    if not all(isinstance(part, int) and part >= 0 for part in (seed, draw)):
        raise InputError(f"The seed and the draw must be whole numbers, not {seed} and {draw}.")
    with users_code(program.file):
        steps = program.run(dict(numbers), np.random.default_rng([seed, draw]))
    if not isinstance(steps, Iterator | list | tuple):
        raise InputError(
            f"{program.file}: `run` must yield a dict for each step, and it returned "
            f"a {type(steps).__name__}."
        )
    asked = numbers.get("steps")
    most = max(MOST_STEPS, 2 * asked if isinstance(asked, int) else 0)
    reader = _Reader(iter(steps), program.file)
    while table := reader.read():
        if reader.count > most:
            raise EndlessError(
                f"{reader.place}: `run` is still yielding after {most:,} steps. End its loop, or "
                "give the setting an integer `steps` that says how long it is."
            )
        yield table
    if not reader.count:
        raise InputError(f"{program.file}: `run` yielded no step.")


class _Reader:
    def __init__(self, steps: Iterator[Any], file: str) -> None:
        self._steps, self._file = steps, file
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._rows = _MOST_ROWS
        self.count = 0

    @property
    def place(self) -> str:
        """The `yield` at which the generator stands."""
        frame = getattr(self._steps, "gi_frame", None)
        return f"{frame.f_code.co_filename}, line {frame.f_lineno}" if frame else self._file

    def read(self) -> Table:
        rows, start = [], self.count
        with users_code(self._file):
            for yielded in self._steps:
                try:
                    rows.append(self._row(yielded))
                except InputError as error:
                    raise InputError(f"{self.place}, step {self.count}: {error}") from None
                self.count += 1
                if len(rows) >= self._rows:
                    break
        if not rows:
            return {}
        table = {"step": np.arange(start, self.count)}
        table |= {name: _stacked([row[name] for row in rows]) for name in self._shapes}
        for name, values in table.items():
            refuse_where(np.isnan(values), table, f"{self._file}: '{name}' is NaN")
        return table

    def _row(self, yielded: Any) -> dict[str, NDArray[Any]]:
        if not isinstance(yielded, Mapping) or not yielded:
            raise InputError(f"Expected a dict of measurements, not {yielded!r:.60}.")
        row = {name: _copied(name, value) for name, value in yielded.items()}
        shapes = {name: values.shape for name, values in row.items()}
        if not self.count:
            _require_names(shapes)
            self._shapes = shapes
            entries = sum(values.size for values in row.values())
            self._rows = min(_MOST_ROWS, 1 + BLOCK_ENTRIES // (1 + entries))
        elif shapes != self._shapes:
            raise InputError(_difference(shapes, self._shapes))
        return row


def _copied(name: str, value: Any) -> NDArray[Any]:
    """A copy, since training code often updates its arrays in place."""
    try:
        values = np.array(value)
        if values.dtype.hasobject and isinstance(value, int | Fraction):
            values = np.array(float(value))
    except Exception as error:  # each array library has its own kinds
        raise InputError(f"'{name}' is not an array of one shape: {error}") from None
    if values.dtype.kind not in "biuf" or isinstance(value, np.ma.MaskedArray):
        raise InputError(f"'{name}' must be a real number or a plain array, not {value!r:.60}.")
    return values


def _stacked(rows: list[NDArray[Any]]) -> NDArray[Any]:
    """In the coarsest float among them, from which the rounding error is later judged."""
    floats = [kind for kind in {row.dtype for row in rows} if kind.kind == "f"]
    with np.errstate(over="ignore"):
        return np.array(rows, dtype=min(floats, key=lambda kind: kind.itemsize, default=None))


def _require_names(shapes: Mapping[Any, tuple[int, ...]]) -> None:
    for name, shape in shapes.items():
        if not isinstance(name, str):
            raise InputError(f"A measurement's name must be text, not {name!r:.60}.")
        if name in ("step", "time") and shape:
            raise InputError(f"'{name}' is reserved for one number a step. Rename this array.")


def _difference(shapes: Mapping[str, Any], first: Mapping[str, Any]) -> str:
    for name in shapes:
        if name not in first:
            return f"'{name}' was not in the first step. {suggestion(str(name), first)}"
    name = next(name for name in first if shapes.get(name) != first[name])
    if name not in shapes:
        return f"'{name}' is missing. Every step must yield the same names."
    return f"'{name}' has the shape {shapes[name]}, and it had {first[name]} in the first step."
