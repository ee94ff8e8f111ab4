r"""Which names are numbers, vectors and matrices, as far as one formula can show.

A *form* is the type of a part: one of those three, or a transposed vector. The rules give the forms
that a part can have when its names are still open, so `\|x\|` rules out that x is a number.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

from theorycheck.formula.whole.juxtaposition import COLUMN, MATRIX, NUMBER, ROW
from theorycheck.tex.items import Item, latex_of
from theorycheck.tex.names import core
from theorycheck.tex.terms import Node

Forms = frozenset[int]
RANKS: Forms = frozenset((NUMBER, COLUMN, MATRIX))
_ONLY_NUMBER, _NONE = frozenset([NUMBER]), frozenset[int]()
_TIMES = {
    (ROW, COLUMN): NUMBER, (ROW, MATRIX): ROW, (MATRIX, COLUMN): COLUMN, (MATRIX, MATRIX): MATRIX,
    (COLUMN, ROW): MATRIX,
    **{(NUMBER, form): form for form in (*RANKS, ROW)},
    **{(form, NUMBER): form for form in (*RANKS, ROW)},
}  # fmt: skip
_DOTTED = {**_TIMES, (COLUMN, COLUMN): NUMBER}
_TURNED = {ROW: COLUMN, COLUMN: ROW, MATRIX: MATRIX}
_SHOWN = 40  # characters of a term, in a doubt
_FIXED = {
    "number term": _ONLY_NUMBER,
    "matrix term": frozenset([MATRIX]),
    "gradient term": frozenset([COLUMN, MATRIX]),
}


class Unknown(NamedTuple):
    """What has one rank throughout a formula."""

    spelling: str
    use: str
    """`value`, `member`, `entry`, `call` or `term`."""

    def __str__(self) -> str:
        text = self.spelling if len(self.spelling) <= _SHOWN else f"{self.spelling[:_SHOWN]}…"
        return text + {"member": "_…", "entry": "_…", "call": "(…)"}.get(self.use, "")

    def questions(self, name: Item | None) -> list[object]:
        r"""Failing evidence on `x^*`, that on `x`, `x_t` and `\bar x` will do."""
        is_letter = name and self.use not in ("call", "entry") and not name.sub
        return [self, *([("rank", core(name).latex)] if name and is_letter else [])]


def use_with(indices: int) -> str:
    """`A_{ij}` is seldom of the type of A, as `x_t` is of that of x."""
    return ("value", "member", "entry")[min(indices, 2)]


def unknown_of(node: Node) -> Unknown | None:
    if node.name:
        use = "call" if node.rule.startswith("call") else use_with(len(node.parts))
        return Unknown(node.name.latex, use)
    return Unknown(latex_of(node.row), "term") if node.rule.endswith(" term") else None


def nodes_in(node: Node) -> Iterator[Node]:
    yield node
    for part in node.parts:
        yield from nodes_in(part)


class Typing:
    def __init__(self, relation: Node) -> None:
        self.relation = relation
        self.unknowns = {node: u for node in nodes_in(relation) if (u := unknown_of(node))}
        self.names = {unknown: node.name for node, unknown in self.unknowns.items()}
        self.open: dict[Unknown, Forms] = dict.fromkeys(self.unknowns.values(), RANKS)

    def fits(self, changes: Mapping[Unknown, Forms] = {}) -> bool:
        return bool(self.forms(self.relation, {**self.open, **changes}))

    def choices(self, unknown: Unknown) -> Forms:
        """The ranks that it can still have."""
        return frozenset(r for r in self.open[unknown] if self.fits({unknown: frozenset([r])}))

    def narrow(self) -> None:
        for unknown, ranks in self.open.items():
            if len(ranks) > 1:
                self.open[unknown] = self.choices(unknown)

    def settle(self, wishes: Sequence[tuple[Unknown, Sequence[int]]], tries: list[int]) -> bool:
        """Give each in turn the first rank that leaves a way for the rest. `tries` counts down."""
        if not wishes:
            return True
        (unknown, wanted), *rest = wishes
        before = self.open[unknown]
        for rank in (rank for rank in wanted if rank in before and tries[0] > 0):
            tries[0] -= 1
            self.open[unknown] = frozenset([rank])
            if (len(before) == 1 or self.fits()) and self.settle(rest, tries):
                return True
        self.open[unknown] = before
        return False

    def form(self, node: Node) -> int:
        """Once every rank is settled."""
        return min(self.forms(node, self.open), key=abs)

    def forms(self, node: Node, ranks: Mapping[Unknown, Forms]) -> Forms:
        parts = [self.forms(part, ranks) for part in node.parts]
        if not all(parts):
            return _NONE
        if node.rule == "gradient" and NUMBER in parts[0]:
            return self.forms(node.parts[0].parts[0], ranks) & {COLUMN, MATRIX}
        if not (unknown := self.unknowns.get(node)):
            return _by_rule(node, parts)
        return ranks[unknown] & (
            parts[0] if node.rule == "same term" else _FIXED.get(node.rule, RANKS)
        )


def _by_rule(node: Node, parts: Sequence[Forms]) -> Forms:
    def number_if(condition: object) -> Forms:
        return _ONLY_NUMBER if condition else _NONE

    match node.rule:
        case "number" | "numbers" | "index":
            return number_if(all(NUMBER in forms for forms in parts))
        case "zero":
            return RANKS
        case "identity":
            return frozenset([MATRIX])
        case "same":
            return reduce(frozenset.intersection, parts)
        case "matrices":
            return number_if(all(MATRIX in forms for forms in parts))
        case "sum":
            return parts[-1]
        case "prod":
            return parts[-1] & {NUMBER, MATRIX}
        case "quotient":
            return parts[0] if NUMBER in parts[1] else _NONE
        case "product":
            return _of_product(node.template, parts)
        case "norm" | "other norm":
            is_of_matrices = node.template.endswith(("_F", "{op}"))
            return number_if(parts[0] & {MATRIX, *[COLUMN, ROW] * (not is_of_matrices)})
        case "inner":
            return number_if(parts[0] & parts[1] & {COLUMN, MATRIX})
        case "of a matrix":
            return number_if(MATRIX in parts[-1])
        case "gradient":
            return _NONE
        case "transposed":
            return frozenset(_TURNED[form] for form in parts[0] - {NUMBER})
        case "power or transposed":
            return frozenset(_TURNED.get(form, form) for form in parts[0])
        case "power or member":
            return parts[0]
    return parts[0] & {NUMBER, MATRIX} if NUMBER in parts[1] else _NONE


def _of_product(template: str, parts: Sequence[Forms]) -> Forms:
    found = _ONLY_NUMBER
    for before, forms in zip(template.split("#"), parts, strict=False):
        table = _DOTTED if "cdot" in before else _TIMES
        forms &= _ONLY_NUMBER if "/" in before else forms
        found = frozenset(table[pair] for pair in product(found, forms) if pair in table)
    return found
