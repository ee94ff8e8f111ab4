"""An `.npz` that someone else's code wrote, and the ways in which its rows can feed claims."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from theorycheck.core.errors import InputError, LimitError, located, one_of, suggestion
from theorycheck.core.schemas import require_schema
from theorycheck.models.run import SCHEMA
from theorycheck.theory.evaluating.observation import Approximation, Observation

_DAMAGE = (EOFError, OSError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class View:
    """Some of a file's rows, and what can be measured on them."""

    observe: Callable[[], Observation]
    lacks: Callable[[str], str]
    """Why a measurement or a scope cannot be given, or else the empty string."""
    unbroken: bool = False
    """Its rows are the steps 0, 1, 2, …, as a running sum needs."""


@dataclass(frozen=True)
class Interpretation:
    views: tuple[View, ...]
    """A claim is tested on the first that lacks nothing it needs."""
    notes: tuple[str, ...] = ()
    contradictions: tuple[str, ...] = ()
    """What the file shows to be wrong, where it cannot say which claim fails."""


class Recording:
    """Reads an array only when asked, so that one which nothing needs can be anything."""

    has_gaps = False
    """Whether NaN stands for a value that was not recorded."""
    unused: tuple[str, ...] = ()
    """What the file holds besides `names`."""
    notes: tuple[str, ...] = ()

    def __init__(self, file: Mapping[str, Any], take: Mapping[str, str] | None = None) -> None:
        """`take` gives arrays other names."""
        self._file, self._keys = file, dict(take or {})
        for key in (key for key in self._keys.values() if key not in file):
            raise InputError(f"It has no array '{key}'. {suggestion(key, file)}")
        others = (key for key in file if key not in self._keys.values())
        self.names = tuple(dict.fromkeys((*self._keys, *others)))
        if "schema" in self:
            require_schema(self.numbers("schema", ()), SCHEMA)
        self.step = self.numbers("step")
        if self.step.ndim != 1 or not self.step.size:
            raise InputError(
                f"'step' must list the recorded steps, not have shape {self.step.shape}."
            )
        self.step = self.step.astype(np.float64)
        if not (
            np.isfinite(self.step).all() and self.step[0] >= 0 and (np.diff(self.step) > 0).all()
        ):
            raise InputError("'step' must increase from each row to the next, from 0 or later.")

    def __contains__(self, name: str) -> bool:
        return name in self.names

    @property
    def unbroken(self) -> int:
        """How many of the first rows are the steps 0, 1, 2, …"""
        return int(np.cumprod(self.step == np.arange(len(self.step))).sum())

    def numbers(self, name: str, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
        values = self._read(name)
        if values.dtype.kind not in "biuf":
            raise InputError(f"'{name}' must hold real numbers, not {values.dtype}.")
        if shape is not None and values.shape != shape:
            raise InputError(f"'{name}' has the shape {values.shape}, and {shape} is needed.")
        return values

    def as_computed(self, name: str, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
        """`numbers`, in single precision if they were computed so and then stored as doubles."""
        values = self.numbers(name, shape)
        if values.dtype != np.float64:
            return values
        with np.errstate(over="ignore"):
            single = values.astype(np.float32)
        if not np.array_equal(single, values, equal_nan=True):
            return values
        # Counts and halves are exact in either, and say nothing of the precision.
        return single if (values[np.isfinite(values)] * 1024 % 1).any() else values

    def rounding(self, name: str) -> NDArray[Any]:
        """How far each number may be from the one that was computed, since it was printed."""
        return np.zeros(())

    @property
    def approximates(self) -> Approximation:
        """What the file says that its engine approximated."""
        if "approximates" not in self or (stated := self._read("approximates")).dtype.kind != "U":
            return "nothing"
        with located("approximates"):
            return cast(Approximation, one_of(str(stated), get_args(Approximation)))

    def setting(self) -> dict[str, Any]:
        stored = self._read("setting")
        try:
            entries = json.loads(stored.item())
        except (ValueError, TypeError, RecursionError):
            entries = None
        if not isinstance(entries, dict):
            raise InputError("'setting' must be the text of a JSON object, from json.dumps.")
        return entries

    def _read(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise InputError(f"It has no array '{name}'. {suggestion(name, self.names)}")
        try:
            return np.asarray(self._file[self._keys.get(name, name)])
        except MemoryError:
            raise LimitError(f"'{name}' does not fit in memory.") from None
        except _DAMAGE:
            raise InputError(
                f"'{name}' is damaged, or is a pickled object, such as a dict or ragged rows."
            ) from None


@contextmanager
def opened(path: Path, take: Mapping[str, str] | None = None) -> Iterator[Recording]:
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InputError(f"Cannot read it: {error.strerror or error}.") from None
        try:
            file = stack.enter_context(NpzFile(stream, allow_pickle=False))
        except _DAMAGE:
            raise InputError("This is not an .npz from numpy.savez, or it is damaged.") from None
        yield Recording(file, take)
