"""What all the formats share: exact numbers, and the slips that people make in any of them."""

import re
from bisect import bisect_left
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Any

from theorycheck.core.errors import InputError, LimitError
from theorycheck.formula import limits

# LaTeX commands that a double-quoted string would turn into a line break or a tab, and a word.
_HIDDEN_COMMAND = (
    r"nu|neq?|nabla|tau|theta|text[a-z]*|times|tilde|tfrac|top|rho|right|rm|r[vV]ert|rbrace"
)
PROSE = ("name", "about", "title", "citation", "notes", "caveat", "place", "undecidable")
"""Keys that hold no formula. Programs write JSON and YAML, so there any valid escape is meant."""
NUMBER = re.compile(r"[+-]?([0-9]++(_[0-9]++)*+\.?[0-9]*+|\.[0-9]++)([eE][+-]?[0-9]++)?")
_CODE = "x[0-9A-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}"
_HINTS = {
    r"[\d.,]+ ?%": "Write a share as a decimal: 10% is 0.1.",
    r"[\d.]+ ?[kKMGB]": "Write the number out: 10K is 10000, or 1e4.",
    r"[\d.]*\d,\d[\d.,]*(e[+-]?\d+)?": "Write a decimal point, and no separators: 0.1, 4000.",
    r"\d+([\s_'’]\d{3})+(\.\d+)?": "Write the digits with nothing between them.",
    r"\d+(:\d+)+": "Write a ratio with /.",
    r"(?i:#?n/?a|none|null|)": "Give a number, or no value at all to leave it open.",
    r"(?i:\.?(nan|inf|infinity)|∞)": "Expected a finite number.",
}


class Document(dict[str, Any]):
    """A file's table, which knows the line of each of its keys."""

    def __init__(self, content: Any, lines: dict[str, int]) -> None:
        if not isinstance(content, dict):
            raise InputError("Expected one table of keys and values. For many settings, use CSV.")
        super().__init__(content)
        self.lines = lines


def decimal(text: str) -> Decimal:
    try:
        return Decimal(text)
    except InvalidOperation:
        raise LimitError(f"{text[:30]} lies past the limit of 1e±{limits.EXPONENT}.") from None


def whole(text: str) -> int:
    limits.require_digits(len(text))
    return int(text)


def number_hint(text: str) -> str:
    """The fix for a number typed in a way that we do not read, if it is a known way."""
    typed = text.strip().lstrip("+-−")[:100]
    return next((hint for form, hint in _HINTS.items() if re.fullmatch(form, typed)), "")


def line_finder(text: str) -> Callable[[int], int]:
    breaks = [found.start() for found in re.finditer("\n", text)]
    return lambda position: bisect_left(breaks, position) + 1


def require_no_latex_escape(quoted: str, line: int, fix: str, *, spaces: str = "") -> None:
    """Refuse a double-quoted string, as typed, in which an escape would eat a LaTeX command.

    `spaces` are the format's own escapes for kinds of space.
    """
    for found in re.finditer(rf"\\({_CODE}|[A-Za-z]+|.)", quoted):
        word = found[1]
        plain = re.fullmatch(rf'{_CODE}|[ntr].*|[\\"/\s{spaces}]', word)
        if not plain or re.fullmatch(_HIDDEN_COMMAND, word):
            line += quoted.count("\n", 0, found.start())
            raise InputError(
                f"line {line}: In double quotes, the backslash of \\{word[:30]} starts an escape. "
                f"For LaTeX, {fix}."
            )


def duplicate(key: str, line: int) -> InputError:
    return InputError(f"line {line}: The key '{key[:60]}' is given twice. Keep one.")
