"""Files to plain tables, with every number kept as typed."""

import codecs
import re
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from theorycheck.core import schemas
from theorycheck.core.errors import InputError, shown, suggestion
from theorycheck.core.files import read_bytes
from theorycheck.formula import limits
from theorycheck.theory.formats.common import Document
from theorycheck.theory.formats.from_toml import parse as parse_toml

__all__ = [
    "SCHEMA", "is_sheet", "parse_toml", "read_document", "read_text", "read_typed",
    "require_schema", "table", "text", "texts",
]  # fmt: skip

_FORMATS = {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml"}
SCHEMA = 1
"""The version of the theory and setting formats. A file without `schema` has version 1."""


def read_text(path: Path, most: int = limits.FILE_BYTES, *, errors: str = "strict") -> str:
    content = read_bytes(path, most)
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        decoded = content.decode("utf-16" if wide else "utf-8-sig", errors)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: This is not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in decoded:
        raise InputError("The file holds zero bytes, so it is not UTF-8 text. Save it as UTF-8.")
    return re.sub(r"\r?\r?\n|\r", "\n", decoded)


def read_typed(path: Path) -> str:
    """A file's text without what pasting adds: no-break spaces, and a Markdown fence around it."""
    content = re.sub("[\u00a0\u2000-\u200a\u202f]", " ", read_text(path))
    if content.lstrip().startswith("```") and content.rstrip().endswith("\n```"):
        content = re.sub("```.*", "", content.rstrip().removesuffix("```"), count=1)
    if not content.strip():
        raise InputError("The file is empty.")
    return content


def is_sheet(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")


def read_document(path: Path) -> Document:
    """A file in the format that its name shows, and otherwise in TOML."""
    if path.suffix.lower() == ".tex":
        raise InputError("This is LaTeX. `theorycheck import` drafts a theory from it.")
    content = read_typed(path)
    kind = _FORMATS.get(path.suffix.lower(), "json" if content.lstrip()[:1] == "{" else "toml")
    document: Document = import_module(f"theorycheck.theory.formats.from_{kind}").parse(content)
    require_schema(document.pop("schema", SCHEMA))
    return document


def require_schema(schema: object) -> None:
    schemas.require_schema(SCHEMA if schema == str(SCHEMA) else schema, SCHEMA)  # a sheet has text


def table(value: Any, keys: Iterable[str] | None = None) -> Mapping[str, Any]:
    """`value`, which must be a table, and have no key but `keys` if those are given."""
    if not isinstance(value, Mapping):
        raise InputError(f"Expected a table, not {shown(value)}.")
    known = list(value if keys is None else keys)
    if unknown := sorted(set(value) - set(known), key=str):
        raise InputError(
            f"Unknown key '{shown(unknown[0])}'. {suggestion(shown(unknown[0]), known)}"
        )
    return value


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"Expected text in quotes, not {shown(value)}.")
    return value


def texts(value: Any) -> tuple[str, ...]:
    """One text or a list of them."""
    return tuple(map(text, value if isinstance(value, list) else [value]))
