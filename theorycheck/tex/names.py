r"""A letter with its scripts: which of them are part of its name, and which are indices."""

import re
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from theorycheck.tex.items import ACCENTS, FONTS, WORD, Item, Row, everything_in, latex_of

_INDEX_LETTERS = (*"ijklmnrstdKNT", r"\ell", r"\tau")
_MARKS = {"'": "prime", r"\ast": "star", "+": "plus", "-": "minus", r"\perp": "perp"}


class Scripted(NamedTuple):
    name: Item
    indices: tuple[Row, ...]
    power: Row

    @property
    def is_numbered(self) -> bool:
        r"""Whether it may be a name of its own, like `\beta_1`, as well as a member."""
        return len(self.indices) == len(self.indices[0]) == 1 and self.indices[0][0].is_number


def split(row: Row, separator: str) -> list[Row]:
    pieces: list[Row] = [()]
    for item in row:
        pieces[-1:] = [pieces[-1], ()] if item.head == separator else [(*pieces[-1], item)]
    return pieces


def letters_in(row: Row) -> Iterator[str]:
    for inner in everything_in(row):
        yield from (index_name(item) for item in inner if item.is_letter)


def only_letter(row: Row) -> Item | None:
    return row[0] if len(row) == 1 and row[0].is_letter else None


def index_name(item: Item) -> str:
    return item.bare.latex + "'" * sum(mark.head == "'" for mark in item.sup)


def is_index(row: Row, bound: Container[str]) -> bool:
    """Whether it is made of whole numbers and the letters that are usual for them."""
    return (
        bool(row)
        and row[-1].head not in "+-"
        and all(
            not item.sub
            and all(mark.head == "'" for mark in item.sup)
            and (
                item.head in (*_INDEX_LETTERS, "+", "-")
                or item.head.isdigit()
                or index_name(item) in bound
            )
            for item in row
        )
    )


def indices_in(row: Row, bound: Container[str]) -> tuple[Row, ...]:
    """None, if the script is part of the name. `ij` is two, and `2k` is one."""
    pieces = split(row, ",")
    if len(row) == 2 and row[0].is_letter and (row[1].is_letter or row[1].is_number):
        pieces = [row[:1], row[1:]]
    is_word = any(a.is_letter and b.is_letter for p in pieces for a, b in pairwise(p))
    return () if is_word or not all(is_index(p, bound) for p in pieces) else tuple(pieces)


def scripted(item: Item, bound: Container[str] = ()) -> Scripted:
    marks: Row = ()
    power = item.sup
    while power and (power[0].head in ("'", r"\ast") or (len(power) == 1 and _is_mark(power[0]))):
        marks, power = (*marks, power[0]), power[1:]
    if len(power) > 2 and all(each.head.isalpha() and each.head.islower() for each in power):
        marks, power = (*marks, *power), ()  # a word, though it is not set upright
    indices = indices_in(item.sub, bound)
    name = replace(item, sub=() if indices else item.sub, sup=marks)
    if power and power[0].head == "(" and (not power[1:] or is_transpose(power[1:])):
        raised = indices_in(power[0].parts[0], bound)
        name = name if raised else replace(name, sup=(*marks, power[0]))
        return Scripted(name, (*raised, *indices), power[1:])
    return Scripted(name, indices, power)


def _is_mark(item: Item) -> bool:
    return item.head in _MARKS or (item.head == WORD and not is_transpose((item,)))


def is_transpose(power: Row) -> bool:
    return latex_of(power) in (r"\top", rf"{WORD}{{T}}")


def core(item: Item) -> Item:
    """The letter, without accents and scripts."""
    return core(item.parts[0][0]) if item.head in ACCENTS and item.parts[0] else item.bare


def is_capital(item: Item) -> bool:
    letter = core(item)
    letter = core(letter.parts[0][0]) if letter.head in FONTS else letter
    return letter.head.lstrip("\\")[:1].isupper()


def identifier(item: Item) -> str:
    r"""A name in plain text: `x_hat_star` for `\hat{x}^*`."""
    if item.head in (*ACCENTS, *FONTS):
        style = item.head.rpartition("\\")[2].removeprefix("math")
        words = [*map(identifier, item.parts[0]), *[style] * (style != "bf")]
    else:
        words = [item.text if item.head == WORD else _MARKS.get(item.head, item.head)]
        words += [identifier(inner) for part in item.parts for inner in part]
    words += ["".join(map(identifier, script)) for script in (item.sub, item.sup)]
    return "_".join(re.findall(r"[A-Za-z0-9]+", " ".join(words)))
