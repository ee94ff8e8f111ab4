r"""A formula as the relations in it: one for each link of each chain.

A line that begins with a relation or an operator goes on from the line above. What stands beside a
chain, such as `\forall t > 0` or "with probability 1 - δ", is kept as text and not interpreted.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from theorycheck.formula.decorations import undecorated
from theorycheck.formula.glyphs import spell
from theorycheck.formula.typeset.lines import ALIGNED, RELATIONS
from theorycheck.tex.outline import LABEL

DEFINES = r"\triangleq"
READ = (*RELATIONS, r"\ne", r"\succeq", r"\preceq", r"\succ", r"\prec", DEFINES)
_OTHERS = re.compile(
    r"\\(approx|sim(eq)?|ll|gg|in|notin|su[bp]set(eq)?|equiv|propto|asymp|cong|mapsto|to|gets|not\W.*"
    r"|(long|x)?(left|right)arrow|(less|gtr)approx|n[lg]eq)"
)
_DEFINING = re.compile(
    r":\s*=|=\s*:|\\(coloneqq?|eqq?colon|doteq|defeq|eqdef)(?![a-z])"
    r"|\\(?:overset|stackrel)\s*\{[^=]{0,60}?(def|\\Delta|\\triangle)[^=]{0,12}\{?=\}?"
)
_MARKED = re.compile(r"\\(?:overset|stackrel)[^=]{1,40}?(=|\\(sim|to|\w*arrow|approx))\s*\}?")
_LEXEME = re.compile(
    r"""\\(?:begin|end)\{[^{}]*\} | \\\\\*?(?:\[[\d.\s-]+\w\w\])? | \\(?:left|right)\s*\.
    | (?P<text> \\(?:(?:short)?intertext|text(?:rm|up|it|normal|bf)?|mbox|math(?:rm|it))\s*
        \{ (?P<words> (?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*+ ) \} (?!\s*[_^]) )
    | \\not\s*(?:[<>]|\\[a-z]+) | \d(?:,\d{3})+(?!\d) | w\.p\. | s\.t\. | \\[A-Za-z]+ | \\?.""",
    re.VERBOSE | re.DOTALL,
)
_QUALIFIES = (
    r"for|if|when(ever)?|with|as|s\.? ?t\.?|subject|such|w\.?[ph]\.?p?\.?|a\.s\.?|almost|at|under"
)
_JUSTIFIES = r"\(|\[|by|since|because|using|from|recall"
_CONNECTS = re.compile(rf"(?i)({_QUALIFIES}|{_JUSTIFIES}|and|or|where|so|then|thus|hence|i\.e\.,?)")
_LOGIC = (r"\forall", r"\exists", r"\implies", r"\iff", r"\Leftrightarrow", r"\Longleftrightarrow")
_OPENING, _CLOSING = ("(", "[", r"\{", r"\langle"), (")", "]", r"\}", r"\rangle")
_OPERATORS = ("+", "-", "*", "/")


class Link(NamedTuple):
    left: str
    sign: str
    right: str
    label: str = ""
    beside: tuple[str, ...] = ()

    @property
    def latex(self) -> str:
        return f"{self.left} {self.sign} {self.right}".strip()


class _Unit(NamedTuple):
    kind: str
    """`relation`, `operator`, `value`, `space`, `tab`, `comma`, `prose` or `line`."""
    text: str
    start: int


@dataclass
class _Chain:
    units: list[_Unit]
    labels: list[tuple[int, str]] = field(default_factory=list)
    """Each with the number of relations up to the end of its line."""
    beside: list[str] = field(default_factory=list)

    @property
    def signs(self) -> list[int]:
        return [k for k, unit in enumerate(self.units) if unit.kind == "relation"]


def links(latex: str) -> list[Link]:
    source = _DEFINING.sub(lambda _: DEFINES + " ", latex)
    source = re.sub(r"\\left\s*<", r"\\langle ", re.sub(r"\\right\s*>", r"\\rangle ", source))
    source = re.sub(r"\\not\s*=", r"\\ne ", source)
    shown = _MARKED.sub(lambda found: r"\sim".ljust(len(found[0])), undecorated(source))
    labels = [(found.start(), found[1].strip()) for found in LABEL.finditer(source)]
    chains: list[_Chain] = []
    line: list[_Unit] = []
    for unit in _units(shown):
        if unit.kind != "line":
            line.append(unit)
            continue
        touched = _add_line(line, chains)
        while labels and labels[0][0] < unit.start and touched:
            touched.labels.append((len(touched.signs), labels.pop(0)[1]))
        line = []
    chains.sort(key=lambda chain: chain.units[0].start)
    return [link for chain in chains for link in _links(chain)]


def _links(chain: _Chain) -> Iterator[Link]:
    cuts = [-1, *chain.signs, len(chain.units)]
    sides = [_text(chain.units[start + 1 : stop]) for start, stop in pairwise(cuts)]
    labels = {max(count, 1): label for count, label in reversed(chain.labels)}
    for count, (at, (left, right)) in enumerate(zip(chain.signs, pairwise(sides), strict=True), 1):
        yield Link(
            left, chain.units[at].text.strip(), right, labels.get(count, ""), (*chain.beside,)
        )


def _text(units: Sequence[_Unit]) -> str:
    kept = (" " if unit.kind in ("space", "tab") else unit.text for unit in units)
    text = re.sub(r"(?:\s|(?<!\\)\\[,;:! ]|~)+", " ", "".join(kept))
    return text.strip().rstrip(" .") + "..." * text.endswith("...")


def _units(shown: str) -> Iterator[_Unit]:
    """All inside a bracket is a value. So is a word, unless it is one of a sentence."""
    brackets, groups = 0, 0
    for found in _LEXEME.finditer(shown):
        text, kind = found[0], "value"
        glyph, name = spell(text)[0] if len(text) < 30 and not found["text"] else "", text[:-1]
        is_layout = name.partition("{")[2].rstrip("*") in (*ALIGNED, "alignedat")
        if text.startswith((r"\begin{", r"\end{")) and not (is_layout and not groups):
            groups += 1 if text[1] == "b" else -1
        elif glyph in ("{", "}"):
            groups = max(0, groups + (1 if glyph == "{" else -1))
        elif groups:
            pass
        elif text.startswith((r"\begin{", r"\end{")) or re.fullmatch(r"\\vdots|\\\w+\s*\.", text):
            kind = "tab"
        elif text.startswith("\\\\"):
            is_new = re.compile(r"\s*&\s*([=<>]|\\[lg]eq?)").match(shown, found.end())
            brackets *= not is_new  # a slip in one line must not swallow the rest
            kind = "tab" if brackets else "line"
        elif text == "&" or glyph in (r"\quad", r"\qquad"):
            kind = "tab" if text == "&" or brackets else "space"
        elif glyph in (*_OPENING, *_CLOSING):
            brackets = max(0, brackets + (1 if glyph in _OPENING else -1))
        elif not brackets:
            kind = _kind(text, glyph, found["words"])
        yield _Unit(kind, text, found.start())
    yield _Unit("line", "", len(shown) + 1)


def _kind(text: str, glyph: str, words: str | None) -> str:
    if words is not None:
        bare = re.sub(r"\\[ ,;]|~", " ", words).strip()
        is_prose = " " in bare or not bare[:1].isalnum() or _CONNECTS.fullmatch(bare)
        return "space" if not bare.strip(".,") else "prose" if is_prose else "value"
    if glyph in READ or _OTHERS.fullmatch(glyph):
        return "relation"
    if glyph in _LOGIC or text in ("w.p.", "s.t.", r"\because", r"\therefore"):
        return "prose"
    if not text.strip() or re.fullmatch(r"\\[,;:! ]|~", text):
        return "blank"
    return "comma" if glyph in ",;:" else "operator" if glyph in _OPERATORS else "value"


def _pieces(line: Sequence[_Unit]) -> Iterator[list[_Unit]]:
    """A word or a comma is a piece of its own. A wide space parts only two values."""
    piece: list[_Unit] = []
    tabs, last, gap = 0, "", False
    for unit in line:
        tabs += unit.text == "&"
        if unit.kind in ("prose", "comma"):
            yield from filter(None, (piece, [unit]))
            piece, last = [], ""
        elif unit.kind in ("space", "tab", "blank"):
            gap |= unit.kind == "space" or (unit.text == "&" and tabs > 1)
            piece += [unit] * bool(piece)
        else:
            if gap and last == unit.kind == "value" and unit.text != ".":
                yield piece
                piece = []
            piece.append(unit)
            last, gap = unit.kind, False
    yield from filter(None, [piece])


def _add_line(line: Sequence[_Unit], chains: list[_Chain]) -> _Chain | None:
    """The chain that a label on this line is for."""
    pieces, beside = list(_pieces(line)), []
    touched: list[_Chain] = []
    aside = ""
    for k, piece in enumerate(pieces):
        text, kind = _text(piece), piece[0].kind
        words = re.sub(r"^\\(text|mbox|math)\w*\s*\{(\\[ ,;]|[ ~])*", "", text)
        following = _text(pieces[k + 2]) if k + 2 < len(pieces) else ""
        if kind == "prose" and re.match(rf"(?i)(?:{_JUSTIFIES})", words) and "prob" not in words:
            aside = "reason" if touched else ""
        elif kind == "prose" and not aside:
            qualifies = re.match(rf"(?i)(?:{_QUALIFIES}|\\forall|\\exists)(?![a-z])", words)
            aside = "condition" if qualifies else ""
            beside += [text] * (not re.match(r"(and|so|then|thus|hence|where)\W*$", words))
        elif kind == "comma":
            aside *= bool(touched) or "s.t" in "".join(beside)
            beside += [text] * bool(aside == "condition")
        elif aside or (touched and re.match(r"\\[lc]?dots|\.\.|\d+$", following)):
            beside += [text] * (aside != "reason")
            aside = aside or "condition"
        elif not touched and chains and _goes_on(chains[-1], piece, line):
            chains[-1].units += [_Unit("space", " ", 0), *piece]
            touched.append(chains[-1])
        elif touched and not any(unit.kind == "relation" for unit in piece):
            beside += [text] * bool(text)
        elif text:
            if touched and not touched[-1].signs:
                beside.append(_text(touched.pop().units))
            chains.append(_Chain(list(piece)))
            touched.append(chains[-1])
    for chain in touched or chains[-1:]:
        chain.beside += [" ".join(beside)] * bool(beside)
    if touched[1:] and not any(unit.kind == "comma" for unit in line[-3:]):
        is_aligned = next(c for c in (*touched[::-1], touched[0]) if _has_tab(c) or c is touched[0])
        chains.append(chains.pop(chains.index(is_aligned)))  # the next line goes on from that
    return touched[0] if touched else chains[-1] if chains else None


def _has_tab(chain: _Chain) -> bool:
    return any(unit.text == "&" for unit in chain.units)


def _goes_on(chain: _Chain, piece: Sequence[_Unit], line: Sequence[_Unit]) -> bool:
    last = next(
        unit for unit in reversed(chain.units) if unit.kind not in ("space", "tab", "blank")
    )
    if piece[0].kind == "relation" or last.kind in ("relation", "operator"):
        return True
    related = [k for k, unit in enumerate(piece) if unit.kind == "relation"]
    if piece[0].kind == "operator" and piece[0].text != "-":
        return True
    after_tab = any(unit.text == "&" and unit.start < piece[0].start for unit in line)
    return (after_tab and not related and last.text != ".") or (
        piece[0].text == "-" and (after_tab or not related)
    )
