"""Arrays of intervals, rounded outward, so that each holds the exact value of a computation.

An overflow keeps the largest double as its near end, and an underflow keeps its sign. NaN ends say
that the value may be undefined, and so make every comparison false. Arithmetic on whole numbers
stays exact for as long as doubles can hold them, so that counts can tie.
"""

import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

ROUNDING = 1e-15
"""The relative error allowed for one operation, a few units in a double's last place."""
WHOLE = 2**53
"""Doubles hold every whole number below this."""
_LARGEST, _SMALLEST = sys.float_info.max, sys.float_info.min
_Operation = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Interval:
    low: Any
    high: Any

    @classmethod
    def near(cls, value: Any, *, exact: Any) -> "Interval":
        """Around a number that was rounded to a float, except where it is `exact`."""
        return _outward(value, value, exact, _SMALLEST, _SMALLEST)

    @property
    def width(self) -> Any:
        return self.high - self.low

    @property
    def magnitude(self) -> Any:
        return np.maximum(-self.low, self.high)

    @cached_property
    def whole(self) -> Any:
        """Where it is a single whole number."""
        if not (single := self.low == self.high).any():
            return np.False_
        return single & _is_whole(self.low)

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __add__(self, other: "Interval") -> "Interval":
        low = self.low + other.low
        return _outward(low, self.high + other.high, _exact(low, self, other))

    def __mul__(self, other: "Interval") -> "Interval":
        return self._scaled(operator.mul, other, other)

    def __truediv__(self, other: "Interval") -> "Interval":
        quotient = self._scaled(operator.truediv, other, Interval(other.high, other.low))
        return quotient.only((other.low > 0) | (other.high < 0))

    def __abs__(self) -> "Interval":
        return Interval(np.maximum(np.maximum(self.low, -self.high), 0), self.magnitude)

    def __pow__(self, exponent: "Interval") -> "Interval":
        even = exponent.whole & (exponent.low % 2 == 0)
        size = abs(self)
        base = Interval(np.where(even, size.low, self.low), np.where(even, size.high, self.high))
        low, high = _at_corners(np.power, base, exponent)
        exact = _exact(low, base, exponent) & ((low != 0) | (base.low == 0))
        found = _outward(low, high, exact, _SMALLEST, _SMALLEST)
        real = (base.low >= 0) | exponent.whole
        at_zero = (exponent.low >= 0) & (size.low == 0)
        finite = np.where(size.low > 0, ~np.isnan(exponent.low), at_zero)
        return found.at_least(np.where(base.low >= 0, 0, -np.inf)).only(real & finite)

    def rising(self, function: Callable[[Any], Any], *, underflows: bool = False) -> "Interval":
        """Its image under a function that never falls, and that errs by at most `ROUNDING`."""
        lost = _SMALLEST * underflows
        return _outward(function(self.low), function(self.high), np.False_, lost, lost)

    def endwise(self, function: _Operation, other: "Interval") -> "Interval":
        """Their image under a function that never falls with either, and does not round."""
        return Interval(function(self.low, other.low), function(self.high, other.high))

    def at_least(self, floor: Any) -> "Interval":
        return Interval(np.maximum(self.low, floor), self.high)

    def _scaled(self, operation: _Operation, other: "Interval", rising: "Interval") -> "Interval":
        """`rising` has the ends of `other`, in the order in which a positive result rises."""
        if self._positive and other._positive:  # the usual case, and far cheaper
            low, high = operation(self.low, rising.low), operation(self.high, rising.high)
            if not _exact(low, self, other).any():
                low = np.clip(low - _SMALLEST, 0, _LARGEST)
                return Interval(low * (1 - ROUNDING), high * (1 + ROUNDING) + _SMALLEST)
        if self._positive and operation is operator.mul and not other._positive:
            return other * self
        if other._positive:  # each end is then the outer one of its own two corners
            low = np.minimum(operation(self.low, other.low), operation(self.low, other.high))
            high = np.maximum(operation(self.high, other.low), operation(self.high, other.high))
            below, above = _SMALLEST * (self.low < 0), _SMALLEST * (self.high > 0)
            return _outward(low, high, _exact(low, self, other), below, above)
        low, high = _at_corners(operation, self, other)
        up, down = self.low >= 0, self.high <= 0
        other_up, other_down = other.low >= 0, other.high <= 0
        below = _SMALLEST * ~(up & other_up | down & other_down)
        above = _SMALLEST * ~(up & other_down | down & other_up)
        return _outward(low, high, _exact(low, self, other), below, above)

    @cached_property
    def _positive(self) -> bool:
        return bool((self.low > 0).all())

    def only(self, defined: Any) -> "Interval":
        if defined.all():
            return self
        return Interval(np.where(defined, self.low, np.nan), np.where(defined, self.high, np.nan))

    def added_up(self, add: Callable[[Any], Any], terms: int) -> "Interval":
        """Sums of its entries, where `add` sums up to so many `terms` of an array at a time."""
        low, high = np.minimum(add(self.low), _LARGEST), np.maximum(add(self.high), -_LARGEST)
        below, above = (low, high) if self._positive else (add(abs(self.low)), add(abs(self.high)))
        share: Any = terms * sys.float_info.epsilon
        if self.whole.any():
            share = np.where((add(~self.whole) == 0) & (above < WHOLE), 0, share)
        return Interval(low - share * below, high + share * above)


def _is_whole(value: Any) -> Any:
    return (value == np.floor(value)) & (abs(value) < WHOLE)


def _exact(result: Any, left: Interval, right: Interval) -> Any:
    if not (left.whole.any() and right.whole.any()):
        return np.False_
    return left.whole & right.whole & _is_whole(result)


def _at_corners(operation: _Operation, left: Interval, right: Interval) -> list[Any]:
    corners = [operation(a, b) for a in (left.low, left.high) for b in (right.low, right.high)]
    return [reduce(np.minimum, corners), reduce(np.maximum, corners)]


def _outward(low: Any, high: Any, exact: Any, below: Any = 0, above: Any = 0) -> Interval:
    """Allow for one rounding, and for an underflow by `below` and `above`."""
    under, over = np.minimum(low, _LARGEST), np.maximum(high, -_LARGEST)
    under -= _blur(under, below)
    over += _blur(over, above)
    if not np.any(exact):
        return Interval(under, over)
    return Interval(np.where(exact, low, under), np.where(exact, high, over))


def _blur(end: Any, lost: Any) -> Any:
    blur = abs(end)
    blur *= ROUNDING
    if np.any(lost):
        blur += lost
    return blur
