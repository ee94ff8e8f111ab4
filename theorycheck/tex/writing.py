"""A typed relation in LaTeX again, with a word of its own in the place of each symbol."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from theorycheck.formula.printing import default_spelling
from theorycheck.formula.spans import Span
from theorycheck.formula.symbols import SPACE, Symbol, SymbolType
from theorycheck.formula.tree import Loop, number
from theorycheck.formula.whole.juxtaposition import COLUMN, MATRIX, NUMBER
from theorycheck.tex import names
from theorycheck.tex.evidence import PASSAGE, SECTION
from theorycheck.tex.guards import LAST
from theorycheck.tex.items import UnreadError, latex_of
from theorycheck.tex.proposing import Relation
from theorycheck.tex.ranks import Typing, nodes_in
from theorycheck.tex.terms import Node

_TYPES: dict[int, SymbolType] = {NUMBER: "real", COLUMN: "vector", MATRIX: "matrix"}
_ONE_WORD = re.compile(r"\\mathrm\{\w+\}(_\{([^{}]|\{\w+\})*\})? *")
_UNTIED = "{} is used in several ways, which are not tied together."
_INDICES, _SIZES = "ijkl", tuple("dmnNT")


class Proposed(NamedTuple):
    """A symbol. One spelling with two types gives two."""

    latex: str
    type: SymbolType
    indices: int = 0
    why: str = ""
    """For a term, what it is."""

    @property
    def key(self) -> str:
        return f"{self.type} {self.indices} {self.latex}"

    def entry(self, name: str) -> dict[str, Any]:
        ranges = ", ".join(f"{index} in 0..{LAST.name}" for index in _INDICES[: self.indices])
        latex = self.latex * (self.latex != default_spelling(name))
        about = self.why and f"a term that is not opened: {self.why}"
        given = {"type": self.type, "index": ranges, "latex": latex, "about": about}
        return {key: value for key, value in given.items() if value}

    def symbol(self, name: str) -> Symbol:
        shape = (SPACE,) * {"vector": 1, "function": 1, "matrix": 2}.get(self.type, 0)
        loops = tuple(Loop(index, (number(0), LAST)) for index in _INDICES[: self.indices])
        span = Span(1, positive=True) if self.type == "integer" else Span()
        return Symbol(name, self.type, "", self.latex, (), span, shape=shape, loops=loops)


def untied(symbols: Iterable[Proposed]) -> list[str]:
    """A doubt for each piece of LaTeX that has several of these symbols."""
    uses = Counter(x.latex.removeprefix(r"\left[").removesuffix(r"\right]") for x in symbols)
    return [_UNTIED.format(latex) for latex, count in sorted(uses.items()) if count > 1]


def indices_in(relation: Relation, typing: Typing) -> Iterator[Node]:
    """The names and terms that stand in an index, or in the end of a range."""
    for node in nodes_in(typing.relation):
        if node.rule != "power or member" or _is_member(relation, typing, node):
            for index in (part for part in node.parts if part.rule == "index"):
                yield from (inner for inner in nodes_in(index) if inner in typing.unknowns)


def _is_member(relation: Relation, typing: Typing, raised: Node) -> bool:
    """A vector has no powers. If `w^t` is one, then `w_i^t` is no power either."""
    name = raised.parts[0].name
    is_shown = bool(name and relation.around.shows(("raised index", names.core(name).latex)))
    return is_shown or typing.form(raised) != NUMBER


class Writer:
    def __init__(self, relation: Relation, typing: Typing) -> None:
        self.relation, self.typing = relation, typing
        self.words: dict[Proposed, str] = {}
        self.stems: dict[Proposed, str] = {}
        self.doubts: list[str] = []
        sides = [self.latex(side) for side in typing.relation.parts]
        whys = [symbol.why for symbol in self.words if symbol.why]
        if whys and all(map(_ONE_WORD.fullmatch, sides)):
            raise UnreadError(f"Nothing is left to check, since a whole side is {whys[0]}.")
        self.text = _filled(typing.relation.template, sides)
        self._doubt_namesakes()

    def latex(self, node: Node) -> str:
        form, parts = self.typing.form, node.parts
        self.doubts += node.doubts
        match node.rule:
            case "symbol" if latex_of(node.row) in ("e", r"\pi") and form(node) == NUMBER:
                self._doubt(node, "Euler's number", latex_of(node.row) == "e")
                return latex_of(node.row).replace("e", r"\exp(1)") + " "
            case "symbol":
                return self._symbol(node, parts)
            case "power or member" if _is_member(self.relation, self.typing, node):
                self._doubt(node, "a member of a sequence", form(node) == MATRIX)
                return self._symbol(parts[0], (parts[1], *parts[0].parts))
            case "power or member" | "power or transposed" if form(node) == NUMBER:
                self._doubt(node, "a power", parts[0].name is not None)
            case "power or transposed":
                self._doubt(node, "a transpose", form(node) == MATRIX)
                return node.template.replace("^{#}", r"^\top ").replace("#", self.latex(parts[0]))
            case "power" if form(node) == MATRIX:
                if not re.fullmatch("-?[1-9]", latex_of(parts[1].row)):
                    return self._term(node, "a power of a matrix")
            case "prod" if form(node) == MATRIX:
                return self._term(node, "a product of matrices")
            case "norm" | "other norm":
                is_bare = node.template.endswith("|") and form(parts[0]) == MATRIX
                if is_bare or node.rule != "norm":
                    return self._term(node, "a norm that the language lacks, or that is not named")
                is_general = self.relation.around.shows("any norm", SECTION)
                self._doubt(node, "a Euclidean norm", node.template.endswith("|") and is_general)
            case "call" if self._is_function(node) and node.name:
                self._doubt_type(node)
                symbol = Proposed(node.name.latex, "function")
                return f"{self._word(symbol, names.identifier(node.name))}({self.latex(parts[0])})"
            case "gradient" if self._is_function(parts[0]):
                return rf"\nabla {self.latex(parts[0])}"
            case "gradient":
                return self._term(node, "a derivative")
        if node.why:
            return self._term(node, node.why)
        return _filled(node.template, list(map(self.latex, parts)))

    def _doubt(self, node: Node, reading: str, is_unsure: bool) -> None:
        self.doubts += [f"{latex_of(node.row)} is read as {reading}."] * is_unsure

    def _is_function(self, call: Node) -> bool:
        forms = tuple(map(self.typing.form, (call, *call.parts)))
        return call.rule == "call" and forms == (NUMBER, COLUMN)

    def _doubt_type(self, node: Node) -> None:
        if unknown := self.typing.unknowns.get(node):
            self.doubts += self.relation.unsure[unknown]

    def _type(self, node: Node) -> SymbolType:
        """It is asked of each name that is written, and so is the place to note doubts."""
        self._doubt_type(node)
        latex = latex_of(node.row)
        within = SECTION if latex in _SIZES else PASSAGE
        is_whole = self.relation.around.shows(("whole", latex), within)
        rank = abs(self.typing.form(node))
        return "integer" if is_whole and rank == NUMBER else _TYPES[rank]

    def _symbol(self, node: Node, indices: Sequence[Node]) -> str:
        assert node.name
        symbol = Proposed(node.name.latex, self._type(node), len(indices))
        return self._word(symbol, names.identifier(node.name), list(map(self.latex, indices)))

    def _term(self, node: Node, why: str) -> str:
        letters = set(names.letters_in(node.row))
        indices = [index for index in dict.fromkeys(node.bound) if index in letters]
        latex = latex_of(node.row)
        is_closed = node.rule.startswith(("call", "norm", "other")) and not indices
        spelling = latex if is_closed else rf"\left[{latex}\right]"
        symbol = Proposed(spelling, self._type(node), len(indices), why)
        stem = "_".join(filter(None, map(names.identifier, node.row)))
        word = self._word(symbol, stem if 0 < len(stem) <= 20 else "term", indices)
        return word + r"^\top " * (self.typing.form(node) < 0)

    def _word(self, symbol: Proposed, stem: str, indices: Sequence[str] = ()) -> str:
        if symbol.indices > len(_INDICES):
            raise UnreadError(f"{symbol.latex[:60]} has more than {len(_INDICES)} indices.")
        self.stems.setdefault(symbol, stem if stem[:1].isalpha() else f"s{stem}")
        word = self.words.setdefault(symbol, rf"\mathrm{{zq{len(self.words)}q}}")
        return word + f"_{{{','.join(indices)}}}" * bool(indices) + " "

    def _doubt_namesakes(self) -> None:
        self.doubts += untied(self.words)
        # A term with an index may be the same value as one with another, or with none.
        calls = [n for n in nodes_in(self.typing.relation) if n.rule.startswith("call")]
        for call in calls:
            if call.name and call.bound and not self._is_function(call):
                letter = call.name.bare
                others = {other.row for other in calls if other.name and other.name.bare == letter}
                self.doubts += [_UNTIED.format(f"{letter.latex}(…)")] * (len(others) > 1)
        for each in self.words:
            if each.indices and each.type == "vector" and each._replace(indices=0) in self.words:
                self.doubts.append(f"{each.latex}_… is read as a vector, and not as an entry.")


def _filled(template: str, parts: Sequence[str]) -> str:
    return "".join(a + b for a, b in zip(template.split("#"), (*parts, ""), strict=True))
