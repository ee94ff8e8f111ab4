"""Tokens still to be read, and the ways in which a command takes its arguments from them."""

from collections.abc import Iterable, Sequence

from theorycheck.tex.sources import PARAGRAPH, Token, written

Tokens = list[Token]


def text_of(tokens: Iterable[Token] | None) -> str:
    return written(token.text for token in tokens or ())


class Stream:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.pending = list(reversed(tokens))

    def push(self, tokens: Sequence[Token]) -> None:
        self.pending += reversed(tokens)

    def peek(self) -> str:
        """The next token that is no space, or nothing at the end."""
        return next((t.text for t in reversed(self.pending) if t.text != " "), "")

    def one(self) -> Tokens:
        """That token, or none at the end."""
        while self.pending:
            if (token := self.pending.pop()).text != " ":
                return [token]
        return []

    def take(self, text: str) -> bool:
        return self.peek() == text and bool(self.one())

    def until(self, *ending: str) -> Tokens:
        """All that comes before these tokens stand outside any braces. They are dropped."""
        found: Tokens = []
        depth = 0
        while self.pending:
            found.append(token := self.pending.pop())
            is_last = token.text == ending[-1] and depth <= 0
            if is_last and tuple(each.text for each in found[-len(ending) :]) == ending:
                return found[: -len(ending)]
            depth += (token.text == "{") - (token.text == "}")
        return found

    def argument(self) -> Tokens:
        """One token, or what a pair of braces holds."""
        while self.take(PARAGRAPH):
            pass
        if self.peek() == "}":
            return []
        return self.until("}") if self.take("{") else self.one()

    def optional(self) -> Tokens | None:
        return self.until("]") if self.take("[") else None

    def word(self) -> str:
        """An argument, as text."""
        return text_of(self.argument())
