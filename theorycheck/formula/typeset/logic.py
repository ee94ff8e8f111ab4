"""Typeset conditions: relations, connectives, quantifiers and cases."""

from theorycheck.formula import limits
from theorycheck.formula.glyphs import Token
from theorycheck.formula.typeset.arithmetic import BRACKETS
from theorycheck.formula.typeset.cursor import END
from theorycheck.formula.typeset.lines import RELATIONS
from theorycheck.formula.typeset.pieces import Pieces, fill, joined, outermost
from theorycheck.formula.typeset.ranges import Range, Ranges, over

_SPACES = (r"\quad", r"\qquad")
_CASES = ("{", *"cases", "}")
_OPPOSITES = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "==": "!=", "!=": "=="}


def _bare(pieces: Pieces) -> list[str]:
    return [text for text, _ in pieces]


def _are_opposite(one: Pieces, other: Pieces) -> bool:
    """Whether they are one comparison and its denial, as x < 0 and x ≥ 0 are."""
    relations = [text for text in _bare(one) if text.strip() in (*_OPPOSITES, "and", "or")]
    return len(relations) == 1 and [_OPPOSITES.get(t, t) for t in _bare(one)] == _bare(other)


class Logic(Ranges):
    def statement(self) -> Pieces:
        self._drop_idle_quantifier()
        start = self.index
        if (tail := self._trailing_range()) is None:
            return self._listed()
        with self.scope() as ranges:
            self.seek(tail)
            self._pause()
            at, function = self.token, "any" if self.keyword == "any" else "all"
            self.take_keyword("all", "any", "for")
            self._ranges(ranges, filters=True, colon=True)
            self._pause()
            while self.take_keyword(function):
                self._ranges(ranges, filters=True, colon=True)
                self._pause()
            end, self.index = self.token, start
            other = r"\forall" if function == "any" else r"\exists"
            if self.next == other:
                raise self.error("The quantifiers could be in either order. Put both first.", at)
            condition = self._listed()
            if self.token is not tail:
                raise self.unexpected()
        self.seek(end)
        return over(function, at, condition, ranges)

    def _drop_idle_quantifier(self) -> None:
        """`\\forall t` at either end, where t is arbitrary as it is, and is given no range."""
        start, end = self.index, len(self.texts) - 1
        if r"\forall" not in self.texts:
            return
        self.index = first = self.texts.index(r"\forall")
        self.advance()
        length = self.declared
        name = self.spellings.names(self.ahead(length))[0] if length else ""
        after, self.index = self.index + length, start
        if not name or name not in self.language.arbitrary:
            return
        if first == start and self.texts[after] == ":":
            self.index = after + 1
        elif first > start and after == end:
            while self.texts[first - 1] in (",", *_SPACES):
                first -= 1
            self.index = first
            self.splice(end - first, [])
            self.index = start

    def _listed(self) -> Pieces:
        """A condition, which may be said of several values at once: `\\alpha, \\beta > 0`."""
        values, start = [self.inner()], self.index
        is_value = not {*map(str.strip, outermost(values[0]))} & {*_OPPOSITES, "<~", ">~"}
        while is_value and not self.previous.text.isdigit() and self.take(","):
            values.append(self.sum())
        if not (values[1:] and self.next in (*RELATIONS, r"\in")):
            self.index = start
            return values[0]
        at, parts = self.token, []
        for value in values:
            self.seek(at)
            parts.append(self._related(list(value)))
        return joined(" and ", at, parts)

    def _pause(self) -> bool:
        """Pass over commas and wide spaces."""
        start = self.index
        while self.next in (",", *_SPACES):
            self.advance()
        return self.index > start

    def _trailing_range(self) -> Token | None:
        """Where the condition ends, if a range follows it as in `…, \\forall t \\in [T]`."""
        start, depth, related, heading, found = self.index, 0, False, False, None
        while self.next != END and found is None:
            here = self.token
            if depth <= 0:
                paused, word = self._pause(), self.keyword
                ranged = paused and not heading and self.binds()
                if related and (word in ("all", "any", "for") or ranged):
                    found = here
                heading = word in ("all", "any") or (heading and word != ":")
                related = self.next in (*RELATIONS, r"\ne", r"\in", ")") or (
                    word == "order" or (related and not word)
                )
                related &= not (heading and self._ahead(":"))
            depth += (self.next in (*BRACKETS, r"\begin")) - (
                self.next in (*BRACKETS.values(), r"\end")
            )
            related &= not (heading and self.peek() in (r"\forall", r"\exists"))
            self.advance()
        self.index = start
        return found

    def _ahead(self, keyword: str) -> bool:
        """Whether it comes before the next quantifier, outside any brackets."""
        start, depth = self.index, 0
        while self.next != END and depth >= 0:
            if not depth and self.keyword in (keyword, "all", "any"):
                break
            depth += (self.next in BRACKETS) - (self.next in BRACKETS.values())
            self.advance()
        found, self.index = self.keyword == keyword, start
        return found

    def _ranges(self, ranges: list[Range], *, filters: bool, colon: bool) -> None:
        self.items(ranges, filters=filters, colon=colon)
        for each in ranges:
            if each.low and not each.high:
                raise self.error("This range has no upper end.", each.at)

    def inner(self) -> Pieces:
        """A value, or a condition. The plain grammar gives the connectives their precedence."""
        pieces = self._denial() if self.keyword in ("not", "all", "any") else self.sum()
        pieces = self._related(pieces)
        while self._spaced("and", "or"):
            at, word = self.token, self.keyword
            self._doubt_lattice()
            self._take_spaced(word)
            pieces += fill(f"{word} #", at, self._related(self._denial()))
        if self._spaced("implies"):
            at = self.token
            self._take_spaced("implies")
            return fill(r"\not (#) or (#)", at, pieces, self._deeper())
        if not self.latex and self.keyword == "if" and self._ahead("else"):
            at = self.token
            self.take_keyword("if")
            condition = self._deeper()
            self.take_keyword("else")
            return fill("(# if # else #)", at, pieces, condition, self._deeper())
        return pieces

    def _deeper(self) -> Pieces:
        self.depth += 1
        limits.require_depth(self.depth)
        pieces = self.inner()
        self.depth -= 1
        return pieces

    def _spaced(self, *keywords: str) -> bool:
        """Whether one of them comes next, after any wide space, which is then passed over."""
        start = self.index
        while self.next in _SPACES:
            self.advance()
        if not (found := self.keyword in keywords):
            self.index = start
        return found

    def _take_spaced(self, keyword: str) -> None:
        self.take_keyword(keyword)
        while self.next in _SPACES:
            self.advance()

    def _doubt_lattice(self) -> None:
        """In `0 ≤ a ∨ b ≤ 1` the sign may stand for a maximum."""
        beside = (self.previous.text, self.peek())
        if self.next in (r"\wedge", r"\vee") and all(t.lstrip("\\").isalpha() for t in beside):
            self.doubts += (f"{self.next} is '{self.keyword}', not a minimum or a maximum.",)

    def _denial(self) -> Pieces:
        at, denials = self.token, 0
        while self.take_keyword("not"):
            denials += 1
        pieces = self._quantified() if self.keyword in ("all", "any") else self.sum()
        return fill(r"\not " * denials + "#", at, self._related(pieces)) if denials else pieces

    def _quantified(self) -> Pieces:
        """A quantifier in front reaches as far as its brackets allow."""
        at, function = self.token, self.keyword
        self.take_keyword(function)
        with self.scope() as ranges:
            self._ranges(ranges, filters=self._ahead(":"), colon=False)
            self.take_keyword(":")
            self._pause()
            return over(function, at, self._deeper(), ranges)

    def _related(self, value: Pieces) -> Pieces:
        if self.next == r"\in":
            return self.membership(value)
        if self.keyword == "order":
            return self._ordered(value)
        alone = list(value)
        while self.next in (*RELATIONS, r"\ne") or self.unequal:
            if self.take("<", r"\infty") or self.take("<", "+", r"\infty"):  # every value is finite
                return fill("# == #", self.previous, value, value) if value == alone else value
            sign = "!=" if self.next in (r"\ne", "!") else self.next
            value += fill(f"{sign}#", self.advance(1 + self.unequal), self.sum())
        return value

    @property
    def unequal(self) -> bool:
        """Whether `!=` stands here, and not a factorial before `=`."""
        at = self.token.position
        if not self.text.startswith("!=", at):
            return False
        if self.latex and not self.text[at - 1].isspace():
            raise self.error(r"This could be a factorial or an inequality. Write ! = or \ne.")
        return True

    def starts_factor(self) -> bool:
        return self.next != "!" and super().starts_factor()

    def _ordered(self, left: Pieces) -> Pieces:
        """A chain of matrices, in the order in which a difference is positive semidefinite."""
        first, links = self.token, []
        while self.keyword == "order":
            at, right = self.advance(), self.sum()
            more, less = (left, right) if "succ" in at.text else (right, left)
            gap = more if _bare(less) == ["0"] else fill("(#) - (#)", at, more, less)
            gap = fill("-(#)", at, less) if _bare(more) == ["0"] else gap
            links.append(fill(r"\psd(#)", at, gap))
            if not at.text.endswith("eq"):
                links.append(fill(r"\det(#) > 0", at, gap))
            left = right
        return fill("(#)", first, joined(" and ", first, links))

    def event(self) -> Pieces:
        """The condition in the next brackets, where a comma means "and"."""
        at = self.token
        if at.text not in BRACKETS:
            raise self.error("Expected a condition in brackets.")
        pieces, depth = fill("(", at), 0
        for text, position in self.group(commas=True):
            pieces.append((") and (" if text == "," and not depth else text, position))
            depth += sum(map(text.count, "([")) - sum(map(text.count, ")]"))
        return pieces + fill(")", at)

    def cases(self) -> Pieces:
        """The first row whose condition is true gives the value."""
        at = self.advance()
        if not self.take(*_CASES):
            raise self.error(r"Only \begin{cases} is read.", at)
        outer, self.in_bars = self.in_bars, ""
        rows = [self._row()]
        while self.take(r"\\") and self.next != r"\end" and rows[-1][2]:
            rows.append(self._row())
        if not self.take(r"\end", *_CASES):
            raise self.unexpected()
        self.in_bars = outer
        place, pieces, last = rows.pop()
        if last and not (len(rows) == 1 and _are_opposite(rows[0][2], last)):
            raise self.error(r"The cases may leave a gap. Make the last \text{otherwise}.", place)
        for place, value, condition in reversed(rows):
            pieces = fill("(#) if (#) else (#)", place, value, condition, pieces)
        return fill("(#)", at, pieces)

    def _row(self) -> tuple[Token, Pieces, Pieces]:
        value = self.sum()
        self._pause()
        if not self.take("&"):
            raise self.error("Expected & and then a condition.")
        self._pause()
        at, condition = self.token, []
        if self.next in ("otherwise.", "otherwise,"):
            self.advance()
        elif not self.take_keyword("else"):
            self.take_keyword("if", "for")
            condition = self.inner()
        while self.next in (",", ".", ";"):
            self.advance()
        return at, value, condition
