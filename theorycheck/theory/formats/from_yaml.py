"""YAML, built from the parser's events so that none of its guesses about types are made.

A plain scalar is a number if it is a decimal, and otherwise text: `1e-3` is a number, and `yes`,
`n` and `1:30` are not turned into truth values or minutes. Tags never construct an object.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from theorycheck.core.errors import InputError, LimitError, located
from theorycheck.formula import limits
from theorycheck.theory.formats.common import (
    NUMBER,
    PROSE,
    Document,
    decimal,
    duplicate,
    line_finder,
    require_no_latex_escape,
    whole,
)

_TAGS = (None, *(f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "map", "seq")))


@dataclass(frozen=True)
class _Node:
    value: Any
    line: int
    size: int = 1
    """In characters, with every alias written out."""
    depth: int = 0


def parse(text: str) -> Document:
    limits.require_brackets(text)
    try:
        return _build(text)
    except yaml.MarkedYAMLError as error:
        rows = text.rstrip("\n").split("\n")
        line = min(error.problem_mark.line + 1, len(rows)) if error.problem_mark else 1
        typed = rows[line - 1]
        if "escape" in (error.problem or ""):
            require_no_latex_escape(typed, line, "use single quotes")
        hint = " Indent with spaces, not tabs." * ("\t" in typed)
        message = f"`{typed.strip()[:80]}` is not valid YAML: {error.problem}.{hint}"
        raise InputError(f"line {line}: {message}") from None
    except yaml.reader.ReaderError as error:
        line = line_finder(text)(text.find(chr(error.character)))
        raise InputError(f"line {line}: YAML does not allow U+{error.character:04X}.") from None


def _build(text: str) -> Document:
    anchors: dict[str, _Node] = {}
    starts: list[Any] = []
    levels: list[list[_Node]] = [[]]
    lines: dict[str, int] = {}
    # The C parser is faster, and its positions can be trusted only where a character is a byte.
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ and text.isascii() else yaml.BaseLoader
    events: Iterator[Any] = yaml.parse(text, Loader=loader)
    for event in events:
        line, typed = event.start_mark.line + 1, text[event.start_mark.index : event.end_mark.index]
        if getattr(event, "tag", None) not in _TAGS:
            raise InputError(f"line {line}: The tag {event.tag[:60]} is not read. Remove it.")
        if isinstance(event, yaml.CollectionStartEvent):
            starts.append(event)
            levels.append([])
            limits.require_depth(len(starts))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            event, items = starts.pop(), levels.pop()
            node = _collection(items, event)
            if not starts:
                lines = {str(key.value): key.line for key in items[::2] if not key.depth}
        elif isinstance(event, yaml.ScalarEvent):
            if event.style == '"' and _key(starts, levels) not in PROSE:
                require_no_latex_escape(typed, line, "use single quotes", spaces="_")
            with located(f"line {line}"):
                node = _Node(_scalar(event), line, 1 + len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise InputError(f"line {line}: *{event.anchor} names no finished anchor.")
            node = anchors[event.anchor]
        else:
            continue
        if event.anchor:
            anchors[event.anchor] = node
        levels[-1].append(node)
    documents = [node for node in levels[0] if node.value is not None]
    if documents[1:]:
        raise InputError(f"line {documents[1].line}: Give one document. For many, use CSV.")
    return Document(documents[0].value if documents else {}, lines)


def _key(starts: list[Any], levels: list[list[_Node]]) -> Any:
    """The key whose value is being read, if there is one."""
    for start, items in zip(reversed(starts), reversed(levels), strict=False):
        if isinstance(start, yaml.MappingStartEvent):
            return items[-1].value if len(items) % 2 else None
    return None


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.style or event.tag == _TAGS[1]:
        return text
    if text in ("", "~", "null", "Null", "NULL"):
        return None
    if re.fullmatch(r"[+-]?0[0-9_]+", text):
        raise InputError(f"{text[:30]} is octal to some readers of YAML. Drop the leading zero.")
    if not NUMBER.fullmatch(text):
        return text
    return decimal(text) if set(text) & set(".eE") else whole(text)


def _collection(items: list[_Node], start: Any) -> _Node:
    size, depth = 1 + sum(i.size for i in items), 1 + max((i.depth for i in items), default=0)
    limits.require_depth(depth)
    if size > limits.FILE_BYTES:
        raise LimitError(f"Written out, the aliases pass the limit of {limits.FILE_BYTES:,} bytes.")
    line = start.start_mark.line + 1
    if isinstance(start, yaml.SequenceStartEvent):
        return _Node([item.value for item in items], line, size, depth)
    table: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key, item in zip(items[::2], items[1::2], strict=True):
        if key.depth or key.value is None:
            raise InputError(f"line {key.line}: Expected a name before the colon.")
        if item.value is None and item.size == 1:
            raise InputError(f"line {key.line}: '{key.value}' has no value. Give one, or null.")
        if str(key.value) in table:
            raise duplicate(str(key.value), key.line)
        table[str(key.value)] = item.value
    if "<<" in table:
        bases = table.pop("<<")
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise InputError(f"line {line}: << needs a table to merge.")
            merged = base | merged
    return _Node(merged | table, line, size, depth)
