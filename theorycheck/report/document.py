"""A report as a tree of sections, tables and formulas, which HTML and Markdown both render.

A `str` in the tree is always plain text. Only the renderers write markup.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from theorycheck.display import Math, printable

_LONGEST_NAME = 100


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Link:
    text: str
    anchor: str


@dataclass(frozen=True)
class Badge:
    """A verdict. Its `tone` picks a colour, and the words never depend on that."""

    text: str
    tone: str


@dataclass(frozen=True)
class Lines:
    """Several things in one cell, each on its own line."""

    items: tuple["Text", ...]


Text = str | Code | Strong | Link | Badge | Lines | Math | tuple["Text", ...]


@dataclass(frozen=True)
class Paragraph:
    text: Text
    kind: str = ""
    """`note` for small print, `alert` for what must not be missed."""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]
    numbered: bool = False


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Text]]


@dataclass(frozen=True)
class Change:
    """A formula as printed and as repaired."""

    printed: Math
    repaired: Math


@dataclass(frozen=True)
class Figure:
    name: str
    """The stem of its file."""
    caption: str
    svg: str


@dataclass(frozen=True)
class Gallery:
    figures: Sequence[Figure]
    wide: bool = False


@dataclass(frozen=True)
class Details:
    summary: str
    body: Sequence["Node"]


@dataclass(frozen=True)
class Entry:
    anchor: str
    tags: Sequence[str]
    """The filters that it passes."""
    cells: Sequence[Text]
    details: Details


@dataclass(frozen=True)
class Catalogue:
    """A table that a reader can search, filter and sort, with more behind each row."""

    columns: Sequence[str]
    entries: Sequence[Entry]


@dataclass(frozen=True)
class Section:
    title: str
    body: Sequence["Node"]
    anchor: str = ""
    kind: str = ""
    """`answer` and `finding` are drawn as cards, and `answers` is a grid of them."""


Node = Paragraph | Bullets | Table | Change | Math | Gallery | Details | Catalogue | Section


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    body: Sequence[Node]
    abstract: str = ""
    """The whole in one paragraph, with which the Markdown opens."""


def anchor(kind: str, name: str) -> str:
    """A name that is safe in a link and as a file's stem, and distinct for distinct names."""
    safe = re.sub("[^A-Za-z0-9.-]", lambda char: f"_{ord(char[0]):x}_", name)
    if len(safe) > _LONGEST_NAME:
        safe = f"{safe[:_LONGEST_NAME]}_{hashlib.sha256(safe.encode()).hexdigest()[:12]}"
    return f"{kind}-{safe}"


def for_xml(text: str) -> str:
    """The text on one line, in characters that XML allows."""
    return re.sub("[\ufffe\uffff]", "", printable(text.replace("\n", " ")))


def claim_link(id: str) -> Link:
    return Link(id, anchor("claim", id))


def joined(items: Iterable[Text], between: str = ", ") -> Text:
    return tuple(piece for item in items for piece in (between, item))[1:]


def listed(items: Iterable[Text], most: int | None = None) -> Text:
    """`a, b and c`, or `a, b and 7 more`."""
    shown = list(items)
    if most and len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most} more"]
    return (joined(shown[:-1]), " and ", shown[-1]) if len(shown) > 1 else tuple(shown)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def plain(text: Text) -> str:
    if isinstance(text, tuple):
        return "".join(map(plain, text))
    if isinstance(text, Lines):
        return plain(joined(text.items, " "))
    return text if isinstance(text, str) else text.text


def figures(nodes: Iterable[Node]) -> Iterator[Figure]:
    for node in nodes:
        if isinstance(node, Gallery):
            yield from node.figures
        elif isinstance(node, Section | Details):
            yield from figures(node.body)
