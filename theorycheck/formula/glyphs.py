"""LaTeX and Unicode to one stream of tokens, so that `\\|\\mu\\|^{2}` and `‖μ‖²` look alike.

A token is one character, one command or one upright word, and remembers where it was typed.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from theorycheck.formula import limits
from theorycheck.formula.decorations import undecorated
from theorycheck.formula.printing import GREEK, VARIANTS

GAP = " "
"""The token between two letters or digits that do not touch: `T r` is not the word `Tr`."""


class Token(NamedTuple):
    text: str
    position: int
    side: int = 0
    """1 if a bracket or a bar was marked as opening, and -1 as closing."""
    braced: bool = False
    """Whether it stood alone in braces, which are dropped."""


_SYNONYMS = {
    "<=": r"\le \leq \leqslant \leqq ≤ ⩽ ≦",
    ">=": r"\ge \geq \geqslant \geqq ≥ ⩾ ≧",
    "<~": r"\lesssim ≲",
    ">~": r"\gtrsim ≳",
    "<": r"\lt",
    ">": r"\gt",
    "==": "=",
    r"\ne": r"\neq ≠",
    r"\succeq": r"\succcurlyeq ⪰ ≽",
    r"\preceq": r"\preccurlyeq ⪯ ≼",
    r"\succ": "≻",
    r"\prec": "≺",
    r"\wedge": "∧",
    r"\vee": "∨",
    r"\neg": r"\lnot ¬",
    r"\implies": r"\Rightarrow \Longrightarrow ⇒ ⟹",
    r"\forall": "∀",
    r"\exists": "∃",
    r"\dots": r"\ldots \cdots \dotsc … ⋯",
    r"\setminus": r"\backslash ∖",
    ":": r"\colon",
    "-": "− – ‐ ‑",
    "*": r"\cdot \times \ast · ⋅ ∙ × ∗",
    "/": r"\div ÷ ∕ ⁄",
    "^": "**",
    "'": "′ ’",
    "|": r"\vert \lvert \rvert ∣",
    "‖": r"\| \Vert \lVert \rVert ∥",
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    "$": r"\( \) \[ \]",
    r"\frac": r"\dfrac \tfrac",
    r"\log": r"\ln",
    r"\in": "∈",
    r"\langle": "⟨",
    r"\rangle": "⟩",
    r"\lfloor": "⌊",
    r"\rfloor": "⌋",
    r"\lceil": "⌈",
    r"\rceil": "⌉",
    r"\binom": r"\dbinom \tbinom",
    r"\top": r"\intercal ⊤ ⊺",
    r"\sum": "∑",
    r"\prod": "∏",
    r"\nabla": "∇",
    r"\infty": "∞",
    r"\ell": "ℓ",
    r"\Delta": "∆",
    # The shapes as TeX draws them, which for ε and φ is not as Unicode names them.
    r"\epsilon": "ϵ",
    r"\varepsilon": "ε",
    r"\phi": "ϕ",
    r"\varphi": "φ",
    r"\vartheta": "ϑ",
    r"\varkappa": "ϰ",
    r"\varpi": "ϖ",
    r"\varrho": "ϱ",
    r"\varsigma": "ς",
    r"\tilde": r"\widetilde",
    r"\hat": r"\widehat",
    r"\bar": r"\overline",
    r"\mathbf": r"\boldsymbol \bm",
}
_CANONICAL = {form: text for text, forms in _SYNONYMS.items() for form in forms.split()}
_SIDES = {r"\lvert": 1, r"\lVert": 1, r"\rvert": -1, r"\rVert": -1}
_ACCENTS = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar", "\u0305": r"\bar"}
_FONTS = {
    "BOLD": r"\mathbf", "SCRIPT": r"\mathcal", "DOUBLE-STRUCK": r"\mathbb",
    "FRAKTUR": r"\mathfrak", "BLACK-LETTER": r"\mathfrak",
}  # fmt: skip
_SCRIPTS = {"<super>": "^", "<sub>": "_"}
_LEXEME = re.compile(
    r"""
    (?P<space> [ \t\r\n] | \\[ ,;:!] | \\(?:displaystyle|textstyle|limits|nolimits)(?![A-Za-z])
        | & (?= \s* (?: [<>=≤≥] | \\[lg]e | \\gtrsim ) )  # an alignment mark, and not an "and"
    )
    | \\(?P<size> left | right | [bB]igg?[lr]? )(?![A-Za-z])
    | (?: \\(?:text(?:rm|it|up|sf|normal)?|math(?:rm|it|sf)|mbox|operatorname)\s*\{ | \{\\rm\b )
      (?P<word> (?:[^{}\\]|\\_){1,200} ) \}
    | \\math(?:rm|sf) \s+ (?P<letter> [A-Za-z] )
    | (?<![\d.^_]) (?P<grouped> [1-9]\d{0,2} (?: (?:\\,|\{,\}) \d{3} )++ ) (?!\d)
    | \\[A-Za-z]+ | \\. | [<>][=~] | == | \*\* | .[\u0302-\u0305]?
    """,
    re.VERBOSE | re.DOTALL,
)


def is_plain(text: str) -> bool:
    """Whether it has no mark of LaTeX or Unicode. A square bracket is none."""
    return re.search(r"[^\t\r\n -~]|[\\{}|$']", text) is None


def is_latex(text: str) -> bool:
    """Whether TeX's rules apply, under which `x^23` is not the 23rd power."""
    return re.search(r"[\\$]|[_^]\{", text) is not None


def is_alphanumeric(text: str) -> bool:
    return len(text) == 1 and text.isascii() and text.isalnum()


def tokenize(text: str, *, latex: bool) -> list[Token]:
    text = undecorated(text) if "\\" in text else text
    tokens = _tidied((t for t in _scripted(text) if t.text != "~" or not latex), latex)
    spaced = tokens[:1]
    for before, token in pairwise(tokens):
        apart = before.braced or token.braced or token.position != before.position + 1
        if apart and is_alphanumeric(before.text) and is_alphanumeric(token.text):
            spaced.append(Token(GAP, token.position))
        spaced.append(token)
    return spaced


def glyphs_of(text: str) -> list[str]:
    """The texts of its tokens, without the gaps."""
    return [token.text for token in tokenize(text, latex=is_latex(text)) if token.text != GAP]


def _scripted(text: str) -> Iterator[Token]:
    """Tokens, with each run of raised or lowered characters written as LaTeX writes it."""
    script, side = None, 0
    for found in _LEXEME.finditer(text):
        lexeme, at = found[0], found.start()
        mark = _SCRIPTS.get(unicodedata.decomposition(lexeme[0]).partition(" ")[0])
        if mark != script:
            yield from (Token(t, at) for t in "}" * bool(script) + (f"{mark}{{" if mark else ""))
            script = mark
        if size := found["size"]:
            side = 1 if size == "left" or size[-1] == "l" else -(size == "right" or size[-1] == "r")
        elif grouped := found["grouped"]:
            digits = re.sub(r"\D", "", grouped)
            yield from (Token(d, k) for k, d in enumerate(digits, found.end() - len(digits)))
        elif upright := found["word"] or found["letter"]:
            if word := upright.replace("\\_", "_").strip():
                yield Token("\\" * (word in VARIANTS) + word, at, braced=True)
        elif not found["space"] and unicodedata.category(lexeme[0]) not in ("Zs", "Cf"):
            yield from (Token(part, at, side or _SIDES.get(lexeme, 0)) for part in spell(lexeme))
            side = 0
    if script:
        yield Token("}", len(text))


def spell(lexeme: str) -> list[str]:
    """One character or command, in the one form that the readers know it by."""
    if lexeme in _CANONICAL or lexeme.isascii() or lexeme[0] == "\\":
        return [_CANONICAL.get(lexeme, lexeme)]
    base, *accents = list(unicodedata.normalize("NFD", lexeme))
    if accents:
        known = all(accent in _ACCENTS for accent in accents)
        return [*(_ACCENTS[accent] for accent in accents), *spell(base)] if known else [lexeme]
    # One step only: NFKC would go on from 𝜖 to ϵ to ε, which can be another symbol.
    kind, *codes = unicodedata.decomposition(base).split() or [""]
    plain = "".join(chr(int(code, 16)) for code in codes) or base
    name = unicodedata.name(base, "")
    if kind == "<fraction>":
        top, _, bottom = plain.partition("⁄")
        return [r"\frac", "{", *top, "}", "{", *bottom, "}"]
    if plain != base and (base.isalpha() or kind in ("<font>", "<wide>", *_SCRIPTS)):
        fonts = [font for word, font in _FONTS.items() if word in name.split()]
        return fonts + [part for char in plain for part in spell(char)]
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        letter = greek[2].lower().replace("lamda", "lambda")
        letter = letter if greek[1] == "SMALL" else letter.title()
        return ["\\" + letter if letter in GREEK else base]
    return [lexeme]


def _tidied(tokens: Iterator[Token], latex: bool) -> list[Token]:
    """Without needless braces, with each subscript one word, and subscripts before powers."""
    groups: list[list[list[Token]]] = [[]]
    for token in tokens:
        if token.text == "{":
            limits.require_depth(len(groups))
            groups.append([[token]])
        elif token.text == "}" and len(groups) > 1:
            group = [*_flat(groups.pop(), latex), token]
            lowered = bool(groups[-1]) and groups[-1][-1][0].text == "_"
            groups[-1].append(_unbraced(group, lowered))
        elif token.text in (r"\min", r"\max") and groups[-1] and groups[-1][-1][0].text == "_":
            groups[-1].append([token._replace(text=token.text[1:])])
        else:
            groups[-1].append([token])
    return [token for group in groups for token in _flat(group, latex)]


def _unbraced(group: list[Token], lowered: bool) -> list[Token]:
    inner = group[1:-1]
    word = "".join(token.text for token in inner)
    if lowered and re.fullmatch(r"[A-Za-z0-9]+|\\min|\\max", word):
        return [Token(word.lstrip("\\"), inner[0].position, braced=True)]
    if len(inner) == 1 and (word[-1].isalnum() or word == "*"):
        return [inner[0]._replace(braced=True)]
    return group


def _flat(units: list[list[Token]], latex: bool) -> list[Token]:
    for at in range(len(units) - 3):
        if units[at][0].text == "^" and units[at + 2][0].text == "_":
            power = units[at + 1]
            if latex or power[0].braced or len(power) > 1:
                units[at : at + 4] = units[at + 2 : at + 4] + units[at : at + 2]
    return [token for unit in units for token in unit]
