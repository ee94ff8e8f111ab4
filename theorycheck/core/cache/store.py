"""The cache's files: one for each entry, with a checksum. One that is not sound counts as absent.

The libraries for this take any pickle on trust, so a changed byte could give another verdict.
"""

import hashlib
import io
import os
import pickle
import secrets
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from enum import EnumType
from pathlib import Path
from typing import Any

MOST_BYTES = 200_000_000
_SMALLEST = 4096  # what a file takes on a disk
_SUM = 32
_NUMBERS = {("fractions", "Fraction"), ("decimal", "Decimal")}
_NUMBERS |= {("builtins", name) for name in ("float", "int", "bool")}


def home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "theorycheck"


def _folder() -> Path:
    return home() / "results"


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value).__module__ == "numpy" and not getattr(value, "ndim", 1):
            plain = float(value) if value.dtype.kind == "f" else value.item()
            return type(plain), (plain,)
        return NotImplemented


class _Unpacker(pickle.Unpickler):
    """It builds numbers and our own records, and so runs no code that a file names."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _NUMBERS:
            return super().find_class(module, name)
        if module.startswith("theorycheck.") and module in sys.modules:
            found = vars(sys.modules[module]).get(name)
            if isinstance(found, EnumType) or (is_dataclass(found) and ".core." in module):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} has no place in a result.")


def packed(value: object) -> bytes:
    _Packer(stream := io.BytesIO(), protocol=5).dump(value)
    return stream.getvalue()


def unpacked(content: bytes) -> Any:
    try:
        return _Unpacker(io.BytesIO(content)).load()
    except Exception as error:  # a pickle that is not ours may raise anything
        raise KeyError(str(error)) from None


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


def read(key: str) -> bytes:
    """Raises KeyError if there is no sound entry."""
    try:
        stored = (path := _folder() / key).read_bytes()
    except OSError:
        raise KeyError(key) from None
    if stored[:_SUM] != _checksum(key, stored[_SUM:]):
        raise KeyError(key)
    with suppress(OSError):
        path.touch()
    return stored[_SUM:]


def write(entries: Mapping[str, bytes]) -> None:
    """A cache that cannot be written only costs time."""
    with suppress(OSError):
        (folder := _folder()).mkdir(parents=True, exist_ok=True)
        for key, content in entries.items():
            draft = folder / secrets.token_hex(8)
            draft.write_bytes(_checksum(key, content) + content)
            draft.replace(folder / key)
        _trim(folder)


def _trim(folder: Path) -> None:
    """Delete what has gone unused for longest."""
    room = MOST_BYTES
    for entry in sorted(os.scandir(folder), key=lambda entry: -entry.stat().st_mtime):
        if (room := room - max(entry.stat().st_size, _SMALLEST)) < 0:
            Path(entry).unlink(missing_ok=True)
