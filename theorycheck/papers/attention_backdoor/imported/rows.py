"""The paper's measurements on a file's rows.

The formulas are those of our own runs. What differs is where a step comes from, which is the
difference of two rows and never our engine, and the errors, which are those of the user's code:
it may work in single precision, and may subtract nearly equal numbers where ours does not.
"""

from functools import cached_property
from typing import Any

import numpy as np

from ..measuring.attending import over_tokens
from ..measuring.good_run import GoodRun
from ..measuring.head import Head
from ..measuring.states import States
from ..measuring.step import by_class
from ..training import Array, Block
from .layout import Recorded

ARITHMETIC = 64
"""How many roundings a computed number may be off by."""
_STORED = 8  # the same for a coefficient of p, relative to the largest in its row
_LEAST_ATTENTION = {True: 1e-30, False: 1e-280}  # in single precision, and in double


class RecordedHead(Head):
    def __init__(self, run: Recorded, noise: GoodRun) -> None:
        super().__init__(run.data, noise, np.float64)
        self._run, shape = run, run.data.noisy.shape
        self.g = self.by_token(np.zeros(shape) if run.scores is None else run.scores)
        self.error_g = self.by_token(np.full(shape, ARITHMETIC * run.precision) * run.score_size)

    @property
    def nu_norm(self) -> Any:
        return self._run.head_norm

    def logits(self, signals: Array, rho: Array) -> Any:
        """Those of the p with these coefficients on the signals and on the noise."""
        from_signals = self.by_token(signals @ self.data.along.T * self.parameters.mu)
        return from_signals + self.with_signal(rho) + self.with_noise(rho)

    def length(self, signals: Array, rho: Array) -> Any:
        flat = self.flat(rho)
        along = self.parameters.mu * signals + flat @ self.data.noise_along
        square = (along**2).sum(axis=1) + (flat * self.data.noise_across.dot(flat)).sum(axis=1)
        return np.sqrt(np.maximum(square, 0)).reshape(-1, 1, 1, 1)

    @cached_property
    def reach(self) -> float:
        """How far p can move when each of its coefficients moves by 1."""
        return float(4 * self.parameters.mu + np.sqrt(self.own).sum())


def stored_error(run: Recorded, rows: Any) -> Array:
    """(k,): of any coefficient of p. One that least squares recovered is no better than this."""
    largest = np.maximum(np.abs(run.rho[rows]).max(axis=(1, 2)), np.abs(run.signals[rows]).max(1))
    return np.asarray(_STORED * run.precision * largest)


class Rows(States):
    """The states at `rows`, and the steps from them to `following`."""

    def __init__(self, head: RecordedHead, run: Recorded, rows: Any, following: Any) -> None:
        self._run, self._rows, self._following, self._head = run, rows, following, head
        self._least = _LEAST_ATTENTION[run.precision > 1e-8]
        self._rounding = ARITHMETIC * run.precision
        self._signal_change = run.signals[following] - run.signals[rows]
        step, signals = run.step[rows], run.signals[rows]
        block = Block(
            step=step,
            time=step * head.parameters.step_time,
            weight=np.ones(len(rows)),
            rho=run.rho[rows],
            lam=signals[:, :2],
            lam_tilde=signals[:, 2:],
            logits=self._logits_from_attention(),
            update=run.rho[following] - run.rho[rows],
            exact=True,
        )
        super().__init__(head, block)
        self._difference_error = _column(stored_error(run, rows) + stored_error(run, following))

    def _logits_from_attention(self) -> Array:
        """Attention fixes them up to a constant in each sample, which the coefficients supply."""
        run, rows = self._run, self._rows
        attention = run.attention[rows]
        logits = np.log(np.maximum(attention, self._least))
        if not run.has_noise:
            return np.asarray(logits)
        computed = self._head.logits(run.signals[rows], run.rho[rows])[:, 0]
        logits += np.take_along_axis(computed - logits, attention.argmax(-1, keepdims=True), -1)
        underflowed = attention < self._least
        return np.asarray(np.where(underflowed, np.minimum(logits, computed), logits))

    @cached_property
    def _drift(self) -> Any:
        """Of any coefficient, against a p that the user's code kept and rounded in every step."""
        return _column(stored_error(self._run, self._rows)) * (_STORED + self.step / _STORED)

    @cached_property
    def error_o(self) -> Any:
        longest = self.head.x_norm.max(axis=-1, keepdims=True)
        return longest * self._head.reach * self._drift + self._rounding

    @cached_property
    def error_gap_R(self) -> Any:
        return self._rounding * (1 + np.abs(self.o).max(axis=-1, keepdims=True))

    error_gap_P = property(lambda self: self.error_gap_R)
    error_s = property(lambda self: self._least)

    @cached_property
    def p_norm(self) -> Any:
        return self._head.length(self._run.signals[self._rows], self._run.rho[self._rows])

    @cached_property
    def error_p_norm(self) -> Any:
        return self._head.reach * self._drift

    @cached_property
    def error_w(self) -> Any:
        return self.w * self.error_margin

    @cached_property
    def _signal_step(self) -> tuple[Any, Any]:
        return by_class(self._signal_change[:, :2]), by_class(self._signal_change[:, 2:])

    @cached_property
    def _update_error(self) -> Any:
        """The user's code may take γ − Σ s·γ as written, which is no more exact than γ."""
        scores = self.head.error_g.max(axis=-1, keepdims=True)
        if self._run.scores is None:
            scores = scores + self._rounding
        return 4 * self.parameters.eta / self.parameters.n * (self.s + self._least) * scores

    @cached_property
    def error_drho(self) -> Any:
        return self._update_error + self._difference_error

    @cached_property
    def _signal_error(self) -> tuple[Any, Any]:
        lam, lam_tilde = self.signal_part(self._update_error)
        return lam + self._difference_error, lam_tilde + self._difference_error

    @cached_property
    def error_rho_now(self) -> Any:
        return self._drift + (self.step + 1) * self._update_error / (self.s + self._least)

    @cached_property
    def _signal_errors(self) -> Any:
        return (self.error_dlam + self.error_dlt).sum(axis=1, keepdims=True)

    @cached_property
    def z(self) -> Any:
        return self._head.logits(self._signal_change, self.update)

    @cached_property
    def _move_error(self) -> Any:
        """Of the step in p."""
        return self.parameters.mu * self._signal_errors + self.size(self.error_drho)

    @cached_property
    def error_z(self) -> Any:
        return self.head.x_norm.max(axis=-1, keepdims=True) * self._move_error

    @cached_property
    def _gradient(self) -> tuple[Any, Any]:
        length = self._head.length(self._signal_change, self.update)
        return length / self.parameters.eta, self._move_error / self.parameters.eta

    @cached_property
    def s_next(self) -> Any:
        attention = self.head.by_token(self._run.attention[self._following])
        return attention / over_tokens(attention)

    @cached_property
    def growth(self) -> Any:
        """Undefined where attention has underflowed."""
        seen = np.minimum(self.s, self.s_next) > 2 * self._least
        return np.where(seen, self.s_next / np.where(seen, self.s, 1), np.nan)

    @cached_property
    def error_growth(self) -> Any:
        return self.growth * (self.error_gap_R + 2 * self.error_o * self._run.has_noise)

    @cached_property
    def error_loss_change(self) -> Any:
        logits = self.error_gap_R + 2 * self.error_o
        return self._rounding + self.total(logits * np.abs(self.g)) / self.parameters.n


def _column(values: Array) -> Any:
    return values.reshape(-1, 1, 1, 1)
