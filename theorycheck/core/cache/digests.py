"""A hash of a value's content, which is the same in every process."""

import hashlib
import platform
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import date, time
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

_PLAIN = (str, int, float, bytes, Decimal, Path, date, time)
_PACKAGE = Path(__file__).parents[2]
_CODE = (".py", ".lark", ".html", ".css", ".js")


def digest(*values: object) -> str:
    """Of plain data, collections, dataclasses and arrays. The order of a mapping counts."""
    return hashlib.sha256(_spelled(values).encode(errors="backslashreplace")).hexdigest()


def _spelled(value: Any) -> str:
    if type(value) in (str, float, type(None)):  # most are, so they are not kept waiting
        return repr(value)
    if isinstance(value, int) and value.bit_length() > 64:  # too long for a decimal, perhaps
        return hex(value)
    if isinstance(value, (tuple, list)):
        return f"[{','.join(map(_spelled, value))}]"
    if isinstance(value, _PLAIN):
        return repr(value)
    if isinstance(value, Fraction):
        return f"/{_spelled(value.as_integer_ratio())}"
    if isinstance(value, Mapping):
        return f"{{{','.join(map(_spelled, value.items()))}}}"
    if isinstance(value, Set):
        return f"<{','.join(sorted(map(_spelled, value)))}>"
    if is_dataclass(value):
        return type(value).__name__ + _spelled([getattr(value, f.name) for f in fields(value)])
    return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"


def of_file(path: str | Path) -> str | None:
    """Of a file's bytes, or of the names in a folder. None if it is neither, or cannot be read."""
    with suppress(OSError, ValueError):
        if Path(path).is_dir():
            return digest({each.name for each in Path(path).iterdir()} - {"__pycache__"})
        if Path(path).is_file():
            with Path(path).open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    return None


def installation() -> str:
    """Our own code, the versions of Python and of every installed package, and the platform."""
    own = sorted(path for path in _PACKAGE.rglob("*") if path.suffix in _CODE)
    texts = [(path.relative_to(_PACKAGE), of_file(path)) for path in own]
    return digest(texts, {*_distributions(sys.path)}, sys.version, sys.platform, platform.machine())


def _distributions(folders: Iterable[str]) -> Iterator[str]:
    """Their folders' names hold their versions, and are far quicker to list than to read."""
    for folder in folders:
        yield from (path.name for path in Path(folder).glob("*.dist-info"))
