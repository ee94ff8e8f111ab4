"""A place in a typeset formula, and the number, name or function that stands there."""

import re
from collections.abc import Collection, Sequence

from theorycheck.core.errors import FormulaError, suggestion
from theorycheck.formula.building import Language, Role
from theorycheck.formula.glyphs import GAP, Token, is_alphanumeric, is_latex, tokenize
from theorycheck.formula.operators import OPERATORS, Function
from theorycheck.formula.printing import GREEK
from theorycheck.formula.typeset.lines import in_one_line
from theorycheck.formula.typeset.spellings import spellings_of

END = ""
IDENTITY = r"\unit"
_NUMBER = r"([0-9]+(?:\.(?!\.))?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_LETTERS = "[A-Za-z]{1,80}"
_NOT_PRODUCTS = (*GREEK, "sin", "cos", "tan", "tanh", "det", "poly", "polylog", "lg", "and", "or")
_UNSUPPORTED = {
    r"\ll \gg ≪ ≫ \approx ≈ \sim ~ ∼ \asymp ≍ \simeq": "has no exact meaning. Declare a constant.",
    r"\ne \pm ± \mp": "stands for two cases. Write the one that you mean.",
    r"\quad \qquad \\ , ; &": "cannot stand here. Write each condition as a formula of its own.",
    "$": "cannot stand here. Give the formula alone, without the words around it.",
    r"% \%": "is not read. Write 10% as 0.1.",
    r"\mid": "is not read. Write a conditional probability as a quotient.",
    r"\infty": r"is read only in x < \infty, or as the end of an interval.",
    r"\dots": "is read only in a range. Write a sum or a product over an index.",
}
_KEYWORDS = {
    "and": r"and, \land, \wedge", "or": r"or, \lor, \vee", "not": r"not, \neg",
    "implies": r"\implies, implies", "if": "if, when, where, with", "else": "else, otherwise",
    "all": r"\forall, for all, for every, for each, for any", "for": "for",
    "any": r"\exists, for some, there exists", ":": ":, such that, s.t.",
    "order": r"\succeq, \preceq, \succ, \prec", "end": r"\end, \setminus",
}  # fmt: skip
_MEANINGS = {form: word for word, forms in _KEYWORDS.items() for form in forms.split(", ")}
_PHRASES = rf"({'|'.join(sorted(filter(re.compile('[a-z ]+$').match, _MEANINGS))[::-1])})\b"


def _unaliased(word: str) -> str:
    named = (n for n, f in OPERATORS.items() if isinstance(f, Function) and word in f.aliases)
    return next(named, word)


class Cursor:
    def __init__(self, text: str, language: Language) -> None:
        self.text, self.language, self.latex = text, language, is_latex(text)
        self.bind({})
        self.used: list[str] = []
        """The names read so far, but for the indices of ranges that have ended."""
        tokens = in_one_line(tokenize(text, latex=self.latex), text)
        while tokens and tokens[-1].text in ("$", ".", ",", ";"):  # the sentence around it
            tokens.pop()
        self.tokens: list[Token] = []
        self.texts: list[str] = []
        self.index, self.line = 0, ""
        self.splice(0, [*tokens, Token(END, len(text))])
        self.index = next(i for i, text in enumerate(self.texts) if text != "$")
        if "$" in self.texts[self.index :]:
            self.index = self.texts.index("$", self.index)
            raise self.unexpected()

    def seek(self, token: Token) -> None:
        """Go to a token. Its index may have changed, since reading a script adds braces."""
        self.index = next(k for k, other in enumerate(self.tokens) if other is token)

    def splice(self, count: int, tokens: Sequence[Token]) -> None:
        """Put these in the place of the next `count` tokens."""
        start, stop, texts = self.index, self.index + count, [token.text for token in tokens]
        self.tokens[start:stop], self.texts[start:stop] = tokens, texts
        marks = "".join(text if len(text) == 1 else "\0" for text in texts)
        self.line = self.line[:start] + marks + self.line[stop:]

    def ahead(self, count: int) -> tuple[str, ...]:
        return tuple(self.texts[self.index : self.index + count])

    def bind(self, indices: dict[str, str]) -> None:
        """Put these indices in force, each with its spelling, and no others."""
        self.indices = indices
        self.vocabulary = {**self.language.vocabulary, **indices}
        self.spellings = spellings_of(self.vocabulary, latex=self.latex)

    def role(self, name: str) -> Role:
        if name in self.indices or not self.language.has_arrays:
            return "scalar"
        return (self.language.roles or {}).get(name, "scalar")

    def may_be_array(self, start: int) -> bool:
        """Whether any name used since `start` may stand for more than a number."""
        return any(name == IDENTITY or self.role(name) != "scalar" for name in self.used[start:])

    @property
    def token(self) -> Token:
        return self.tokens[self.index]

    @property
    def next(self) -> str:
        return self.texts[self.index]

    @property
    def previous(self) -> Token:
        return self.tokens[self.index - 1 - (self.texts[self.index - 1] == GAP)]

    @property
    def touches(self) -> bool:
        """Whether the next token continues a run of letters and digits."""
        return is_alphanumeric(self.next) and is_alphanumeric(self.texts[self.index - 1])

    @property
    def upright(self) -> bool:
        """Whether the next token was set as a word, as the T of `\\mathsf{T}` is."""
        return self.next[:1].isalpha() and self.text[self.token.position] in "\\{"

    @property
    def declared(self) -> int:
        """How many tokens from here on spell a declared name."""
        match = self.spellings.match(self.texts, self.index, len(self.texts) - 1)
        return match.length if match else 0

    def word(self, pattern: str = _LETTERS) -> tuple[str, int]:
        """The command or the letters here and their number of tokens, unless they are the
        theory's own: a name, or a product of names."""
        if len(self.next) > 1 or not self.next.isalpha():
            return ("", 0) if self.declared else (self.next, 1)
        word = "" if self.touches else self.run(pattern)
        product = word not in _NOT_PRODUCTS and all(self.spellings.names((c,)) for c in word)
        return ("", 0) if product or self.declared >= len(word) else (word, len(word))

    @property
    def keyword(self) -> str:
        """The connective or the like that stands here, such as "and" for `\\wedge`."""
        return "" if self.language.roles is None else _MEANINGS.get(self.word(_PHRASES)[0], "")

    def take_keyword(self, *keywords: str) -> bool:
        if found := self.keyword in keywords:
            self.advance(self.word(_PHRASES)[1])
        return found

    def peek(self, count: int = 1) -> str:
        return self.texts[min(self.index + count, len(self.texts) - 1)]

    def advance(self, count: int = 1) -> Token:
        token = self.token
        self.index = min(self.index + count, len(self.tokens) - 1)
        self.index += self.next == GAP
        return token

    def take(self, *texts: str) -> bool:
        if found := self.ahead(len(texts)) == texts:
            self.advance(len(texts))
        return found

    def error(self, problem: str, token: Token | None = None) -> FormulaError:
        return FormulaError(problem, self.text, (token or self.token).position)

    @property
    def unsupported(self) -> str:
        """Why the next token is never read, if it is one that people try."""
        return next((why for forms, why in _UNSUPPORTED.items() if self.next in forms.split()), "")

    def unexpected(self) -> FormulaError:
        if self.next == END:
            return self.error("The formula ends too early.")
        if self.unsupported:
            return self.error(f"'{self.next}' {self.unsupported}")
        if not self.next.isprintable():
            return self.error(f"Unexpected character {self.next!r}. Was a backslash an escape?")
        return self.error(f"Unexpected '{self.next[:60]}'.")

    def run(self, pattern: str) -> str:
        """The single characters from here on that match a pattern."""
        found = re.compile(pattern).match(self.line, self.index)
        return found[0] if found else ""

    def number(self) -> str | None:
        text = self.run(_NUMBER)
        tokens = self.tokens[self.index : self.index + len(text)]
        breaks = (i for i, token in enumerate(tokens) if token.position != self.token.position + i)
        if not (found := re.match(_NUMBER, text[: next(breaks, None)])):
            return None
        if found[2] and found[2][0] in self.vocabulary:
            raise self.error(f"'{found[0]}' could be one number, or hold {found[2][0]}. Use *.")
        self.advance(len(found[0]))
        return found[0]

    def function(self, known: Collection[str]) -> tuple[str, int] | None:
        """The function named here, as a command or a word, and how many tokens its name takes."""
        if self.next.startswith("\\"):
            return (name, 1) if (name := _unaliased(self.next[1:])) in known else None
        upright = len(self.next) > 1
        for word in [self.next] if upright else [self.run(r"\w{1,80}"), self.run(_LETTERS)]:
            length = 1 if upright else len(word)
            name = _unaliased(word)
            if name not in known:
                continue
            spelled = self.spellings.match(self.texts, self.index, len(self.texts) - 1)
            if spelled and spelled.length >= length:
                called = not self.latex and self.texts[self.index + length] == "("
                if spelled.length > length or not called:
                    return None
            elif word == "ln" and not upright and {"l", "n"} <= set(self.vocabulary):
                raise self.error("'ln' could be a logarithm or l*n. Write log, or l*n.")
            return name, length
        return None

    def symbol(self, *, alone: bool = False) -> str | None:
        """The declared name that is spelled here; if `alone`, by the next token only."""
        stop = self.index + 1 if alone else len(self.texts)
        match = self.spellings.match(self.texts, self.index, min(stop, len(self.texts) - 1))
        if not match:
            return None
        key = self.ahead(match.length)
        after = self.texts[self.index + match.length]
        role = self.role(match.readings[0])
        applied = after == "(" and self.spellings.is_applied(key) and not alone
        indexed = after == "_" and role != "scalar"
        if (after in ("_", "'") or applied) and not (indexed or role == "function"):
            raise self.unknown()
        if match.length == 1 and not self.touches and self.run(_LETTERS) in _NOT_PRODUCTS:
            raise self.unknown()
        if len(match.readings) > 1:
            readings = " or ".join(match.readings[:3])
            raise self.error(f"This could be {readings}. Give them distinct `latex` spellings.")
        self.advance(match.length)
        self.used.append(match.readings[0])
        return match.readings[0]

    def braced_symbol(self) -> str | None:
        """The name whose spelling is all that the next braces hold."""
        depth = 0
        for end in range(self.index, len(self.texts) if self.next == "{" else 0):
            if not (depth := depth + (self.texts[end] == "{") - (self.texts[end] == "}")):
                names = self.spellings.names(self.ahead(end - self.index)[1:])
                if len(names) != 1:
                    break
                self.advance(end + 1 - self.index)
                return names[0]
        return None

    def unknown(self) -> FormulaError:
        if self.next in ("O", r"\Theta", r"\Omega") and self.texts[self.index + 1] == "(":
            return self.error("Asymptotic notation has no exact meaning. Declare a constant.")
        while self.touches and self.texts[self.index - 1].isalpha():
            self.index -= 1
        pattern = r"\\?[^\W\d]\w{0,60}(\{[^{}]{0,60}\}|\([^()]{0,20}\)|'+)?"
        found = re.compile(pattern).match(self.text, self.token.position)
        if not found or self.unsupported:
            return self.unexpected()
        hint = suggestion(
            self.next.lstrip("\\") if self.next[0] == "\\" else found[0], self.vocabulary
        )
        return self.error(f"Unknown name '{found[0]}': no symbol has that `latex`. {hint}")
