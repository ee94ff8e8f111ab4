"""Measurements of one step of descent from each of a block of states."""

from functools import cached_property
from typing import Any

import numpy as np

from ..training import softmax
from .attending import Attending, over_tokens, steps_innermost
from .head import CANCELLATION, Head

_COMPLEX_STEP = 1e-30


def by_class(values: Any) -> Any:
    return steps_innermost(values[:, :, None, None])


class Step(Attending):
    def __init__(self, head: Head, logits: Any, update: Any | None = None) -> None:
        """`update` is the engine's own. Without it, the step is computed here."""
        super().__init__(head.parameters, head.by_token(logits), head.g, head.data.poisoned)
        self.head, self.data, self._update = head, head.data, update

    def total(self, values: Any) -> Any:
        """The sum over all n samples and their tokens."""
        return (values * self.head.count).sum(axis=(2, 3), keepdims=True)

    def signal_part(self, coefficients: Any) -> tuple[Any, Any]:
        """The coefficients of μ and of μ̃, by class, in a combination of tokens."""
        signals = self.data.signal_coefficients(np.ascontiguousarray(coefficients[:, 0]))
        return by_class(signals[:, :2]), by_class(signals[:, 2:])

    def size(self, coefficients: Any) -> Any:
        """A bound on the norm of a combination of tokens, which scales its rounding errors."""
        return self.total(np.abs(coefficients) * self.head.x_norm)

    @cached_property
    def D(self) -> Any:
        return steps_innermost(self.response.centred)

    @cached_property
    def error_D(self) -> Any:
        return 4 * self.rest_s * self.head.error_g.max(axis=-1, keepdims=True)

    @cached_property
    def error_margin(self) -> Any:
        return over_tokens(self.s * self.head.error_g)

    @cached_property
    def g_mean(self) -> Any:
        return self.head.y * self.margin

    @cached_property
    def w(self) -> Any:
        return steps_innermost(self.response.slope[..., None])

    @cached_property
    def update(self) -> Any:
        return self.response.update if self._update is None else self.head.by_token(self._update)

    @cached_property
    def drho(self) -> Any:
        return steps_innermost(self.update)

    @cached_property
    def error_drho(self) -> Any:
        return self.parameters.eta / self.parameters.n * self.w * self.s * self.error_D

    @cached_property
    def _signal_step(self) -> tuple[Any, Any]:
        return self.signal_part(self.update)

    @cached_property
    def _signal_error(self) -> tuple[Any, Any]:
        return self.signal_part(self.error_drho + CANCELLATION * np.abs(self.drho))

    dlam = property(lambda self: self._signal_step[0])
    dlt = property(lambda self: self._signal_step[1])
    error_dlam = property(lambda self: self._signal_error[0])
    error_dlt = property(lambda self: self._signal_error[1])

    @cached_property
    def z(self) -> Any:
        return steps_innermost(self.data.logits(self.update))

    @cached_property
    def error_z(self) -> Any:
        return self.head.product_error(self.drho, CANCELLATION)

    @cached_property
    def s_next(self) -> Any:
        return steps_innermost(softmax(np.ascontiguousarray(self.o + self.z)))

    @cached_property
    def growth(self) -> Any:
        """In logarithms, since attention itself may have underflowed."""

        def log_softmax(logits: Any) -> Any:
            shifted = logits - logits.max(axis=-1, keepdims=True)
            return shifted - np.log(over_tokens(np.exp(shifted)))

        return np.exp(log_softmax(self.o + self.z) - log_softmax(self.o))

    @cached_property
    def error_growth(self) -> Any:
        return CANCELLATION * self.growth * np.abs(self.o).max(axis=-1, keepdims=True)

    @cached_property
    def _gradient(self) -> tuple[Any, Any]:
        square = np.maximum(self.total(self.drho * self.z), 0)
        error = self.total(np.abs(self.drho) * self.error_z) + self.size(self.error_drho) ** 2
        norm = np.sqrt(square) / self.parameters.eta
        return norm, np.sqrt(square + error) / self.parameters.eta - norm

    grad_norm = property(lambda self: self._gradient[0])
    error_grad_norm = property(lambda self: self._gradient[1])

    def _loss(self, margins: Any) -> Any:
        return self.total(np.logaddexp(0, -margins)) / self.parameters.n

    @cached_property
    def loss_change(self) -> Any:
        return self._loss(over_tokens(self.s_next * self.g)) - self._loss(self.margin)

    @cached_property
    def error_loss_change(self) -> Any:
        return CANCELLATION * (1 + np.abs(self.g).max() * (1 + np.abs(self.o).max()))

    @cached_property
    def probe(self) -> Any:
        """The test direction is d, scaled so that no logit moves by more than 1."""
        return self.head.x_d / np.abs(self.head.x_d).max()

    @cached_property
    def slope(self) -> Any:
        """By a complex step, which differentiates the loss itself and cancels nothing."""
        moved = self.s * (1 + 1j * _COMPLEX_STEP * self.probe)
        margins = over_tokens(moved * self.g) / over_tokens(moved)
        negative = margins.real < 0
        losses = np.log1p(np.exp(np.where(negative, margins, -margins))) - margins * negative
        return self.total(losses.imag) / (_COMPLEX_STEP * self.parameters.n)

    @cached_property
    def error_slope(self) -> Any:
        return CANCELLATION * np.abs(self.g).max() * self.w.max(axis=2, keepdims=True)
