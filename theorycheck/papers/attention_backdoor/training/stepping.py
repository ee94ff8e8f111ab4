"""Every step of descent, thousands at once.

A stride predicts the logits of all its steps. The updates at those logits are then summed into
logits again, and the steps are kept only if the two agree at each one, to within what rounding
costs single steps. So a poor prediction costs time, and never accuracy.
"""

import numpy as np

from .attention import Array, updates_along
from .data import Data
from .space import space_of, step_through
from .strides import SHORTEST, Stride, attempt, first_length

AGREEMENT = 2e-13
"""On the logits, as a share of the largest if that is above 1."""
_FEWEST = 4 * SHORTEST
_AT_ONCE = 40_000  # entries; more would leave the processor's cache


class Descent:
    def __init__(self, data: Data, steps: int) -> None:
        self._data, self._space = data, space_of(data)
        self._position, self._done, self._steps = np.zeros(self._space.size), 0, steps
        self._stride: Stride | None = None
        is_literal = data.engine == "dense" or steps < 2 * _FEWEST
        self._length = 0 if is_literal else max(_FEWEST, first_length(data, self._space, steps))
        self._singly = steps if is_literal else 0
        self._setbacks = 0

    def take(self, count: int) -> tuple[Array, Array]:
        """The next steps' logits and updates, of shape (count, m, T) with the step fastest."""
        shape, row = self._data.noisy.shape, 0
        logits, update = np.empty((2, *shape, count))
        while row < count:
            own, moved = self._some(count - row)
            rows = slice(row, row := row + own.shape[-1])
            logits[..., rows], update[..., rows] = own, moved
            self._done += own.shape[-1]
        return np.moveaxis(logits, -1, 0), np.moveaxis(update, -1, 0)

    def _some(self, most: int) -> tuple[Array, Array]:
        at_once = min(most, max(SHORTEST, _AT_ONCE // self._data.noisy.size))
        while self._singly <= 0:
            if found := self._predicted(at_once):
                return found
        self._singly -= (count := min(most, self._singly))
        logits, update = step_through(self._data, self._space, self._position, count)
        return np.moveaxis(logits, 0, -1), np.moveaxis(update, 0, -1)

    def _predicted(self, most: int) -> tuple[Array, Array] | None:
        data, space = self._data, self._space
        if not self._stride or self._stride.stop <= self._done:
            length = min(self._length, max(_FEWEST, self._steps - self._done))
            self._stride, _ = attempt(data, space, self._position, self._done, length, AGREEMENT)
            if not self._stride:
                self._failed(length)
                return None
            self._length = length * 3 // 2
        steps = np.arange(self._done, min(self._done + most, self._stride.stop), dtype=float)
        guessed = self._stride.logits_at(steps)
        update = updates_along(guessed, data.scores, data.parameters.eta / data.parameters.n)
        moves = space.move(update.reshape(-1, len(steps)).T)
        positions = np.cumsum(np.vstack([self._position, moves]), axis=0)
        logits = space.logits(positions[:-1]).T.reshape(guessed.shape)
        guessed -= logits
        size = max(1.0, np.abs(logits[..., -1]).max())
        if not max(guessed.max(), -guessed.min()) <= AGREEMENT * size:
            self._failed(self._stride.stop - self._stride.start)
            return None
        self._position, self._setbacks = positions[-1].copy(), 0
        return logits, update

    def _failed(self, length: int) -> None:
        """Each failure in a row doubles the wait, so a rough run loses little to trying."""
        self._stride, self._length = None, max(_FEWEST, length // 3)
        if length <= _FEWEST:
            self._singly, self._setbacks = _FEWEST << min(self._setbacks, 6), self._setbacks + 1
