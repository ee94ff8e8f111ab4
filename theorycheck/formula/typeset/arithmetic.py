"""Typeset scalar arithmetic, and the places at which the further readers take over."""

import re
from collections.abc import Callable, Container, Sequence
from itertools import pairwise, takewhile

from theorycheck.core.errors import FormulaError
from theorycheck.formula import limits
from theorycheck.formula.building import Language
from theorycheck.formula.glyphs import Token, is_plain
from theorycheck.formula.operators import OPERATORS, Function, Reducer
from theorycheck.formula.typeset.cursor import END, Cursor
from theorycheck.formula.typeset.lines import RELATIONS
from theorycheck.formula.typeset.pieces import Pieces, Translation, fill, outermost

BRACKETS = {"(": ")", "[": "]", r"\{": r"\}", "{": "}"}
FENCES = {r"\langle": r"\rangle", r"\lfloor": r"\rfloor", r"\lceil": r"\rceil"}
STEPS_SO_FAR = ("{", r"\tau", "'", "<=", r"\tau", "}")
_PARTNERS = BRACKETS | FENCES
_OPERATORS = ("+", "-", "*", "/", "^", ",", *RELATIONS, r"\in")
_NUMERIC_FRACTION = re.compile(r"\\frac(\{\d+\}|\d) ?(\{\d+\}|\d)")
_RADICALS = {"√": "2", "∛": "3", "∜": "4"}


def is_sum(pieces: Pieces) -> bool:
    pairs = pairwise(outermost(pieces))
    return any(text in ("+", "-") and before not in _OPERATORS for before, text in pairs)


class Arithmetic(Cursor):
    def __init__(self, text: str, language: Language, norms: Container[str]) -> None:
        super().__init__(text, language)
        self.functions, self.norms = {*language.functions, "integer"}, norms
        self.depth = 0
        self.in_bars = ""
        """The bar that is open, unless it was marked as opening."""
        self.operand: Token | None = None
        """Where the latest argument without brackets began."""
        self.guarded: tuple[str, ...] | None = None
        """Inside a term whose end matters, as that of a maximum does, the indices that it binds."""
        self.doubts: tuple[str, ...] = ()
        self.name_before: dict[int, str] = {}
        """The name, with any power, that ends just before the token at each index."""

    def translation(self) -> Translation:
        pieces = self.statement()
        if self.next != END:
            raise self.unexpected()
        return Translation(pieces, len(self.text), tuple(dict.fromkeys(self.doubts)))

    def statement(self) -> Pieces:
        pieces = self.sum()
        if self.next == r"\in":
            return self.membership(pieces)
        while self.next in RELATIONS:
            pieces += fill(f"{self.next}#", self.advance(), self.sum())
        return pieces

    def inner(self) -> Pieces:
        """What may stand in brackets."""
        return self.sum()

    def membership(self, value: Pieces) -> Pieces:
        at = self.advance()
        if self.take(r"\mathbb", "Z"):
            return fill("integer(#)", at, value)
        if self.next in ("(", "["):
            if self.take("(", "-", r"\infty", ","):
                high = self.sum()
                if self.next in (")", "]"):
                    return fill("#<#" if self.advance().text == ")" else "#<=#", at, value, high)
            above, low = "<" if self.advance().text == "(" else "<=", self.sum()
            if self.take(",", r"\infty", ")") or self.take(",", "+", r"\infty", ")"):
                return fill(f"#{above}#", at, low, value)
            if self.take(","):
                high = self.sum()
                if self.next in (")", "]"):
                    below = "<" if self.advance().text == ")" else "<="
                    return fill(f"#{above}#{below}#", at, low, value, high)
        raise self.error(r"Expected an interval such as (0, 1], or \mathbb{Z}.")

    def sum(self) -> Pieces:
        pieces = self.product()
        while self.next in ("+", "-"):
            pieces += fill(f"{self.next}#", self.advance(), self.product())
        return pieces

    def product(self, ends_with: Sequence[str] = ()) -> Pieces:
        """Of several factors, the last must use one of the indices `ends_with`, if any."""
        start, operator = len(self.used), "*"
        pieces = self.factor(leading=True)
        stray: Token | None = None
        factors: list[tuple[Token, Pieces]] = []
        while self.next in ("*", "/", "@") or self.starts_factor():
            at, before = self.token, len(self.used)
            if self.next in ("*", "/", "@"):
                operator = self.advance().text
            else:
                self.require_plain_product(operator)
            factors.append((at, self.factor()))
            stray = None if {*ends_with} & {*self.used[before:]} else stray or at
        if ends_with and stray:
            problem = f"This could be inside the range of {ends_with[-1]} or after it."
            raise self.error(f"{problem} Add brackets.", stray)
        drafted = bool(factors) and self.may_be_array(start)
        for at, factor in factors:
            sign = at.text if at.text == "/" or (at.text == "@" and not drafted) else "*"
            if drafted and at.text in ("*", "@"):
                dot = self.text.startswith((r"\cdot", "·", "⋅", "∙"), at.position)
                mark = "applied" if at.text == "@" else "dotted" if dot else "starred"
                factor = fill(rf"\{mark}(#)", at, factor)
            pieces += fill(f"{sign}#", at, factor)
        if not drafted:
            return pieces
        signs = list(takewhile(lambda piece: piece[0] in ("+", "-"), pieces))
        return signs + fill(r"\product(#)", factors[0][0], pieces[len(signs) :])

    def starts_factor(self) -> bool:
        if self.next in ("|", "‖"):
            return self.token.side > 0 or not (self.token.side or self.in_bars == self.next)
        closes = self.next in (END, *_OPERATORS, *_PARTNERS.values())
        return not (closes or self.unsupported or self.keyword)

    def require_plain_product(self, operator: str) -> None:
        """Refuse two factors side by side unless that can only be their product."""
        before, following = self.previous, "".join(self.ahead(40))
        if self.next in ("_", "'"):
            raise self.unexpected()
        if operator == "/":
            raise self.error("a/bc could be a/(bc) or (a/b)c. Add brackets.")
        if self.next[0] in "0123456789.":
            raise self.error("An operator is missing. Write ^ for a power, or * for a product.")
        if before.text.isdigit() and not before.braced and _NUMERIC_FRACTION.match(following):
            raise self.error("This could be a mixed number or a product. Write + or *.")
        if self.next == "√" and before.text in tuple("3456789"):
            raise self.error("The digit could be the root's index. Write * or a power.")
        if not self.latex and "\n" in self.text[before.position : self.token.position]:
            raise self.error("A line break could hide a fraction bar. Write * or /.")

    def factor(self, *, leading: bool = False) -> Pieces:
        self.depth += 1
        limits.require_depth(self.depth - 1)
        signs: Pieces = []
        while self.next in ("+", "-"):
            signs += fill(self.next, self.advance())
        start = len(self.used)
        pieces = self.base(leading)
        name = pieces[0][0] if len(pieces) == 1 and pieces[0][0] in self.vocabulary else None
        pieces = self.scripts(pieces, name, start)
        if name and self.role(name) != "matrix":
            self.name_before[self.index + (self.latex and self.next == "{")] = name
        self.depth -= 1
        return signs + pieces

    def scripts(self, base: Pieces, name: str | None, start: int) -> Pieces:
        """The base with what is attached to it. Its names are those used since `start`."""
        if self.next != "^":
            return base
        return fill("#^(#)", self.advance(), base, self.power_of(name, self.exponent))

    def base(self, leading: bool) -> Pieces:
        """A fraction or an atom; failing that, a name whose spelling only begins like one."""
        at, state = self.token, (self.index, self.depth, self.in_bars, self.doubts)
        try:
            if at.text != r"\frac":
                return self.atom()
            pieces = self.fraction()
            return (
                pieces if leading and self.next not in ("^", "_", "!") else fill("(#)", at, pieces)
            )
        except FormulaError:
            self.index, self.depth, self.in_bars, self.doubts = state
            command = at.text[:1] == "\\" and at.text[1:] in ("frac", *OPERATORS)
            if (command or at.text in BRACKETS) and (name := self.symbol()):
                return [(name, at.position)]
            raise

    def fraction(self) -> Pieces:
        return fill("(#)/(#)", self.advance(), self.argument(digit=True), self.argument())

    def power_of(self, name: str | None, read: Callable[[], Pieces]) -> Pieces:
        """The exponent that `read` finds. On a name, one wholly in brackets is often an index."""
        bracketed = self.ahead(2) in (("{", "("), ("{", "["))
        pieces = read()
        if name and bracketed and outermost(pieces) == ["("]:
            self.doubts += (f"The raised bracket on {name} is a power, not an index.",)
        return pieces

    def bracket(self) -> Pieces:
        """A factor in brackets. After a name, it could be meant as an argument or an index."""
        at, name = self.token, self.name_before.get(self.index)
        indexed = at.text == "[" and not self.latex
        if name and (is_plain(self.text) or (indexed and self.text.isascii())):
            raise self.error(f"'{name}' takes no index or argument. Write * for a product.")
        pieces = self.group()
        # A product needs brackets only around a sum, or around what it then raises to a power.
        needed = is_sum(pieces) or (len(pieces) > 1 and self.next == "^")
        if name and (indexed or not needed):
            self.doubts += (f"The bracket after {name} is a factor, not an argument or an index.",)
        return fill("(#)", at, pieces)

    def exponent(self) -> Pieces:
        if self.next == "(" and self.latex:
            return self.group()
        if self.latex or self.token.braced or self.next == "{":
            return self.argument()
        pieces = self.factor()
        if self.starts_factor() and self.token.position == self.previous.position + 1:
            raise self.error("This could be inside the exponent or after it. Add brackets or *.")
        return pieces

    def argument(self, *, digit: bool = False) -> Pieces:
        """What TeX takes as an argument: a group in braces, or else a single token."""
        at = self.token
        if at.text == "{":
            return self.group()
        if at.text == r"\frac" and self.previous.text == "^":
            return self.fraction()
        if at.text.isascii() and at.text.isdigit():
            text: str | None = self.advance().text
        elif not (text := self.symbol(alone=True)) and at.text not in ("+", "-"):
            raise self.unknown()
        runs_on = self.touches and (self.next.isdigit() or at.text.isalpha()) and not digit
        if not text or runs_on or (self.next == "." and not at.braced):
            raise self.error("LaTeX takes only one character here. Put braces around it all.", at)
        return [(text, at.position)]

    def group(self, *, commas: bool = False) -> Pieces:
        """What stands between the next bracket or bar and its partner."""
        opening, outer = self.advance(), self.in_bars
        self.in_bars = opening.text * (opening.text in "|‖" and not opening.side)
        guarded, self.guarded = self.guarded, None
        pieces = self.inner()
        while commas and self.next == ",":
            if self.previous.text.isdigit() and self.run(",0[0-9]"):
                raise self.error("Write numbers without commas: 1000, or 0.05.")
            pieces += fill(",#", self.advance(), self.inner())
        if self.next == END:
            raise self.error("This bracket is not closed.", opening)
        if not self.take(_PARTNERS.get(opening.text, opening.text)):
            raise self.unexpected()
        self.in_bars, self.guarded = outer, guarded
        return pieces

    def atom(self) -> Pieces:
        at = self.token
        if number := self.number():
            return [(number, at.position)]
        if pieces := self.further():
            return pieces
        if at.text in (r"\sum", r"\min", r"\max") and self.texts[self.index + 1] == "_":
            return self.reduction()
        if at.text == r"\sqrt" or at.text in _RADICALS:
            return self.root()
        if function := self.function(self.functions):
            return self.call(*function)
        if at.text not in BRACKETS and (name := self.symbol()):
            return [(name, at.position)]
        if at.text == "{" and self.latex:
            self.advance()
            pieces = self.factor()
            if not self.take("}"):
                raise self.error("Braces do not show in print. Write ( ) to group.", at)
            return fill("(#)", at, pieces)
        if at.text in BRACKETS:
            return self.bracket()
        if at.text == "|":
            return self.absolute()
        if self.take("‖"):
            if not ((name := self.symbol()) and self.take("‖")) or self.next == "_":
                raise self.error("No symbol has this norm as its `latex`. Declare one.", at)
            return fill(name if name in self.norms else f"abs({name})", at)
        if self.take("e", "^"):
            return fill("exp(#)", at, self.exponent())
        raise self.unknown()

    def further(self) -> Pieces | None:
        """An atom that lies past scalar arithmetic, if one stands here."""
        return None

    def absolute(self) -> Pieces:
        at = self.token
        pieces = fill("abs(#)", at, self.group())
        if not at.side and self.starts_factor() and self.next != "|":
            for index in range(self.index, len(self.texts)):
                if self.texts[index] in (*RELATIONS, r"\in", r"\sum", r"\prod", *FENCES):
                    break
                if self.texts[index] == "|":
                    if self.texts[index - 1] not in (*_OPERATORS, *BRACKETS):
                        raise self.error("These bars can be paired in two ways. Write abs( ).", at)
                    break
        return pieces

    def root(self) -> Pieces:
        at = self.advance()
        if at.text in _RADICALS:
            index = fill(_RADICALS[at.text], at)
            value = self.group() if self.next in BRACKETS else self.bare_operand(at)
        else:
            index = self.group() if self.next == "[" else fill("2", at)
            value = self.argument()
        if [text for text, _ in index] == ["2"]:
            return fill("sqrt(#)", at, value)
        return fill("((#)^(1/(#)))", at, value, index)

    def call(self, name: str, length: int) -> Pieces:
        at = self.advance(length)
        if self.touches:
            raise self.error(f"This could be a power or a base. Write {name}^2 or {name}_2.")
        base = self.argument() if name == "log" and self.take("_") else None
        power = None
        if self.take("^"):
            power = self.power_of(name, self.argument)
            if power[0][0].startswith("-"):
                raise self.error("A negative power of a function could mean its inverse.", at)
        bare = isinstance(entry := OPERATORS.get(name), Function) and entry.bare
        if self.next in BRACKETS:
            value = self.group(commas=True)
            if self.next == "^" and (power or (bare and at.text[0] == "\\")):
                raise self.error("This could raise the argument or the result. Add brackets.")
            if name in ("min", "max") and at.text[0] != "\\" and all(t != "," for t, _ in value):
                raise self.error(f"{name} needs two values. Write _{name} for a subscript.", at)
        elif bare:
            value = self.bare_operand(at)
        else:
            raise self.error(f"Expected a bracket after {name}.")
        pieces = fill(f"{name}(#)", at, value)
        pieces = fill("(#/log(#))", at, pieces, base) if base else pieces
        return fill("(#^(#))", at, pieces, power) if power else pieces

    def bare_operand(self, operator: Token) -> Pieces:
        """The one factor after `log` or `√`, where nothing marks its end."""
        self.operand = self.token
        pieces = self.factor()
        another_log = operator.text not in _RADICALS and self.function(("log",))
        if self.next == "/" or (self.starts_factor() and not another_log):
            raise self.error("This could be inside the function or after it. Add brackets.")
        return pieces

    def reduction(self) -> Pieces:
        """A sum, minimum or maximum over a scope or over time, as `to_latex` prints them."""
        at = self.advance(2)
        timed = self.take(*STEPS_SO_FAR)
        for name, entry in OPERATORS.items():
            if entry == Reducer(latex=at.text, over_scope=not timed) and name in self.functions:
                scope: Pieces = []
                if not timed:
                    named = self.braced_symbol()
                    scope = fill("#,", at, fill(named, at) if named else self.argument())
                return fill(f"{name}(##)", at, scope, self.product())
        raise self.error(f"{at.text} over an index is not read. Declare a symbol for it.", at)
