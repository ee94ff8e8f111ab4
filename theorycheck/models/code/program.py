"""A user's Python: loading it, and saying where it went wrong."""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from importlib import invalidate_caches
from importlib.util import cache_from_source
from pathlib import Path
from types import ModuleType
from typing import Any

from theorycheck.core.errors import SLIPS, InputError, LimitError, ModelError
from theorycheck.models.code import files
from theorycheck.models.code.imports import reached


def file_of(code: Any) -> str:
    """Where a module or a function was written."""
    if isinstance(code, ModuleType):
        return str(code.__file__)
    compiled = getattr(inspect.unwrap(code), "__code__", None)
    return compiled.co_filename if compiled else repr(code) if callable(code) else "the model"


@dataclass(frozen=True)
class _Loaded:
    """A model's file as it was run, with the user's files that it imports."""

    module: ModuleType | None
    helpers: dict[str, Path]
    texts: dict[Path, bytes]

    @classmethod
    def of(cls, path: Path, module: ModuleType | None) -> "_Loaded":
        helpers = reached(path)
        return cls(module, helpers, {file: file.read_bytes() for file in (path, *helpers.values())})

    @property
    def edited(self) -> bool:
        return not all(f.is_file() and f.read_bytes() == text for f, text in self.texts.items())

    def hides_a_file_in(self, folder: Path) -> bool:
        """Whether Python would take one of its helpers for another folder's file of that name."""
        return any(
            (folder / name).with_suffix(suffix).exists() and not file.is_relative_to(folder)
            for name, file in self.helpers.items()
            for suffix in ("", ".py")
        )

    def forget(self) -> None:
        for name, file in self.helpers.items():
            sys.modules.pop(name, None)
            with suppress(OSError):  # bytecode is dated to the second, and can miss a quick edit
                Path(cache_from_source(str(file))).unlink()


_LOADED: dict[Path, _Loaded] = {}
_ADDED: set[str] = set()
"""Every folder that we have put on `sys.path`, since a caller may restore an earlier path."""


def load_file(path: Path) -> ModuleType:
    """Run a file as a module, once for each version of it and of the files that it imports."""
    try:
        return _module(path.resolve())
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}.") from None


def _module(path: Path) -> ModuleType:
    for other, loaded in list(_LOADED.items()):
        if loaded.edited or (other != path and loaded.hides_a_file_in(path.parent)):
            _LOADED.pop(other).forget()
    _import_from(str(path.parent))
    if path in _LOADED and (module := _LOADED[path].module):
        return module
    invalidate_caches()
    _LOADED[path] = _Loaded.of(path, None)  # if running fails, its helpers stay imported
    files.reads().clear()
    for name in _LOADED[path].helpers.keys() & sys.modules.keys():
        files.missed(_LOADED[path].helpers[name])
    # The same in every process, and never that of another module, whatever the file is called.
    module = ModuleType(f"theorycheck_model_{hashlib.sha256(bytes(path)).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    with users_code(str(path)):
        exec(compile(_LOADED[path].texts[path], path, "exec", dont_inherit=True), vars(module))
    _LOADED[path] = _Loaded.of(path, module)  # it may have added to `sys.path`
    return module


def _import_from(folder: str) -> None:
    """Let a model import the files beside it, and not those beside another model."""
    if folder not in sys.path:
        sys.path[:] = [*(entry for entry in sys.path if entry not in _ADDED), folder]
        _ADDED.add(folder)


@contextmanager
def users_code(file: str) -> Iterator[None]:
    """Report what it raises with the line, and keep what it prints out of `--json`."""
    if Path(file) in _LOADED:
        _import_from(str(Path(file).parent))
    try:
        with redirect_stdout(sys.stderr), files.watching():
            yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        fault = ModelError if isinstance(error, SLIPS) else InputError
        kind = LimitError if isinstance(error, MemoryError) else fault
        raise kind(_described(error, file)) from error


def _described(error: BaseException, file: str) -> str:
    if isinstance(error, SyntaxError) and error.lineno:
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}."
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f"{file}, line {own[-1].lineno}" if own else file
    return f"{place}: {type(error).__name__}: {str(error).rstrip('.')}."
