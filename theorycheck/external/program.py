"""A user's Python: loading it, and saying where it went wrong."""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from theorycheck.errors import InputError, LimitError, ModelError
from theorycheck.model import Generator


@dataclass(frozen=True)
class Program:
    run: Generator
    strategy: Any = None
    """A Hypothesis strategy for dicts of values, or a function that returns one."""

    @classmethod
    def of(cls, source: ModuleType | Generator) -> "Program":
        if not isinstance(source, ModuleType):
            return cls(source)
        if not callable(run := getattr(source, "run", None)):
            raise InputError(
                f"{source.__file__} defines no `run(setting, rng)`, the generator that yields a "
                "dict of measurements for each step."
            )
        return cls(run, getattr(source, "strategy", None))

    @property
    def file(self) -> str:
        code = getattr(inspect.unwrap(self.run), "__code__", None)
        return code.co_filename if code else repr(self.run)


def load_file(path: Path) -> ModuleType:
    """Run a file as a module, once for each version of its text."""
    try:
        return _module(path.resolve(), path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}.") from None


@lru_cache(maxsize=16)
def _module(path: Path, source: bytes) -> ModuleType:
    # The same in every process, and never that of another module, whatever the file is called.
    module = ModuleType(f"theorycheck_model_{hashlib.sha256(bytes(path)).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:  # so that it can import the files beside it
        sys.path.append(str(path.parent))
    with users_code(str(path)):
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


@contextmanager
def users_code(file: str) -> Iterator[None]:
    """Report what it raises with the line, and keep what it prints out of `--json`."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        numeric = isinstance(error, ValueError | ArithmeticError)
        kind = (
            LimitError if isinstance(error, MemoryError) else InputError if numeric else ModelError
        )
        raise kind(_described(error, file)) from error


def _described(error: BaseException, file: str) -> str:
    if isinstance(error, SyntaxError) and error.lineno:
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}."
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f"{file}, line {own[-1].lineno}" if own else file
    return f"{place}: {type(error).__name__}: {str(error).rstrip('.')}."
