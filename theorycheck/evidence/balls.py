"""Arrays of floats that carry a bound on their own rounding error."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

ROUNDING = 1e-15
"""The relative error allowed for one operation, a few units in a double's last place."""


@dataclass(frozen=True)
class Ball:
    value: Any
    radius: Any

    def __neg__(self) -> "Ball":
        return Ball(-self.value, self.radius)

    def __add__(self, other: "Ball") -> "Ball":
        return _rounded(self.value + other.value, self.radius + other.radius)

    def __mul__(self, other: "Ball") -> "Ball":
        spread = self.radius * (abs(other.value) + other.radius) + other.radius * abs(self.value)
        return _rounded(self.value * other.value, spread)

    def __truediv__(self, other: "Ball") -> "Ball":
        value, room = self.value / other.value, abs(other.value) - other.radius
        return _rounded(value, (self.radius + abs(value) * other.radius) / np.maximum(room, 0))


def apply(function: Callable[..., Any], *arguments: Ball) -> Ball:
    """A function that strays furthest at a corner of its arguments' box, as monotone ones do."""
    value = function(*(ball.value for ball in arguments))
    corners = product(*((b.value - b.radius, b.value + b.radius) for b in arguments))
    return _rounded(value, reduce(np.maximum, (abs(function(*c) - value) for c in corners)))


def _rounded(value: Any, radius: Any) -> Ball:
    return Ball(value, radius + ROUNDING * abs(value))
