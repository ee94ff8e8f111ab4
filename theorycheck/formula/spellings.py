"""Which declared name a stretch of LaTeX or Unicode spells.

A name answers to its declared LaTeX, to the LaTeX that it would have by default, and to what a PDF
leaves of either. Where two names share a form, the one that declared it wins.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from theorycheck.formula.glyphs import GAP, is_alphanumeric, tokenize
from theorycheck.formula.printing import default_spelling

Key = tuple[str, ...]
_OPENING, _CLOSING = ("(", "[", "{", r"\{", r"\langle"), (")", "]", "}", r"\}", r"\rangle")
_OPERATORS = ("+", "-", "*", "/", ",", "<", ">", "<=", ">=", "==", "<~", ">~")


class Match(NamedTuple):
    length: int
    readings: tuple[str, ...]
    """One name, or else the several things that the tokens could mean."""


class Spellings:
    def __init__(self, vocabulary: Sequence[tuple[str, str]], latex: bool) -> None:
        self.latex = latex
        claims: dict[Key, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name, declared in vocabulary:
            for rank, key in enumerate(_forms(name, declared, latex)):
                if key:
                    claims[key][rank].append(name)
        self.whole = {key: tuple(ranks[min(ranks)]) for key, ranks in claims.items()}
        """Every spelling. One with a loose operator counts only where it fills a whole group."""
        self.names = {k: names for k, names in self.whole.items() if not _has_loose_operator(k)}
        self.lengths = sorted({len(key) for key in self.names}, reverse=True)
        self.applied = {key[: key.index("(")] for key in self.names if "(" in key}
        """What stands before a bracket in some spelling, as Tr does in Tr(Σ)."""

    def match(self, texts: Key, start: int, stop: int) -> Match | None:
        """The longest spelling that begins at `start` and ends by `stop`."""
        for length in self.lengths:
            if start + length > stop or (key := texts[start : start + length]) not in self.names:
                continue
            before, after = texts[start - 1] if start else "", texts[start + length]
            if not _cuts_a_word(before, key, after):
                names = self.names[key]
                if (self.latex or key != tuple(names[0])) and (factors := self._factors(key)):
                    names += ("*".join(factors),)
                return Match(length, names)
        return None

    def _factors(self, key: Key) -> list[str]:
        """Other names whose product is written in the same way, if there are any."""
        reached: dict[int, list[str]] = {0: []}
        for start in range(len(key)):
            for length in self.lengths if start in reached else ():
                part = key[start : start + length]
                if len(part) == length < len(key) and part in self.names:
                    reached.setdefault(start + length, [*reached[start], self.names[part][0]])
        return reached.get(len(key), [])


def spellings_of(vocabulary: Mapping[str, str], *, latex: bool) -> Spellings:
    return _cached(tuple(vocabulary.items()), latex)


_cached = lru_cache(maxsize=8)(Spellings)


def _forms(name: str, declared: str, latex: bool) -> Iterator[Key]:
    """The ways to write a name, from the strongest claim to the weakest."""
    yield () if latex else tuple(name)
    letters = []
    for spelling in (declared, default_spelling(name)):
        key = tuple(token.text for token in tokenize(spelling, latex=True))
        letters.append(tuple(c for text in key for c in (text if text.isalnum() else [text])))
        yield key
        yield letters[-1]
        yield tuple(bar for text in key for bar in ("||" if text == "‖" else [text]))
    yield tuple(name)
    # Text copied from a PDF loses its subscripts. After a digit that could be a lost power.
    for key in letters:
        yield () if latex or any(map(str.isdigit, key)) else tuple(t for t in key if t != "_")


def _has_loose_operator(key: Key) -> bool:
    """A spelling such as `1-\\beta` would change the meaning of the operators around it."""
    depth, barred = 0, False
    for before, text in zip((GAP, *key), key, strict=False):
        depth += (text in _OPENING) - (text in _CLOSING)
        barred ^= text in ("|", "‖")
        if text in _OPERATORS and depth <= 0 and not barred and before not in ("^", "_"):
            return True
    return key[0][0].isdigit() or key[0] in (GAP, "^")


def _cuts_a_word(before: str, key: Key, after: str) -> bool:
    """Single letters may touch, as in `Tn`. Longer names may not: `beta` is never b times eta."""

    def letter(text: str) -> bool:
        return is_alphanumeric(text) and text.isalpha()

    if len(key) == 1:
        return False
    if letter(before) and letter(key[0]) and letter(key[1]) and "(" not in key:
        return True
    return is_alphanumeric(after) and (letter(key[-1]) or (key[-1].isdigit() and after.isdigit()))
