"""The data that a model is seen to read. Its cached results depend on those files too."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from theorycheck.core.cache.digests import of_file
from theorycheck.models.code.imports import is_local

opened: defaultdict[str, dict[str, str | None]] = defaultdict(dict)
"""For a file of code, each file that it has read in this process, with its hash at the time."""
_reader = ContextVar("reader", default="")


@contextmanager
def watching(code: str) -> Iterator[None]:
    _listen()
    outer = _reader.set(code)
    try:
        yield
    finally:
        _reader.reset(outer)


@cache
def _listen() -> None:
    sys.addaudithook(_note)


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not (code := _reader.get()) or isinstance(arguments[0], int):
        return
    path = Path(os.fsdecode(arguments[0])).absolute()
    if path.parent.name == "__pycache__":  # a module that its text does not show it to import
        path = path.parent.parent / f"{path.name.partition('.')[0]}.py"
    if not arguments[2] & os.O_WRONLY and is_local("", str(path), own="model"):
        with watching(""):
            if path.is_file():  # and no pipe, which must not be drained
                opened[code][str(path)] = _hashed(path, path.stat().st_ctime_ns)
            elif not path.exists():
                opened[code][str(path)] = None


@cache
def _hashed(path: Path, changed: int) -> str | None:
    """A model may open its data for every run."""
    return of_file(path)
