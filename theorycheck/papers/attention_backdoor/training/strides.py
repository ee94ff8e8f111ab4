"""Gradient descent, thousands of steps at a time.

When steps are small the update is a smooth function of the step number, so over a stride it is a
polynomial to within rounding, and a polynomial can be summed over whole steps exactly (the
Euler–Maclaurin series ends). So guess the updates at a few Chebyshev nodes, sum them into logits,
compute the updates there, and repeat until nothing changes. This solves the recurrence of descent
itself, with its finite η, and not the flow.

A stride is kept only if the iteration settled and the polynomial's last coefficients are below
the tolerance. Otherwise it is shortened, and where none works the steps are taken one by one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from .attention import Array
from .data import Data
from .space import Space, space_of, step_through

NODES = 24
TOLERANCE = 1e-10  # on the logits, for each stride
SHORTEST = 32  # steps; a shorter stride would cost more than it saves
_MOST_ROUNDS = 30
_POINTS = -np.cos(np.linspace(0, np.pi, NODES))
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_POINTS, NODES - 1))


@dataclass(frozen=True, eq=False)
class Stride:
    """The steps from `start` up to `stop`, known through the logits and updates at a few nodes.

    A sum of any smooth quantity over these steps is the `weight`ed sum of its values at the nodes.
    """

    start: int
    stop: int
    logits: Array  # (nodes, m, T)
    update: Array  # (nodes, mT)
    weight: Array  # (nodes,)
    smooth: bool  # if not, the nodes are the steps themselves

    def logits_at(self, steps: Array) -> Array:
        """(m, T, k): those of a smooth stride at the given steps."""
        points = 2 * (steps - self.start) / (self.stop - self.start) - 1
        first = self.logits[0].reshape(-1, 1)  # left out, so that its size costs no digits
        series = (self.logits.reshape(NODES, -1).T - first) @ _TO_SERIES.T
        found: Array = series @ chebyshev.chebvander(points, NODES - 1).T
        found += first
        return found.reshape(*self.logits.shape[1:], -1)

    def gained(self, steps: Array) -> Array:
        """(k, mT): what ρ gains between `start` and each of the given steps."""
        length, offsets = self.stop - self.start, steps - self.start
        if not self.smooth:
            return (np.arange(length) < offsets[:, None]) @ self.update
        values = np.cos(np.arccos(2 * offsets[:, None] / length - 1) * np.arange(NODES + 1))
        gained: Array = (values - (-1.0) ** np.arange(NODES + 1)) @ _summing(length) @ self.update
        return gained


def strides(data: Data, steps: int) -> Iterator[Stride]:
    """Cover steps 0 to `steps` − 1 of descent."""
    space = space_of(data)
    position = np.zeros(space.size)
    done, length, setbacks = 0, first_length(data, space, steps), 0
    while done < steps:
        length = min(length, steps - done)
        if length < SHORTEST:
            # Each failure in a row doubles the wait, so a rough run loses little to trying.
            for _ in range(2 ** min(setbacks, 6)):
                if count := min(SHORTEST, steps - done):
                    logits, update = step_through(data, space, position, count)
                    flat = update.reshape(count, -1)
                    yield Stride(done, done + count, logits, flat, np.ones(count), smooth=False)
                    done += count
            length, setbacks = SHORTEST, setbacks + 1
            continue
        stride, error = attempt(data, space, position, done, length)
        if stride is None:
            length = int(length * np.clip(0.7 * error ** (-1 / NODES), 0.25, 0.6))
            continue
        yield stride
        position += space.move(stride.weight @ stride.update)
        done, setbacks = stride.stop, 0
        length = max(SHORTEST, int(length * min(4, 1.5 * max(error, 1e-4) ** (-1 / NODES))))


def first_length(data: Data, space: Space, steps: int) -> int:
    """About as many steps as move a logit by 1."""
    first = data.respond(np.zeros(data.noisy.shape)).update.ravel()
    speed = float(np.abs(space.logits(space.move(first))).max())
    return steps if speed * steps <= 1 else int(1 / speed)


def attempt(
    data: Data, space: Space, position: Array, start: int, length: int, within: float = TOLERANCE
) -> tuple[Stride | None, float]:
    """The stride, if it meets the tolerance, and its error as a multiple of the tolerance."""
    summing = _node_values() @ _summing(length)
    shape = (NODES, *data.noisy.shape)
    logits = np.tile(space.logits(position), (NODES, 1))
    tolerance = within * max(1.0, np.abs(logits[0]).max() / 10)
    update = np.tile(data.respond(logits[0].reshape(shape[1:])).update.ravel(), (NODES, 1))
    with np.errstate(all="ignore"):  # a stride that is too long may diverge, and is then dropped
        for _ in range(_MOST_ROUNDS):
            previous, logits = logits, space.logits(position + summing @ space.move(update))
            update = data.respond(logits.reshape(shape)).update.reshape(NODES, -1)
            change = np.abs(logits - previous).max()
            if not tolerance < change < 100:
                break
    if not change <= tolerance:
        return None, np.inf
    error = float(np.abs(_TO_SERIES[-2:] @ logits).max() / tolerance)
    if error > 1:
        return None, error
    return Stride(start, start + length, logits.reshape(shape), update, summing[-1], True), error


def _summing(length: int) -> Array:
    """The map from a polynomial's values at the nodes to the series of its sum over steps."""
    return np.asarray(_euler_maclaurin() @ (2 / length) ** np.arange(-1.0, NODES - 1))


@cache
def _euler_maclaurin() -> Array:
    """The terms B_k/k!·∫(d/dx)^k of the sum with spacing h, to be weighted by h^(k−1)."""
    # B_k/k! are the coefficients of x/(eˣ − 1), the reciprocal of Σ x^j/(j+1)!.
    exponential = 1 / np.cumprod(np.arange(1.0, NODES + 1))
    bernoulli = [1.0]
    for k in range(1, NODES):
        bernoulli.append(-float(exponential[k:0:-1] @ bernoulli))
    terms = np.zeros((NODES + 1, NODES, NODES))
    for k in range(NODES):
        series = chebyshev.chebint(chebyshev.chebder(np.eye(NODES), k))
        terms[: len(series), :, k] = bernoulli[k] * series @ _TO_SERIES
    return terms


@cache
def _node_values() -> Array:
    """The map from a series to its values at the nodes, less its value at the first."""
    values = chebyshev.chebvander(_POINTS, NODES)
    return np.asarray(values - values[0], dtype=np.float64)
