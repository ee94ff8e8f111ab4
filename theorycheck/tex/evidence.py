"""What a paper shows of each name. The nearest evidence decides, since letters are used again."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from theorycheck.formula.whole.juxtaposition import COLUMN, MATRIX, NUMBER
from theorycheck.tex import names
from theorycheck.tex.items import WORD, Item, Row, everything_in, latex_of
from theorycheck.tex.names import index_name, split
from theorycheck.tex.outline import Math

FORMULA, PASSAGE, SECTION, FILE, PAPER = range(5)
_SPACES = {
    r"\\mathbb\{R\}\^\{.*\\cdot.*": MATRIX,
    r"(\\mathbb\{[RSB]\}|\\\{.*\\\}|\[.*\]|S)(_\{\+*\})?\^\{.*": COLUMN,
    r"\\mathbb\{[RNZ]\}(_.*)?|[\[(][\d-].*[\])]|\\\{(\\pm|-|\d).*\\\}": NUMBER,
}
_SAID = re.compile(
    r"(matri(x|ces)|vectors?) [$(\\]+\0"
    r"|\0(be|is|are|denotes?) ((\$[^$]*\$|[\w-]+) ){0,4}(matri(x|ces)|vectors?)\b"
)
"""A type in the words just before a formula, or just after it."""
_SQUARE = re.compile(r"\{(.+)\\cdot ?\1\}|symmetric|square |definite")
DECLARED = 3
"""How many uses a declaration outweighs."""


Evidence = defaultdict[Hashable, Counter[Hashable]]
"""For a place and a question, how often each answer was seen."""


@dataclass(frozen=True)
class Around:
    """The evidence, as seen from one formula."""

    evidence: Evidence
    math: Math

    @cached_property
    def places(self) -> tuple[Hashable, ...]:
        """A passage is a statement with its proof, or else the rest of a section."""
        math = self.math
        return math, math.owner or (math.section,), math.section, math.place.file, None

    def add(self, question: Hashable, answer: Hashable, weight: int = 1) -> None:
        for place in self.places:
            self.evidence[place, question][answer] += weight

    def nearest(self, *questions: Hashable, start: int = FORMULA) -> tuple[int, Counter[Hashable]]:
        """How far away the first answers to any of these are, and those."""
        for level, place in list(enumerate(self.places))[start:]:
            for question in questions:
                if found := self.evidence.get((place, question)):
                    return level, found
        return len(self.places), Counter()

    def observe(self, side: Row) -> None:
        """Note what can be seen before any types are known."""
        for row in everything_in(side):
            for before, item, after in zip_longest((None, *row[:-1]), row, row[1:]):
                if item and item.is_letter:
                    self._letter(before, item, after, alone=row is side)
                elif item and item.head == r"\nabla" and (variable := names.only_letter(item.sub)):
                    self.add(("rank", names.core(variable).latex), COLUMN)
                elif item and item.head == "‖" and _is_general(item):
                    self.add("any norm", True)
                elif item and item.head in (r"\sum", r"\prod") and item.sup and item.sub:
                    self.add(("end", item.sub[0].head), item.sup)
                    for letter in names.letters_in(item.sup):
                        self.add(("number", letter), True)

    def _letter(self, before: Item | None, item: Item, after: Item | None, *, alone: bool) -> None:
        own, key = names.scripted(item), ("applied", item.bare.latex)
        if own.indices and not own.is_numbered and len(own.indices) == 1:
            self.add(("family", own.name.latex), True)
        if (before and before.head == r"\nabla") or (after and after.head == ":" and not before):
            self.add(key, True, DECLARED)
        elif after and after.is_bracket:
            if _is_needless(after) and _is_argument(after.parts[0]):
                self.add(key, True)
        elif any(other and other.head not in ",:" for other in (before, after)) or own.power:
            is_related = any(other and other.head in (r"\in", r"\to") for other in (before, after))
            if not is_related and (self.math.displayed or not alone):
                self.add(key, False)
                self.add(("number", index_name(item)), True)

    def declarations(self, row: Row) -> Iterator[tuple[Item, bool, int]]:
        r"""In `x, y \in \mathbb{R}^d` or `f: X \to \mathbb{R}`: names, if applied, and ranks."""
        pending: Row = ()
        for piece in split(row, ","):
            pending += (Item(","), *piece) if pending else piece
            if any(item.head in (r"\in", r"\to") for item in piece):
                yield from self._declared(pending)
                pending = ()
        yield from self._declared(pending) if pending == row else ()

    def _declared(self, row: Row) -> Iterator[tuple[Item, bool, int]]:
        is_function = bool(row[1:]) and row[1].head == ":"
        named, *spaces = split(row, r"\to" if is_function else r"\in")
        space = latex_of(spaces[0]).rstrip(".,") if len(spaces) == 1 else ""
        rank = next((rank for form, rank in _SPACES.items() if re.fullmatch(form, space)), None)
        if rank is None and (said := _SAID.search(f"{self.math.lead}\0{self.math.trail}")):
            rank = MATRIX if "matri" in said[0] else COLUMN
        for piece in [row[:1]] if is_function else split(named, ","):
            if rank is None or len(piece) != 1 or not piece[0].is_letter:
                continue
            is_symmetric = re.match(r"(\\mathbb\{)?S", space) and names.is_capital(piece[0])
            words = f"{self.math.lead[-30:]}{space}{self.math.trail}"
            if is_symmetric or (rank == MATRIX and _SQUARE.search(words)):
                self.add(("square", names.core(piece[0]).latex), True)
            yield piece[0], is_function, MATRIX if is_symmetric else rank

    def is_applied(self, name: Item, bracket: Item) -> tuple[bool, str]:
        """Whether the bracket after it holds arguments, and any doubt of that."""
        inside, shown = bracket.parts[0], f"{name.latex}{bracket.head}…{bracket.text}"
        if name.head == WORD or any(item.head in (",", ";", r"\mid") for item in inside):
            return True, ""
        if latex_of(name.sub).strip("\\{}").endswith(("min", "max")):
            return True, ""
        is_needless = _is_needless(bracket)
        level, seen = self.nearest(("applied", name.bare.latex), start=int(is_needless))
        if is_needless:
            applied = _is_argument(inside) or level > PASSAGE or seen[True] >= seen[False]
            is_sure = applied and (not seen[False] or seen[True] >= DECLARED)
            is_sure &= _is_argument(inside) or (level <= SECTION and bool(seen[True]))
        else:
            applied = seen[True] > seen[False]
            is_near = level <= PASSAGE or (level <= FILE and seen.total() >= DECLARED)
            is_sure = is_near and not (seen[True] and seen[False])
        reading = "a function's value" if applied else "a product"
        return applied, "" if is_sure else f"{shown} is read as {reading}."

    def shows(self, question: Hashable, within: int = PASSAGE) -> bool:
        return self.nearest(question)[0] <= within

    def last_index(self, letter: str) -> Row:
        """Where a sum ends that does not say: as others nearby do, or else at a new symbol."""
        level, ends = self.nearest(("end", letter))
        if level <= PASSAGE and len(ends) == 1 and isinstance(end := next(iter(ends)), tuple):
            return end
        return (Item("n", sub=(Item(WORD, text=letter.lstrip("\\")),)),)


def _is_needless(bracket: Item) -> bool:
    """A product has no need of such a bracket, so it is likely to hold an argument."""
    inside = bracket.parts[0]
    is_sum = any(item.head in ("+", "-", "/", r"\frac") for item in inside)
    holds_a_base = bracket.sup and (not _is_argument(inside) or inside[0].sup)
    return bracket.head == "(" and not (is_sum or holds_a_base)


def _is_general(norm: Item) -> bool:
    """A dual norm, or one that is introduced as ‖·‖, need not be Euclidean."""
    return latex_of(norm.sub) == r"\ast" or norm.latex == r"\|\cdot\|"


def _is_argument(inside: Row) -> bool:
    return len(inside) == 1 and (inside[0].is_letter or inside[0].is_number)
