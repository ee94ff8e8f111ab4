"""The author's macros, and the commands that define them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from theorycheck.tex.sources import Place, Token, lexed
from theorycheck.tex.stream import Stream, Tokens, text_of

NO_VALUE, TRUE = r"\NoValue", r"\BooleanTrue"


class Primitive(str):
    r"""A command that keeps the meaning which it had when `\let` copied it."""


class Parameter(NamedTuple):
    kind: str = "argument"
    """Or else `optional`, `star`, or `until` for one that these tokens end."""
    texts: tuple[str, ...] = ()
    """Those, or the default."""

    def read(self, stream: Stream, at: Place) -> Tokens:
        if self.kind == "optional" and (given := stream.optional()) is not None:
            return given
        if self.kind == "star":
            return [Token(TRUE, at)] * stream.take("*")
        if self.kind == "optional":
            return [Token(text, at) for text in self.texts]
        return stream.until(*self.texts) if self.texts else stream.argument()


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    parameters: tuple[Parameter, ...] = ()
    prefix: tuple[str, ...] = ()
    """What must stand before its first argument."""

    @classmethod
    def of(cls, body: str, *parameters: Parameter) -> "Macro":
        return cls(_texts(lexed(body)), parameters)

    def applied(self, stream: Stream, at: Place) -> Iterator[Token]:
        """An argument keeps its place in the source, and the rest has that of the call."""
        for text in self.prefix:
            stream.take(text)
        given = {f"#{k}": each.read(stream, at) for k, each in enumerate(self.parameters, 1)}
        for text in self.body:
            if text in given:
                yield from given[text]
            else:
                yield Token(text[1:] if text[:2] == "##" else text, at)


def _texts(tokens: Iterator[Token] | Sequence[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def by_def(stream: Stream) -> Macro:
    pattern = []
    while stream.pending and stream.pending[-1].text != "{":
        pattern.append(stream.pending.pop().text)
    pieces: list[list[str]] = [[]]
    for text in pattern:
        if text[0] == "#":
            pieces.append([])
        elif text != " " or pieces[1:]:
            pieces[-1].append(text)
    prefix, *ends = map(tuple, pieces)
    return Macro(_texts(stream.argument()), tuple(Parameter("until", e) for e in ends), prefix)


def by_newcommand(stream: Stream) -> Macro:
    count, default = text_of(stream.optional()), stream.optional()
    parameters = [Parameter()] * (int(count) if re.fullmatch("[0-9]", count) else 0)
    if default is not None and parameters:
        parameters[0] = Parameter("optional", _texts(default))
    return Macro(_texts(stream.argument()), tuple(parameters))


def by_xparse(stream: Stream) -> Macro | None:
    """None if it has a kind of argument that we do not know."""
    letters, body = Stream(stream.argument()), _texts(stream.argument())
    known = {"m": Parameter(), "s": Parameter("star"), "o": Parameter("optional", (NO_VALUE,))}
    parameters = []
    while letter := text_of(letters.one()):
        if letter == "O":
            parameters.append(Parameter("optional", _texts(letters.argument())))
        elif letter in known:
            parameters.append(known[letter])
        elif letter not in "+!":
            return None
    return Macro(body, tuple(parameters))


def by_operator(stream: Stream) -> Macro:
    return Macro((r"\operatorname", "{", *_texts(stream.argument()), "}"))


def by_delimiters(stream: Stream, *, has_body: bool = False) -> Macro:
    """Its star and its size come first, and are not used."""
    count = text_of(stream.optional()) if has_body else "1"
    opening, closing = _texts(stream.argument()), _texts(stream.argument())
    body = _texts(stream.argument()) if has_body else ("#1",)
    shifted = (f"#{int(t[1]) + 2}" if re.fullmatch("#[1-7]", t) else t for t in body)
    arguments = [Parameter()] * (int(count) if re.fullmatch("[1-7]", count) else 0)
    parameters = (Parameter("star"), Parameter("optional"), *arguments)
    return Macro((r"\left", *opening, *shifted, r"\right", *closing), parameters)


def digits(stream: Stream) -> str:
    """Those that stand next."""
    texts = (token.text for token in reversed(stream.pending))
    found = "".join(takewhile(lambda text: text in "0123456789", texts))
    del stream.pending[len(stream.pending) - len(found) :]
    return found


READERS: dict[str, Callable[[Stream], Macro | None]] = {
    **dict.fromkeys((r"\def", r"\gdef", r"\edef", r"\xdef"), by_def),
    **dict.fromkeys((r"\newcommand", r"\renewcommand", r"\providecommand"), by_newcommand),
    **dict.fromkeys((r"\DeclareRobustCommand", r"\newrobustcmd"), by_newcommand),
    **{rf"\{verb}DocumentCommand": by_xparse for verb in ("New", "Renew", "Provide", "Declare")},
    r"\DeclareMathOperator": by_operator,
    r"\DeclarePairedDelimiter": by_delimiters,
    r"\DeclarePairedDelimiterX": lambda stream: by_delimiters(stream, has_body=True),
}
"""For each command that defines a macro, what reads all that follows the macro's name."""

STANDARD = {
    r"\abs": Macro.of(r"\left|#2\right|", Parameter("star"), Parameter()),
    r"\norm": Macro.of(r"\left\|#2\right\|", Parameter("star"), Parameter()),
    r"\hyperref": Macro.of(r"\linkref{#1}", Parameter("optional")),
    r"\mathchoice": Macro.of("#1", *[Parameter()] * 4),
    r"\nicefrac": Macro.of(r"\frac"),
    r"\sfrac": Macro.of(r"\frac"),
    r"\ensuremath": Macro.of("#1", Parameter()),
    r"\texorpdfstring": Macro.of("#1", Parameter(), Parameter()),
    r"\AtBeginDocument": Macro.of("#1", Parameter()),
    **{
        rf"\{name}": Macro.of("")
        for name in ("xspace", "protect", "makeatletter", "makeatother", "global", "long")
    },
}
"""What common packages define. The author's own definitions replace these."""
