"""The indices that a sum, a product or an extremum runs over, if they are whole numbers."""

import re
from collections.abc import Container
from typing import NamedTuple

from theorycheck.tex.evidence import Around
from theorycheck.tex.items import Item, Row, latex_of
from theorycheck.tex.names import index_name, is_index, split

_ONE: Row = (Item("1"),)


class Loop(NamedTuple):
    letter: Item
    low: Row
    high: Row
    condition: Row = ()
    """What follows the index in it, as `≠ j` does."""
    is_guessed: bool = False
    """The paper does not say where it ends."""


def loops_of(operator: Item, bound: Container[str], usage: Around) -> list[Loop]:
    below, above = operator.sub, operator.sup
    form = "".join("v" if item.is_letter and not item.sub else item.head for item in below)
    listed = found.end() if (found := re.match("v(,v)*", form)) else 0
    letters, rest = below[:listed:2], below[listed:]
    if any(item.head == r"\infty" for item in above):
        return []
    if letters and rest[1:] and rest[0].head == "==" and above and len(split(rest, ",")) == 1:
        return [Loop(letter, rest[1:], above) for letter in letters]
    if re.fullmatch(r"v(,v)*\\in\[", form) and len(split(rest[1].parts[0], ",")) == 1:
        return [Loop(letter, _ONE, rest[1].parts[0]) for letter in letters]
    if len(ends := split(below, "<=")) == 3 and len(ends[1]) == 1 and ends[1][0].is_letter:
        is_whole = all(is_index(end, bound) for end in ends) and not above
        return [Loop(ends[1][0], ends[0], ends[2])] if is_whole else []
    if not is_index(letters, ()) or any(index_name(letter) in bound for letter in letters):
        return []
    if operator.head not in (r"\sum", r"\prod") and letters[0].head not in "ijkt":
        return []
    if latex_of(below) in ("i<j", r"i\le j", r"i\ne j") and "j" not in bound:  # all such pairs
        last, turned = above or usage.last_index("i"), {"<": ">", "<=": ">="}
        order = Item(turned.get(rest[0].head, rest[0].head))
        first = Loop(below[0], _ONE, last, is_guessed=not above)
        return [first, first._replace(letter=below[2], condition=(order, below[0]))]
    is_below = re.fullmatch("v(<|<=)v", form)
    if is_below and not above:
        return [Loop(letters[0], _ONE, (rest[1], *(Item("-"), *_ONE) * (rest[0].head == "<")))]
    if rest and not re.fullmatch(r"v(\\ne|>)v", form):
        return []
    return [Loop(x, _ONE, above or usage.last_index(x.head), rest, not above) for x in letters]
