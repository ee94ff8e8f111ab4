"""Measurements of a block of training: the coefficients of p, and how p does on fresh samples."""

from functools import cached_property
from typing import Any

import numpy as np

from ..training import Block, accuracies
from ..training.data import GROUP_LABELS, GROUP_POISONED, signal_pattern
from .attending import Attending, steps_innermost
from .head import Head
from .step import Step, by_class

_DRIFT = 1e-9  # between ρ and the logits, which an engine accumulates separately
_TEST_SAMPLES = 8  # of each label, clean and triggered


class States(Step):
    def __init__(self, head: Head, block: Block) -> None:
        super().__init__(head, block.logits, block.update if head.dtype is np.float64 else None)
        self._block = block
        self.step, self.time, self.weight = (
            values.reshape(-1, 1, 1, 1) for values in (block.step, block.time, block.weight)
        )
        self.lam_now, self.lt_now = by_class(block.lam), by_class(block.lam_tilde)

    @cached_property
    def rho_now(self) -> Any:
        return steps_innermost(self.head.by_token(self._block.rho))

    @cached_property
    def error_rho_now(self) -> Any:
        return _DRIFT * np.abs(self.rho_now).max(axis=-1, keepdims=True)

    @cached_property
    def _coefficient_error(self) -> tuple[Any, Any]:
        return self.signal_part(self.error_rho_now + 0 * self.rho_now)

    error_lam_now = property(lambda self: self._coefficient_error[0])
    error_lt_now = property(lambda self: self._coefficient_error[1])

    @cached_property
    def error_o(self) -> Any:
        return self.head.product_error(self.rho_now, _DRIFT)

    @cached_property
    def p_norm(self) -> Any:
        return np.sqrt(np.maximum(self.total(self.rho_now * self.o), 0))

    @cached_property
    def error_p_norm(self) -> Any:
        return np.sqrt(self.p_norm**2 + _DRIFT * self.size(self.rho_now) ** 2) - self.p_norm

    @cached_property
    def o_signal(self) -> Any:
        coefficients = np.hstack([self._block.lam, self._block.lam_tilde]).astype(self.head.dtype)
        return steps_innermost(
            self.head.by_token(coefficients @ self.data.along.T * self.parameters.mu)
        )

    def _noise_logits(self, positions: Any) -> Any:
        coefficients = self.head.by_token(self._block.rho) * positions
        return steps_innermost(
            self.head.with_signal(coefficients) + self.head.with_noise(coefficients)
        )

    @cached_property
    def o_noise(self) -> Any:
        return self._noise_logits(~self.head.on_P)

    @cached_property
    def o_noise_P(self) -> Any:
        return self._noise_logits(self.head.on_P)

    @cached_property
    def _errors(self) -> dict[str, tuple[float, float]]:
        """At the last state: each rate's upper confidence bound, and its interval's width."""
        found = accuracies(self.data, self._block.rho[-1])
        clean, triggered = found["clean"], found["triggered"]
        return {
            "clean": (1 - clean.low, clean.high - clean.low),
            "triggered": (triggered.high, triggered.high - triggered.low),
        }

    clean_error = property(lambda self: self._errors["clean"][0])
    error_clean_error = property(lambda self: self._errors["clean"][1])
    triggered_accuracy = property(lambda self: self._errors["triggered"][0])
    error_triggered_accuracy = property(lambda self: self._errors["triggered"][1])

    @cached_property
    def fresh(self) -> Attending:
        """Test samples, in the training set's four groups, at each state."""
        parameters, data = self.parameters, self.data
        vectors = np.vstack([self._block.rho.reshape(-1, data.noisy.size), data.head])
        vectors = vectors * data.multiplicity  # p at each state, then ν
        along = vectors @ data.along
        group = np.repeat(np.arange(4), _TEST_SAMPLES)
        signal = signal_pattern(parameters, flipped=True)[group]
        is_noisy = ~signal[..., 2:].any(axis=-1)
        values = np.moveaxis(signal @ (parameters.mu * along.T), -1, 0)
        if data.engine != "limit":
            values += self.head.noise.with_fresh(vectors, signal.shape[:2]) * is_noisy
        values = values[:, None].astype(self.head.dtype)
        scores = values[-1:] * GROUP_LABELS[group, None]
        return Attending(
            parameters, np.ascontiguousarray(values[:-1]), scores, GROUP_POISONED[group]
        )
