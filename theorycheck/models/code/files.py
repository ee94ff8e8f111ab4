"""The files and folders that a model is seen to read. Its cached results depend on those too."""

import os
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from theorycheck.core.cache.digests import of_file
from theorycheck.models.code.imports import is_local

Reads = dict[str, str | None]
"""Paths, each with its hash at the time."""


@dataclass
class _Watch:
    """One for the process, since a model may read in threads of its own."""

    model: str = ""
    depth: int = 0
    reads: defaultdict[str, Reads] = field(default_factory=lambda: defaultdict(dict))
    written: set[Path] = field(default_factory=set)


_watch = _Watch()
_hashing = threading.local()


def now_for(model: str) -> None:
    """What is read from here on counts for this model."""
    _watch.model = model


def reads() -> Reads:
    return _watch.reads[_watch.model]


def missed(file: Path) -> None:
    """This file of the model ran before anyone watched. No hash matches, so nothing is cached."""
    reads()[f"what {file} read"] = "unknown"


@contextmanager
def watching() -> Iterator[None]:
    _listen()
    _watch.depth += 1
    try:
        yield
    finally:
        _watch.depth -= 1


@cache
def _listen() -> None:
    sys.addaudithook(_heard)


def _heard(event: str, arguments: tuple[Any, ...]) -> None:
    if _watch.depth and event == "tempfile.mkdtemp":
        _watch.written.add(Path(os.fsdecode(arguments[0])).absolute())
    if not _watch.depth or event not in ("open", "os.listdir", "os.scandir"):
        return
    is_importing = event != "open" and "importlib" in sys._getframe(1).f_code.co_filename
    if is_importing or isinstance(arguments[0], int) or getattr(_hashing, "is_busy", False):
        return
    path = Path(os.fsdecode(arguments[0] or ".")).absolute()
    if path.parent.name == "__pycache__":  # a module that its text does not show it to import
        path = path.parent.parent / f"{path.name.partition('.')[0]}.py"
    elif event == "open" and arguments[2] & (os.O_TRUNC | os.O_EXCL):
        _watch.written.add(path)  # so what it reads back is its own
    is_own = not _watch.written.isdisjoint((path, *path.parents))
    is_appended = event == "open" and arguments[2] & os.O_WRONLY
    if not (is_own or is_appended) and is_local("", str(path), own="model"):
        _hashing.is_busy = True
        try:
            found = _hashed(path, path.stat().st_ctime_ns) if path.exists() else None
            reads()[str(path)] = found
        finally:
            _hashing.is_busy = False


@cache
def _hashed(path: Path, changed: int) -> str | None:
    """A model may open its data for every run."""
    return of_file(path)
