"""One typed value, from a file, the command line or Python, to its exact meaning."""

import re
from collections.abc import Container, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

from theorycheck.core.errors import FormulaError, InputError, one_of, shown
from theorycheck.formula import limits, rigorous
from theorycheck.formula.parse import Resolve, Roles, Vocabulary, parse_expression
from theorycheck.formula.printing import to_text
from theorycheck.formula.symbols import Statistic
from theorycheck.formula.tree import Expr, Number, number, placed
from theorycheck.theory import documents
from theorycheck.theory.formats.common import number_hint
from theorycheck.theory.theory import Option

_DECIMAL = re.compile(r"[0-9]{1,20}(\.[0-9]{1,20})?(e[+-]?[0-9]{1,2})?")
Spectrum = tuple[tuple[Fraction, int], ...]
"""A diagonal matrix, as blocks of (value, count)."""


def read_value(
    value: Any,
    vocabulary: Vocabulary,
    *,
    norms: Container[str] = (),
    roles: Roles | None = None,
    resolve: Resolve | None = None,
) -> Expr:
    """A number or a formula. A float stands for its shortest decimal, as it was typed."""
    if isinstance(value, Expr):
        return value
    if isinstance(value, bool) or not isinstance(value, str | Decimal | Real):
        raise InputError(f"Expected a number or a formula in quotes, not {shown(value)}.")
    if isinstance(value, Fraction):
        return number(value)
    if isinstance(value, Integral):
        limits.require_digits(int(value).bit_length() * 3 // 10)
        return number(int(value))
    if not isinstance(value, str) and not Decimal(str(value)).is_finite():
        raise InputError(f"Expected a finite number, not {value}.")
    typed = value if isinstance(value, str) else str(value).lower()
    if _DECIMAL.fullmatch(typed):  # most are, and a sheet may hold a hundred thousand
        return placed(Number(Fraction(typed), typed), (typed, 0))
    try:
        return parse_expression(typed, vocabulary, norms=norms, roles=roles, resolve=resolve)
    except FormulaError:
        if hint := number_hint(typed):
            raise InputError(f"'{shown(typed)}' is not read as a number. {hint}") from None
        raise


def read_option(value: Any, option: Option) -> Any:
    match option.type:
        case "choice":
            return one_of(str(value).strip(), option.choices)
        case "integer":
            return _whole(value, least=0)
        case "number":
            return _positive(value)
        case "spectrum":
            return _spectrum(value)


def _rational(value: Any) -> Fraction:
    expr = read_value(value, {})
    if (exact := rigorous.exact(expr)) is None:
        raise InputError(f"Expected a decimal or a fraction, not {to_text(expr)[:60]}.")
    return exact


def _whole(value: Any, *, least: int) -> int:
    if (exact := _rational(value)).denominator != 1 or exact < least:
        raise InputError(f"Expected a whole number, {least} or more, not {value}.")
    return int(exact)


def _positive(value: Any) -> Fraction:
    if (exact := _rational(value)) <= 0:
        raise InputError(f"Expected a positive number, not {value}.")
    return exact


def _spectrum(value: Any) -> Spectrum:
    def is_list(item: Any) -> bool:
        return isinstance(item, Sequence) and not isinstance(item, str)

    blocks = value
    if isinstance(value, str):
        with suppress(InputError):
            blocks = documents.parse_toml(f"value = {value}")["value"]
    if not (is_list(blocks) and blocks and all(is_list(b) and len(b) == 2 for b in blocks)):
        raise InputError("Expected [value, count] blocks, such as [[2, 4], [1, 3996]].")
    spectrum = tuple((_rational(size), _whole(count, least=1)) for size, count in blocks)
    if min(spectrum)[0] < 0:
        raise InputError(
            f"A block's value is {to_text(number(min(spectrum)[0]))[:60]}, and cannot be negative."
        )
    return spectrum


def summarize(spectrum: Spectrum | None, statistic: Statistic) -> Fraction:
    """A statistic of a spectrum. One that is left out is the identity."""
    if spectrum is None:
        return Fraction(1)
    left = statistic.first or sum(count for _, count in spectrum)
    taken = []
    for value, count in spectrum:
        if left > 0:
            taken.append((value, min(count, left)))
        left -= count
    if statistic.kind == "mean":
        return Fraction(sum(value * count for value, count in taken), sum(c for _, c in taken))
    return (max if statistic.kind == "max" else min)(taken)[0]
