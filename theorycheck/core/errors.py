"""What every layer raises when the input, and not the program, is at fault."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the fix."""


class FormulaError(InputError):
    """A formula that cannot be read, with a caret under the place."""

    def __init__(self, problem: str, text: str, position: int) -> None:
        super().__init__(problem, text, position)
        self.problem, self.text, self.position = problem, text, position

    def __str__(self) -> str:
        start = max(0, self.position - 60)
        excerpt = "".join(
            char if char.isprintable() else " " for char in self.text[start : self.position + 30]
        )
        return f"{self.problem}\n  {excerpt}\n  {' ' * (self.position - start)}^"


class DomainError(InputError):
    """A formula that has no real value at the given numbers."""


class LimitError(InputError):
    """Input past one of the stated limits on size, depth, magnitude or memory."""

    claim: str | None = None
    """The id of the claim that passed it, where several were tested together."""


class ModelError(InputError):
    """A fault in a user's model that no choice of numbers explains, such as a misspelt name."""


SLIPS = (ModelError, NameError, AttributeError, ImportError, SyntaxError)
"""What a model raises for such a fault. Anything else may depend on the setting."""


class ReadingWarning(UserWarning):
    """A formula that was read, but perhaps not as meant. The message shows the reading."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place`, a file or a key, before the message of any input error raised inside."""
    try:
        yield
    except FormulaError as error:
        raise FormulaError(f"{place}: {error.problem}", error.text, error.position) from None
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else a list."""
    names = list(known)
    folded = {known_name.casefold(): known_name for known_name in names}
    if nearest := difflib.get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean '{folded[nearest[0]]}'?"
    if not names:
        return "None is declared."
    return f"Known: {', '.join(names[:30])}{', …' if len(names) > 30 else '.'}"


def shown(value: Any) -> str:
    """A value as a message quotes it."""
    typed = str(value).lower() if isinstance(value, bool) else str(value)
    return typed if len(typed) <= 60 else typed[:60] + "…"


def one_of(value: Any, choices: Iterable[str]) -> Any:
    if value not in (known := list(choices)):
        raise InputError(f"'{shown(value)}' is not a choice. {suggestion(shown(value), known)}")
    return value
