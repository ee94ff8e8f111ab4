"""The type of each name in each relation: what the formula allows, and the evidence favours."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

from theorycheck.formula.glyphs import spell
from theorycheck.formula.printing import GREEK
from theorycheck.formula.whole.juxtaposition import COLUMN, MATRIX, NUMBER
from theorycheck.tex import doubting, names
from theorycheck.tex.displays import DEFINES, READ, Link, links
from theorycheck.tex.evidence import DECLARED, PASSAGE, Around, Evidence
from theorycheck.tex.items import Item, Row, UnreadError, row_of
from theorycheck.tex.outline import Math, Paper
from theorycheck.tex.ranks import Typing, Unknown, nodes_in, use_with
from theorycheck.tex.stream import text_of
from theorycheck.tex.terms import Builder, Node

_TRIES = 150


@dataclass(eq=False)
class Relation:
    link: Link
    around: Around
    typing: Typing | None = None
    why: str = ""
    """Why it is not read, if it is not."""
    doubts: list[str] = field(default_factory=list)
    unsure: dict[Unknown, list[str]] = field(default_factory=dict)
    """The doubts about each type."""

    @property
    def math(self) -> Math:
        return self.around.math


def relations_of(paper: Paper) -> list[Relation]:
    """Those in the running text too, since they show types."""
    evidence = Evidence(Counter)
    relations: list[Relation] = []
    last: tuple[Math, Link] | None = None
    doubts: dict[Link, list[str]] = {}
    for math in paper.maths:
        around, latex = Around(evidence, math), text_of(math.tokens)
        own = links(latex)
        if own and not own[0].left and math.displayed and last and last[0].owner is math.owner:
            own[0] = own[0]._replace(left=last[1].right)  # it takes up the display before it
            doubts[own[0]] = ["Its left side is taken from the display before it."]
        last = (math, own[-1]) if own and math.displayed else last
        relations += (Relation(link, around, doubts=doubts.pop(link, [])) for link in own)
        sides = dict.fromkeys(side for link in own for side in (link.left, link.right))
        for source in sides if math.displayed else [latex]:
            with suppress(UnreadError):
                around.observe(row_of(source))
        for source in [link.latex for link in own] if math.displayed else [latex]:
            with suppress(UnreadError):
                _declare(around, row_of(source))
    for relation in relations:
        try:
            _examine(relation)
        except UnreadError as error:
            relation.typing, relation.why = None, str(error)
    for is_final in (False, True):  # a type that one formula forces is evidence for the others
        for relation in relations:
            if relation.typing and (relation.math.owner or relation.math.displayed):
                _settle(relation, relation.typing, is_final=is_final)
    for _, neighbours in groupby(relations, key=lambda relation: relation.math):
        doubting.add_differences(
            [(r.typing, r.unsure) for r in neighbours if r.typing and r.unsure]
        )
    return relations


def _declare(around: Around, row: Row) -> None:
    for item, is_function, rank in around.declarations(row):
        own = names.scripted(item)
        use = "call" if is_function else use_with(len(own.indices))
        unknown = Unknown((item if is_function else own.name).latex, use)
        _vote(around, unknown, item, rank, DECLARED)
        around.add(("shown", unknown), rank, DECLARED)


def _vote(around: Around, unknown: Unknown, name: Item | None, rank: int, weight: int = 1) -> None:
    for question in unknown.questions(name):
        around.add(question, rank, weight)


def _examine(relation: Relation) -> None:
    link = relation.link
    if (sign := spell(link.sign)[0]) not in READ:
        raise UnreadError(f"{link.sign} is no comparison that has an exact meaning here.")
    rows, shown = (row_of(link.left), row_of(link.right)), link.sign
    if sign in ("<=", "<~", "==") and (bounded := _without_big_o(*rows, is_equation=sign == "==")):
        rows, sign, shown = bounded, "<~", r"\lesssim"
        relation.doubts.append("O(…) is read as one constant factor for all values.")
    is_equation = sign in ("==", r"\ne", DEFINES)
    rule = "same" if is_equation else "matrices" if sign[0] == "\\" else "numbers"
    template = "# = #" if sign == DEFINES else f"# {shown} #"
    for builder in (Builder(relation.around, has_identity=has) for has in (True, False)):
        relation.typing = typing = Typing(builder.node(rule, (), template, *map(builder.sum, rows)))
        if typing.fits():
            break
    else:
        raise UnreadError("No types make sense of it. Does it compare vectors entry by entry?")
    typing.narrow()
    for unknown, name in typing.names.items():
        allowed = [rank for rank in _by_looks(name) if rank in typing.open[unknown]]
        if len(allowed) == 1 or (allowed and NUMBER not in allowed):
            _vote(relation.around, unknown, name, allowed[0])
            if len(allowed) == 1 or (name and allowed[0] == COLUMN):
                relation.around.add(("shown", unknown), allowed[0])
    for node in nodes_in(typing.relation):
        for part in node.parts if node.rule in ("matrices", "of a matrix", "power") else ():
            if part.name:
                relation.around.add(("square", names.core(part.name).latex), True)
    if sign == "==":
        relation.doubts += doubting.of_bound_letters(*rows)


def _without_big_o(left: Row, right: Row, *, is_equation: bool) -> tuple[Row, Row] | None:
    """The sides of `a - b ≲ c`, from those of `a ≤ b + O(c)`."""
    if not (left and right[1:] and right[-2].latex in ("O", r"\mathcal{O}")):
        return None
    if not right[-1].is_bracket or right[-1].sup or (right[2:] and right[-3].head != "+"):
        return None
    gap = (*left, Item("-"), Item("(", (right[:-3],), ")")) if right[2:] else left
    return (Item("|", ((Item("(", (gap,), ")"),),), "|"),) if is_equation else gap, right[-1].parts[
        0
    ]


def _by_looks(name: Item | None) -> list[int]:
    arrays = [MATRIX, COLUMN] if name and names.is_capital(name) else [COLUMN, MATRIX]
    is_bold = name and (r"\mathbf" in name.bare.latex or r"\vec" in name.bare.latex)
    return [*arrays, NUMBER] if is_bold else [NUMBER, *arrays]


def _settle(relation: Relation, typing: Typing, *, is_final: bool) -> None:
    allowed, named = dict(typing.open), typing.names
    seen = {u: relation.around.nearest(*u.questions(name)) for u, name in named.items()}
    wishes = {u: sorted(_by_looks(named[u]), key=lambda r: -seen[u][1][r]) for u in named}

    def precedence(unknown: Unknown) -> tuple[object, ...]:
        is_greek = unknown.spelling[1:].partition("_")[0] in GREEK  # so likely a coefficient
        return len(allowed[unknown]) > 1, seen[unknown][0], not is_greek

    order = sorted(named, key=precedence)
    if not typing.settle([(u, wishes[u]) for u in order], [_TRIES + len(order)]):
        relation.typing, relation.why = None, "No types make sense of it."
        return
    for unknown in dict.fromkeys(_likely_matrices(typing)):
        is_open = seen[unknown][0] > PASSAGE or seen[unknown][1][NUMBER] < DECLARED - 1
        if is_open and typing.fits({unknown: frozenset([MATRIX])}):
            typing.open[unknown] = frozenset([MATRIX])
    if is_final:
        relation.unsure = doubting.of_types(relation.around, typing, allowed)
        return
    for unknown in named:
        rank = min(typing.open[unknown])
        if rank != NUMBER and seen[unknown][0] > PASSAGE and rank != wishes[unknown][0]:
            _vote(relation.around, unknown, named[unknown], rank)
    for node in nodes_in(typing.relation):
        name = node.parts[0].name if node.rule == "power or member" else None
        if name and typing.form(node) == COLUMN:
            relation.around.add(("raised index", names.core(name).latex), True)
    typing.open = allowed


def _likely_matrices(typing: Typing) -> Iterator[Unknown]:
    """Capitals that stand just before a vector or a matrix, or just after a row."""
    for node in nodes_in(typing.relation):
        factors: Sequence[Node] = node.parts if node.rule == "product" else ()
        for k, factor in enumerate(factors):
            if factor.rule == "symbol" and factor.name and names.is_capital(factor.name):
                beside = (*factors[k + 1 : k + 2], *factors[max(k - 1, 0) : k])
                if any(map(typing.form, beside)) and not typing.form(factor):
                    yield typing.unknowns[factor]
