"""The type of each name in each relation: what the formula allows, and the evidence favours."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

from theorycheck.formula.glyphs import spell
from theorycheck.formula.printing import GREEK
from theorycheck.formula.whole.juxtaposition import COLUMN, MATRIX, NUMBER
from theorycheck.tex import names
from theorycheck.tex.displays import DEFINES, READ, Link, links
from theorycheck.tex.evidence import DECLARED, PAPER, PASSAGE, SECTION, Around, Evidence
from theorycheck.tex.items import Item, Row, UnreadError, everything_in, row_of
from theorycheck.tex.outline import Math, Paper
from theorycheck.tex.ranks import Forms, Typing, Unknown, nodes_in, use_with
from theorycheck.tex.stream import text_of
from theorycheck.tex.terms import Builder, Node

NOUNS = {NUMBER: "a number", COLUMN: "a vector", MATRIX: "a matrix"}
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
        _doubt_differences([relation for relation in neighbours if relation.unsure])
    return relations


def _doubt_differences(neighbours: Sequence[Relation]) -> None:
    """The links of one display are typed one by one, and should still agree."""
    ranks = [{u: min(r) for u, r in each.typing.open.items()} for each in neighbours if each.typing]
    for relation, own in zip(neighbours, ranks, strict=True):
        for unknown, rank in own.items():
            is_disputed = any(other.get(unknown, rank) != rank for other in ranks)
            if is_disputed and not relation.unsure[unknown]:
                said = f"{unknown} is {NOUNS[rank]} here, and something else in the same display."
                relation.unsure[unknown].append(said)


def _declare(around: Around, row: Row) -> None:
    for item, is_function, rank in around.declarations(row):
        own = names.scripted(item)
        use = "call" if is_function else use_with(len(own.indices))
        unknown = Unknown((item if is_function else own.name).latex, use)
        _vote(around, unknown, item, rank, DECLARED)
        around.add(("shown", unknown), rank, DECLARED)


def _questions(unknown: Unknown, name: Item | None) -> list[object]:
    """Failing evidence on `x^*`, that on `x`, `x_t` and `\\bar x` will do."""
    is_letter = name and unknown.use not in ("call", "entry") and not name.sub
    return [unknown, *([("rank", names.core(name).latex)] if name and is_letter else [])]


def _vote(around: Around, unknown: Unknown, name: Item | None, rank: int, weight: int = 1) -> None:
    for question in _questions(unknown, name):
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
    for unknown, name in _names(typing).items():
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
        relation.doubts += _rebound(*rows)


def _rebound(left: Row, right: Row) -> Iterator[str]:
    r"""In `\min_x L(x) = f(x) + g(x)`, the right side spells out L, and not the minimum."""
    is_bound = {item.sub[0].bare for row in everything_in(right) for item in row if _binds(item)}
    for item in filter(_binds, left[:2]):
        if (x := item.sub[0].bare) not in is_bound and x.latex in names.letters_in(right):
            yield f"{x.latex} is bound on the left and free on the right, which may define a part."


def _binds(item: Item) -> bool:
    return bool(item.sub) and bool(re.search("min|max|sup|inf", item.head + item.text))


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


def _names(typing: Typing) -> dict[Unknown, Item | None]:
    return {unknown: node.name for node, unknown in typing.unknowns.items()}


def _by_looks(name: Item | None) -> list[int]:
    arrays = [MATRIX, COLUMN] if name and names.is_capital(name) else [COLUMN, MATRIX]
    is_bold = name and (r"\mathbf" in name.bare.latex or r"\vec" in name.bare.latex)
    return [*arrays, NUMBER] if is_bold else [NUMBER, *arrays]


def _settle(relation: Relation, typing: Typing, *, is_final: bool) -> None:
    allowed, named = dict(typing.open), _names(typing)
    seen = {u: relation.around.nearest(*_questions(u, name)) for u, name in named.items()}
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
    ranks = {unknown: min(typing.open[unknown]) for unknown in named}
    if is_final:
        relation.unsure = _doubts(relation.around, typing, ranks, allowed)
        return
    for unknown, rank in ranks.items():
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


def _doubts(
    around: Around, typing: Typing, ranks: dict[Unknown, int], allowed: dict[Unknown, Forms]
) -> dict[Unknown, list[str]]:
    """A type is sure only if the paper shows it nearby, or it follows from types that it shows."""
    named, given = _names(typing), Typing(typing.relation)
    shown = {unknown: _shown(around, unknown, name) for unknown, name in named.items()}
    given.open = {
        u: frozenset([r]) if set(shown[u]) == {r} else allowed[u] for u, r in ranks.items()
    }
    given.narrow()

    def of(unknown: Unknown, rank: int) -> Iterator[str]:
        name, what = named[unknown], f"{unknown} is {NOUNS[rank]}"
        level, seen = around.nearest(*_questions(unknown, name), start=PASSAGE)
        nearby = [seen, around.nearest(unknown, start=SECTION)[1]] * (level <= SECTION)
        if any(n >= DECLARED for votes in nearby for other, n in votes.items() if other != rank):
            yield f"{what} here, and something else nearby."
        elif len(given.open[unknown]) > 1:
            yield f"Nothing nearby shows that {what}."
        elif rank == NUMBER and MATRIX in allowed[unknown] and _is_ever_a_matrix(around, unknown):
            yield f"{what} here, and a matrix elsewhere."
        if (
            rank == MATRIX
            and name
            and not around.shows(("square", names.core(name).latex), SECTION)
        ):
            yield f"{unknown} is taken to be square."

    return {unknown: list(of(unknown, rank)) for unknown, rank in ranks.items()}


def _shown(around: Around, unknown: Unknown, name: Item | None) -> Counter[Hashable]:
    """The ranks that a declaration gives it nearby, or that a formula leaves it no choice of."""
    plain = Unknown(names.core(name).latex, "value") if name and not name.sub else unknown
    level, seen = around.nearest(
        ("shown", unknown), ("shown", plain if unknown.use == "value" else unknown), start=PASSAGE
    )
    return seen if level <= SECTION else Counter()


def _is_ever_a_matrix(around: Around, unknown: Unknown) -> bool:
    return around.nearest(unknown, start=PAPER)[1][MATRIX] >= DECLARED
