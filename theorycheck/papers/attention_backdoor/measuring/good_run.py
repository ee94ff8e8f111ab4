"""Lemma A.4's quantities on drawn noise, and two choices of its constants."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import chdtri, gammaincinv, ndtri

from ..training import Array, Data, Parameters
from ..training.noise import split_sigma
from ..training.parameters import SIGNALS

ADVANCE = "with Lemma A.4's constants fixed in advance"
SHARPEST = "with the sharpest constants that the drawn noise meets"
_SHARE = 0.1  # of δ for each of the three parts; a few hundred draws can then confirm δ in all
_STRICTLY = 1 + 1e-8
_ROWS = 512
_TYPICAL = 2  # standard deviations; the proof's test samples meet Lemma A.4's bounds


def advance_constants(parameters: Parameters, delta: float) -> dict[str, float]:
    """Constants that give a good run with probability 1 − 0.3·δ whenever ‖Σ‖ ≤ 1.

    Each part is a union bound over exact tails: chi-squared for the norms if Σ = I (otherwise
    Laurent and Massart's bound), and Gaussian for a product given its other factor.
    """
    tokens, trace = parameters.n * parameters.T, parameters.trace
    risk, log = _SHARE * delta, math.log(tokens / delta)
    each = risk / (2 * tokens)
    if all(variance == 1 for variance, _ in parameters.blocks) and trace < 1e12:
        low, high = 2 * gammaincinv(trace / 2, each) / trace, chdtri(trace, each) / trace
        spread = max(1 - math.sqrt(low), math.sqrt(high) - 1)
    else:
        root = math.sqrt(-math.log(each) / trace)
        spread = 2 * root
    return {
        "c1": float(-ndtri(risk / tokens**2)) * (1 + spread) / log,
        "c2": float(-ndtri(risk / (8 * tokens))) / math.sqrt(log),
        "C_prime": 1 / max(spread, _STRICTLY - 1),  # any closer, and rounding would hide it
    }


class GoodRun:
    """The extremes over all noise vectors. The limit engine has none, and gets typical ones."""

    def __init__(self, data: Data, delta: float) -> None:
        self.data, self.delta = data, delta

    @cached_property
    def _scan(self) -> tuple[Array, float, float]:
        size = self.data.noisy.size
        squares, cross, row_sum = np.zeros(size), 0.0, 0.0
        for start in range(0, size if self.data.engine != "limit" else 0, _ROWS):
            rows = np.abs(self.data.noise_rows(start, start + _ROWS))
            diagonal = np.arange(len(rows)), np.arange(start, start + len(rows))
            squares[start : start + _ROWS] = rows[diagonal]
            row_sum = max(row_sum, float(rows.sum(axis=1).max()))
            rows[diagonal] = 0
            cross = max(cross, float(rows.max()))
        return squares.reshape(self.data.noisy.shape), cross, row_sum

    @property
    def squared_norms(self) -> Array:
        return self._scan[0]

    @property
    def cross_max(self) -> float:
        return self._scan[1]

    @property
    def spectral_bound(self) -> float:
        """Gershgorin's bound on the largest eigenvalue of the noise's Gram matrix."""
        return self._scan[2]

    @cached_property
    def _norms(self) -> Array:
        if self.data.engine == "limit":
            return np.sqrt([self.data.parameters.trace])
        return np.sqrt(self.squared_norms[self.data.noisy])

    @property
    def norm_min(self) -> float:
        return float(self._norms.min())

    @property
    def norm_max(self) -> float:
        return float(self._norms.max())

    @cached_property
    def signal_max(self) -> float:
        return float(np.abs(self.data.noise_signal).max())

    @cached_property
    def _fresh(self) -> tuple[Array, Array]:
        """One new sample's noise: its products with the signals, and with the training noise."""
        data, parameters = self.data, self.data.parameters
        random = np.random.default_rng([parameters.seed, 5])
        deviations = np.sqrt(split_sigma(parameters)[0])
        along = random.standard_normal((parameters.T, SIGNALS)) * deviations
        if data.engine == "limit":  # it has no training noise, and T may be in the thousands
            return parameters.mu * along, np.zeros(1)
        across = data.noise_across.with_fresh(random, parameters.T)
        return parameters.mu * along, along @ data.noise_along.T + across

    fresh_signal_max = property(lambda self: np.abs(self._fresh[0]).max())
    fresh_cross_max = property(lambda self: np.abs(self._fresh[1]).max())

    def with_fresh(self, vectors: Array, shape: tuple[int, ...]) -> Any:
        """The products of typical test noise with combinations of tokens. The last one is ν."""
        data, parameters = self.data, self.data.parameters
        along = vectors @ data.along
        covariance = (along * split_sigma(parameters)[0]) @ along.T
        covariance += data.noise_across.covariance(vectors)
        random = np.random.default_rng([parameters.seed, 4])
        standard = random.standard_normal((2, *shape)).clip(-_TYPICAL, _TYPICAL)
        shared = covariance[:, -1] / (np.sqrt(covariance[-1, -1]) or 1)
        own = np.sqrt(np.maximum(np.diag(covariance) - shared**2, 0))
        return np.multiply.outer(shared, standard[0]) + np.multiply.outer(own, standard[1])

    def readings(self) -> dict[str, dict[str, float]]:
        parameters = self.data.parameters
        advance = advance_constants(parameters, self.delta)
        if self.data.engine == "limit" or not (self.cross_max and self.signal_max):
            return {ADVANCE: advance}
        root, log = math.sqrt(parameters.trace), math.log(parameters.n * parameters.T / self.delta)
        spread = max(self.norm_max / root - 1, 1 - 1 / parameters.trace - self.norm_min / root, 0)
        sharpest = {
            "c1": self.cross_max / (root * log) * _STRICTLY,
            "c2": self.signal_max / (parameters.mu * math.sqrt(log)) * _STRICTLY,
            "C_prime": 1 / (spread + _STRICTLY - 1),
        }
        return {ADVANCE: advance, SHARPEST: sharpest}
