"""One side of a relation as TeX sees it: a row of items, each with its scripts.

Sizes, spaces and needless braces are dropped, and brackets are paired. Nothing has a meaning yet.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from theorycheck.core.errors import InputError
from theorycheck.formula import limits
from theorycheck.formula.glyphs import spell
from theorycheck.formula.printing import GREEK

WORD = r"\mathrm"
INCREMENT = r"\mathord\Delta"
"""As in Δx, which is one name."""
ACCENTS = (INCREMENT, r"\hat", r"\tilde", r"\bar", r"\vec", r"\check", r"\dot", r"\underline")
FONTS = (r"\mathbf", r"\mathcal", r"\mathbb", r"\mathfrak", r"\mathscr")
_ARGUMENTS = {**dict.fromkeys((*ACCENTS, *FONTS), 1), r"\frac": 2, r"\binom": 2, r"\substack": 1}
_ARGUMENTS |= dict.fromkeys((r"\underset", r"\overset", r"\stackrel"), 2)
_PARTNERS = {
    "(": ")]", "[": "])", r"\{": r"\}", r"\langle": r"\rangle", r"\lfloor": r"\rfloor",
    r"\lceil": r"\rceil", "|": "|", "‖": "‖", "{": "}",
}  # fmt: skip
_CLOSERS = (")", "]", "}", r"\}", r"\rangle", r"\rfloor", r"\rceil")
_ALIASES = {
    r"\mathbbm": r"\mathbb", r"\mathds": r"\mathbb", r"\pmb": r"\mathbf", r"\textbf": r"\mathbf",
    r"\star": r"\ast", r"\prime": "'", r"\ast": r"\ast", r"\cdot": r"\cdot", r"\times": r"\cdot",
    "*": r"\ast", r"\cfrac": r"\frac", r"\lbrack": "[", r"\rbrack": "]", r"\dotsb": r"\dots",
    r"\Vec": r"\vec", r"\Bar": r"\bar", r"\Tilde": r"\tilde", r"\Hat": r"\hat",
}  # fmt: skip
_SWITCHES = {r"\cal": r"\mathcal", r"\bf": r"\mathbf", r"\rm": WORD, r"\sf": WORD, r"\it": WORD}
_UPRIGHT = re.compile(r"\\(text(rm|it|up|sf|sc|tt|normal)?|math(rm|it|sf|tt|op)|mbox|operatorname)")
_LEXEME = re.compile(
    r"""(?P<space> \s | ~ | \\[\s,;:!>]
        | \\(?:q?quad|displaystyle|textstyle|(?:no)?limits)(?![a-z]) )
    | \\(?P<size> left | right | middle | [bB]igg?[lrm]? )(?![A-Za-z]) (?P<none> \s*\. )?
    | \\begin\{(?P<name>\w+)\*?\} .* \\end\{(?P=name)\*?\}
    | \\operatorname\*? | \\[A-Za-z]+ | \.\.\. | \|\| | \\?.""",
    re.VERBOSE | re.DOTALL,
)
_OPERATORS = ("max", "min", "sup", "inf", "log", "ln", "exp", "det", "lim", "Pr", "sin", "cos")
_UNMARKED = re.compile(
    rf"(?<![\\A-Za-z{{])({'|'.join(_OPERATORS)}|Var|Cov|KL|TV|[tT]r|sign|sgn|diag|rank|argm(in|ax))"
    r"(?=\s*(\\left|\\[bB]ig|\\\{|[_(\[]))"
)
"""Words that authors type as bare letters."""
_WRITTEN = {"<=": r"\le", ">=": r"\ge", "==": "=", "<~": r"\lesssim", ">~": r"\gtrsim", "‖": r"\|"}


class UnreadError(InputError):
    """The message says what in a formula is not read."""


@dataclass(frozen=True)
class Item:
    head: str
    """A character, a number, a command or an opening bracket."""
    parts: tuple["Row", ...] = ()
    """Its arguments, or what its brackets hold."""
    text: str = ""
    """The closing bracket, or the letters of a word."""
    sub: "Row" = ()
    sup: "Row" = ()

    @property
    def is_letter(self) -> bool:
        """Whether it is a name by its looks, in any font and with any accent."""
        if self.head in (*ACCENTS, *FONTS):
            return len(self.parts[0]) == 1 and self.parts[0][0].is_letter
        plain = len(self.head) == 1 and self.head.isascii() and self.head.isalpha()
        return plain or self.head in (WORD, r"\ell") or self.head[1:] in GREEK

    @property
    def is_number(self) -> bool:
        return self.head[0] in "0123456789" or bool(re.match(r"\.\d", self.head))

    @property
    def is_bracket(self) -> bool:
        return self.head in ("(", "[", r"\{")

    @cached_property
    def bare(self) -> "Item":
        return replace(self, sub=(), sup=())

    @cached_property
    def latex(self) -> str:
        head, end = (_WRITTEN.get(text, text) for text in (self.head, self.text))
        if self.head == WORD:
            found = rf"{WORD}{{{self.text}}}"
        elif self.head == INCREMENT:
            found = joined([r"\Delta", latex_of(self.parts[0])])
        elif self.text:
            found = joined([head, latex_of(self.parts[0]), end])
        else:
            found = head + "".join(f"{{{latex_of(part)}}}" for part in self.parts)
        scripts = (("_", self.sub), ("^", self.sup))
        return found + "".join(f"{mark}{{{latex_of(row)}}}" for mark, row in scripts if row)


Row = tuple[Item, ...]


def joined(pieces: list[str]) -> str:
    return re.sub(r"(\\[A-Za-z]+)\0(?=[A-Za-z])", r"\1 ", "\0".join(pieces)).replace("\0", "")


def latex_of(row: Row) -> str:
    return joined([r"\prime" if item.head == "'" else item.latex for item in row])


def everything_in(row: Row) -> Iterator[Row]:
    """It, and every row inside it."""
    yield row
    for item in row:
        for inner in filter(None, (*item.parts, item.sub, item.sup)):
            yield from everything_in(inner)


@lru_cache(maxsize=8192)
def row_of(latex: str) -> Row:
    if len(latex) > limits.CHARACTERS // 10:
        raise UnreadError(f"It is longer than the limit of {limits.CHARACTERS // 10:,} characters.")
    parser = _Parser(_UNMARKED.sub(r"\\mathrm{\1}", latex))
    row = parser.row("")
    if parser.pending:
        raise UnreadError(f"The {parser.next} closes no bracket.")
    return row


def _parted_bars(latex: str) -> str:
    """Two bars are those of a norm, unless the first closes one, as in |x||y|."""
    opened: list[str] = []

    def parted(bars: re.Match[str]) -> str:
        closes = re.search(r"[\w})\]']\s*$", latex[max(0, bars.start() - 9) : bars.start()])
        if bars[0] == "||" and opened[-1:] == ["|"] and closes:
            return "| |"
        if opened[-1:] == [bars[0]]:
            opened.pop()
        else:
            opened.append(bars[0])
        return bars[0]

    return re.sub(r"(?<!\\)\|\|?", parted, latex)


class _Parser:
    def __init__(self, latex: str) -> None:
        self.pending: list[tuple[str, int]] = []
        """Each with 1 if it was marked as opening, and -1 as closing."""
        self.depth, side = 0, 0
        for found in _LEXEME.finditer(_parted_bars(latex)):
            text, size = found[0].replace("...", r"\dots").replace("||", "‖"), found["size"]
            if size:
                side = (size == "left" or size[-1] == "l") - (size == "right" or size[-1] == "r")
                side *= not found["none"]
            elif not found["space"]:
                side = side or {r"\lv": 1, r"\rv": -1}.get(text[:3].lower(), 0)
                texts = (
                    [_ALIASES[text]]
                    if text in _ALIASES
                    else [text]
                    if found["name"]
                    else spell(text)
                )
                self.pending += [(each, side) for each in texts]
                side = 0
        self.pending.reverse()

    @property
    def next(self) -> str:
        return self.pending[-1][0] if self.pending else ""

    def row(self, opening: str) -> Row:
        """Up to the partner of this bracket, which is left to be read."""
        items: list[Item] = []
        self.depth += 1
        if self.depth > limits.NESTING // 4:
            raise UnreadError("It is nested too deeply.")
        while self.pending and not self._ends(opening, items):
            if self.next in _SWITCHES:
                font, rest = _SWITCHES[self.pending.pop()[0]], self.row(opening)
                items += _upright(rest) if font == WORD else _styled(font, rest)
            elif self.next in (r"\over", r"\choose"):
                head = r"\frac" if self.pending.pop()[0] == r"\over" else r"\binom"
                items = [Item(head, (tuple(items), self.row(opening)))]
            elif self.next in ("_", "^", "'"):
                items[-1:] = [self._scripted(items[-1] if items else Item("{}"))]
            else:
                items += self._nucleus(items[-1] if items else None)
        self.depth -= 1
        return tuple(items)

    def _ends(self, opening: str, items: list[Item]) -> bool:
        text, side = self.pending[-1]
        if text in ("|", "‖") and text == opening and not side:
            return len(items) == 1 or (
                bool(items) and items[-1].head not in ("+", "-", r"\cdot", "/")
            )
        return text in _CLOSERS or (text in ("|", "‖") and side < 0)

    def _scripted(self, item: Item) -> Item:
        mark = self.pending.pop()[0]
        row = (Item("'"),) if mark == "'" else self._argument()
        return (
            replace(item, sub=item.sub + row) if mark == "_" else replace(item, sup=item.sup + row)
        )

    def _argument(self) -> Row:
        if not self.pending or self.next in (*_CLOSERS, "_", "^", *_PARTNERS.keys() - {"{"}):
            raise UnreadError("A command or a script lacks its argument.")
        if self.next == "{":
            return self._group().parts[0]
        if self.next.isdigit():
            return (Item(self.pending.pop()[0]),)
        self.depth += 1
        found = self._nucleus(None) if self.depth <= limits.NESTING // 4 else self.row("")
        self.depth -= 1
        return found

    def _group(self) -> Item:
        opening = self.pending.pop()[0]
        inside = self.row(opening)
        if not self.next or self.next not in _PARTNERS[opening]:
            raise UnreadError(f"The bracket {opening} is not closed.")
        return Item(opening, (inside,), self.pending.pop()[0])

    def _nucleus(self, before: Item | None) -> Row:
        text, side = self.pending[-1]
        if text == "|" and not side and before and self._is_lone_bar():
            self.pending.pop()
            return (Item(r"\mid"),)
        if text == "{":
            return self._braced(self._group().parts[0], before)
        if text in _PARTNERS:
            return (self._group(),)
        self.pending.pop()
        if text.isdigit() or (text == "." and self.next.isdigit()):
            while self.next.isdigit() or (self.next == "." and "." not in text):
                text += self.pending.pop()[0]
        elif _UPRIGHT.fullmatch(text.rstrip("*")):
            return _upright(self._argument())
        elif text == r"\sqrt":
            index = self._group().parts[0] if self.next == "[" else ()
            root = Item(text, (self._argument(),))
            power = (Item("1"), Item("/"), Item("(", (index,), ")"))
            return (Item("(", root.parts, ")", sup=power) if index else root,)
        elif text == r"\Delta" and (self.next[:1].isalpha() or self.next[1:] in GREEK):
            return (Item(INCREMENT, (self._argument(),)),)
        parts = tuple(self._argument() for _ in range(_ARGUMENTS.get(text, 0)))
        if text == r"\underset" and parts[1]:
            return (*parts[1][:-1], replace(parts[1][-1], sub=parts[0]))
        if text in FONTS or (text in ACCENTS and len(parts[0]) == 1):
            return _styled(text, parts[0])
        return (Item(text, parts),)

    def _is_lone_bar(self) -> bool:
        """Whether the bars from here to the end of the bracket are odd, as in P(A | B)."""
        depth = count = 0
        for text, side in reversed(self.pending):
            depth += (text in _PARTNERS and text not in "|‖") - (text in _CLOSERS)
            if depth < 0:
                break
            count += text == "|" and not (side or depth)
        return count % 2 == 1

    def _braced(self, inside: Row, before: Item | None) -> Row:
        """Braces do not show. They are taken for brackets only where they can mean nothing else."""
        is_operand = before is not None and (
            before.head == "/"
            or (before.head[0] == "\\" and not (before.is_letter or before.parts))
        )
        is_scripted = self.next in ("_", "^") and bool(inside)
        if is_scripted and len(inside) == 1 and inside[0].sup and self.next == "^":
            return (Item("(", (inside,), ")"),)
        return (
            (Item("(", (inside,), ")"),) if inside[1:] and (is_operand or is_scripted) else inside
        )


def _upright(row: Row) -> Row:
    r"""As one word. An operator such as `\mathbb{E}` stays as it is."""
    letters = [i.parts[0][0] if i.head in FONTS and row[1:] else i for i in row]
    word = "".join(i.text if i.head == WORD else i.head.removeprefix("\\") for i in letters)
    if (
        not row
        or (len(row) == 1 and row[0].head[0] == "\\")
        or not re.fullmatch(r"[\w-]+", word, re.A)
    ):
        return row
    if any(item.sub or item.sup for item in row[:-1]):
        return row
    if word in _OPERATORS:
        return (Item(rf"\{word}".replace(r"\ln", r"\log"), (), "", row[-1].sub, row[-1].sup),)
    return (Item(WORD, (), word, row[-1].sub, row[-1].sup),)


def _styled(style: str, row: Row) -> Row:
    """A font or an accent goes on the letter, and its scripts stay outside."""
    if len(row) > 1 and all(item.is_letter for item in row):
        row = _upright(row)
    return tuple(
        Item(style, ((item.bare,),), "", item.sub, item.sup)
        if item.is_letter or item.is_number or style in ACCENTS
        else item
        for item in row
    )
