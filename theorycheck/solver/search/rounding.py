"""Short decimals beside a long number."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

from theorycheck.formula.tree import Expr, Number, negated, number


def unit_in_place(value: Fraction, digits: int) -> Fraction:
    """The worth of the last of so many significant digits."""
    magnitude = (Decimal(value.numerator) / value.denominator).adjusted()
    return Fraction(10) ** (magnitude + 1 - digits)


def beside(value: Fraction, side: int, digits: int, *, whole: bool = False) -> Iterator[Fraction]:
    """A short number that is all but equal to `value`, if any, and then the next on one side."""
    unit = max(unit_in_place(value, digits), Fraction(whole))
    nearest = round(value / unit) * unit
    if abs(nearest - value) < min(value / 10**8, unit / 100):
        yield from (nearest, nearest + side * unit)
    else:
        yield side * math.ceil(side * value / unit) * unit


def written(value: Fraction) -> Expr:
    """The value as a person would type it: 5.1e9 and 2e-11, but 7400 and 0.0026."""
    if value < 0:
        return negated(written(-value))
    decimal = (Decimal(value.numerator) / value.denominator).normalize()
    if Fraction(decimal) == value and (decimal.adjusted() < -4 or (value and value % 10**6 == 0)):
        return Number(value, f"{decimal:e}".replace("+", ""))
    return number(value)
