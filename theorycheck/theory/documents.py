"""Files to plain tables, with every number kept as typed."""

import tomllib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from theorycheck.errors import InputError, LimitError, suggestion
from theorycheck.formula import limits

SCHEMA = 1
"""The version of the theory and setting formats. A file without `schema` has version 1."""


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            content = stream.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the file: {error.strerror}.") from None
    if len(content) > limits.FILE_BYTES:
        raise LimitError(f"The file is larger than the limit of {limits.FILE_BYTES:,} bytes.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("The file is not UTF-8 text.") from None


def parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise InputError(f"Not valid TOML: {error}.") from None


def read_document(path: Path) -> dict[str, Any]:
    document = parse_toml(read_text(path))
    if (schema := document.pop("schema", SCHEMA)) != SCHEMA:
        raise InputError(f"The file has schema {schema}, and this version reads {SCHEMA}. Upgrade.")
    return document


def table(value: Any, keys: Iterable[str] | None = None) -> Mapping[str, Any]:
    """`value`, which must be a table, and have no key but `keys` if those are given."""
    if not isinstance(value, Mapping):
        raise InputError(f"Expected a table, not {value!r}.")
    known = list(value if keys is None else keys)
    if unknown := sorted(set(value) - set(known), key=str):
        raise InputError(f"Unknown key '{unknown[0]}'. {suggestion(str(unknown[0]), known)}")
    return value


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"Expected text in quotes, not {value}.")
    return value


def texts(value: Any) -> tuple[str, ...]:
    """One text or a list of them."""
    return tuple(map(text, value if isinstance(value, list) else [value]))


def one_of(value: Any, choices: Iterable[str]) -> Any:
    if value not in (known := list(choices)):
        raise InputError(f"'{value}' is not a choice. {suggestion(str(value), known)}")
    return value
