"""Noise at the corners of the good-run event, where Gaussian draws never come.

A lemma that is stated on a good run must hold for any noise within Lemma A.4's bounds. Here each
length and product is at a bound, or in the middle of its range. Its side follows one pattern, which
makes sums large, except at a share of the tokens where it is random.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from theorycheck import InputError
from theorycheck.core import LimitError

from ..training import Array, Data
from ..training.noise import Gram
from ..training.parameters import SIGNALS
from .good_run import GoodRun, advance_constants

READING = "with noise at the edge of the good run"
SIDES = 7
"""For the four signals; whether those follow the label; the other noise; and the length."""
_INSIDE = 1 - 1e-6


class WorstNoise(GoodRun):
    """`corner` has the pattern's `sides`, the share of tokens that `stray`, and `wider`.

    That gives 1/C′, c₁ and c₂ where they are to be larger than those fixed in advance. A larger
    constant only makes the event likelier, so the lemma allows it.
    """

    def __init__(self, data: Data, delta: float, corner: Mapping[str, Any]) -> None:
        pattern, wider = np.array(corner["sides"]), np.array(corner["wider"], dtype=float)
        if pattern.shape != (SIDES,) or wider.shape != (3,) or not {*pattern} <= {-1, 0, 1}:
            raise InputError(f"The noise needs {SIDES} `sides` of -1, 0 or 1, and three `wider`.")
        if not isinstance(data.noise_across, Gram):
            raise LimitError("Such noise needs the span engine, and more dimensions than tokens.")
        least = advance_constants(data.parameters, delta)
        spread, c1, c2 = np.maximum(wider, [1 / least["C_prime"], least["c1"], least["c2"]])
        self._constants = {"C_prime": float(1 / spread), "c1": float(c1), "c2": float(c2)}
        random, size = np.random.default_rng([data.parameters.seed, 7]), data.noisy.size
        strays = random.random((size, 1)) < corner["stray"]
        sides = np.where(strays, random.choice([-1, 1], (size, SIDES)), pattern) * _INSIDE
        log = math.log(size / delta)
        self._cross, self._lean = c1 * log, c2 * math.sqrt(log)
        super().__init__(_with_sides(data, sides, spread, self._cross, self._lean), delta)

    def with_fresh(self, vectors: Array, shape: tuple[int, ...]) -> Any:
        """Each test token's noise speaks as loudly as it may for one label, or for the other."""
        data, parameters = self.data, self.data.parameters
        signals = parameters.mu * self._lean * (data.signal @ [1, -1, 1, -1])
        noise = self._cross * math.sqrt(parameters.trace) * data.labels[:, None] * data.noisy
        sides = np.random.default_rng([parameters.seed, 4]).choice([-1, 1], shape)
        sides[::4], sides[1::4] = 1, -1
        return np.multiply.outer(vectors @ (signals + noise).ravel(), sides * _INSIDE)

    def readings(self) -> dict[str, dict[str, float]]:
        return {READING: self._constants}


def _with_sides(data: Data, sides: Any, spread: float, cross: float, lean: float) -> Data:
    labels, noisy = np.repeat(data.labels, data.parameters.T), data.noisy.ravel()
    trace = data.parameters.trace
    along = lean * sides[:, :SIGNALS] * (np.where(sides[:, 4] < 0, 1, labels) * noisy)[:, None]
    side = sides[:, 5] * labels * noisy
    gram = cross * math.sqrt(trace) * np.outer(side, side)
    np.fill_diagonal(gram, trace * (1 + spread * sides[:, 6]) ** 2 * noisy)
    across = gram - along @ along.T
    if np.linalg.eigvalsh(across)[0] < -1e-12 * trace:
        raise LimitError("No vectors have these inner products.")
    return replace(data, noise_along=along, noise_across=Gram(across, across, 1.0))
