"""Which of a relation's types were guessed, in words for the author."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from theorycheck.formula.whole.juxtaposition import COLUMN, MATRIX, NUMBER
from theorycheck.tex import names
from theorycheck.tex.evidence import DECLARED, PAPER, PASSAGE, SECTION, Around
from theorycheck.tex.items import Item, Row, everything_in
from theorycheck.tex.ranks import Forms, Typing, Unknown

Doubts = dict[Unknown, list[str]]
NOUNS = {NUMBER: "a number", COLUMN: "a vector", MATRIX: "a matrix"}


def of_types(around: Around, typing: Typing, allowed: dict[Unknown, Forms]) -> Doubts:
    """A type is sure only if the paper shows it nearby, or it follows from types that it shows."""
    named, given = typing.names, Typing(typing.relation)
    given.open = {
        unknown: own if set(_shown(around, unknown, named[unknown])) == own else allowed[unknown]
        for unknown, own in typing.open.items()
    }
    given.narrow()

    def of(unknown: Unknown, rank: int) -> Iterator[str]:
        name, what = named[unknown], f"{unknown} is read as {NOUNS[rank]}"
        level, seen = around.nearest(*unknown.questions(name), start=PASSAGE)
        nearby = [seen, around.nearest(unknown, start=SECTION)[1]] * (level <= SECTION)
        if any(n >= DECLARED for votes in nearby for other, n in votes.items() if other != rank):
            yield f"{what} here, and as something else nearby."
        elif len(given.open[unknown]) > 1:
            yield f"{what}, which is a guess."
        elif rank == NUMBER and MATRIX in allowed[unknown] and _is_ever_a_matrix(around, unknown):
            yield f"{what} here, and as a matrix elsewhere."
        is_square = not name or around.shows(("square", names.core(name).latex), SECTION)
        if rank == MATRIX and not is_square:
            yield f"{unknown} is taken to be square."

    return {unknown: list(of(unknown, min(own))) for unknown, own in typing.open.items()}


def _shown(around: Around, unknown: Unknown, name: Item | None) -> Counter[Hashable]:
    """The ranks that a declaration gives it nearby, or that a formula leaves it no choice of."""
    plain = Unknown(names.core(name).latex, "value") if name and not name.sub else unknown
    level, seen = around.nearest(
        ("shown", unknown), ("shown", plain if unknown.use == "value" else unknown), start=PASSAGE
    )
    return seen if level <= SECTION else Counter()


def _is_ever_a_matrix(around: Around, unknown: Unknown) -> bool:
    return around.nearest(unknown, start=PAPER)[1][MATRIX] >= DECLARED


def add_differences(links: Sequence[tuple[Typing, Doubts]]) -> None:
    """The links of one display are typed one by one, and should still agree."""
    for typing, doubts in links:
        for unknown, ranks in typing.open.items():
            is_disputed = any(other.open.get(unknown, ranks) != ranks for other, _ in links)
            if is_disputed and not doubts[unknown]:
                what = f"{unknown} is read as {NOUNS[min(ranks)]}"
                doubts[unknown].append(f"{what} here, and otherwise in the same display.")


def of_bound_letters(left: Row, right: Row) -> Iterator[str]:
    r"""In `\min_x L(x) = f(x) + g(x)`, the right side spells out L, and not the minimum."""
    is_bound = {item.sub[0].bare for row in everything_in(right) for item in row if _binds(item)}
    for item in filter(_binds, left[:2]):
        if (x := item.sub[0].bare) not in is_bound and x.latex in names.letters_in(right):
            yield f"{x.latex} is bound on the left and free on the right, which may define a part."


def _binds(item: Item) -> bool:
    return bool(item.sub) and bool(re.search("min|max|sup|inf", item.head + item.text))
