"""Measurements of attention at given logits, for training and test samples alike."""

from functools import cached_property
from typing import Any

import numpy as np

from ..training import Parameters, complement, respond


def steps_innermost(values: Any) -> Any:
    """The same array with the step as its fastest axis. Over two tokens, numpy's loops crawl."""
    return values if values.strides[0] == values.itemsize else np.asfortranarray(values)


def over_tokens(values: Any) -> Any:
    return values.sum(axis=-1, keepdims=True)


class Attending:
    def __init__(self, parameters: Parameters, logits: Any, scores: Any, poisoned: Any) -> None:
        self.parameters, self.g = parameters, scores
        self._logits = logits
        on_P = np.arange(parameters.T) >= parameters.T - parameters.P
        self.poisoned = poisoned.reshape(1, 1, -1, 1)
        self._in_P = self.poisoned & on_P

    @cached_property
    def response(self) -> Any:
        rate = self._logits.dtype.type(self.parameters.eta) / self.parameters.n
        return respond(np.ascontiguousarray(self._logits), np.ascontiguousarray(self.g[0, 0]), rate)

    @cached_property
    def o(self) -> Any:
        return steps_innermost(self._logits)

    @cached_property
    def s(self) -> Any:
        return steps_innermost(self.response.attention)

    @cached_property
    def rest_s(self) -> Any:
        return steps_innermost(complement(self.response.attention))

    @cached_property
    def rest_s_R(self) -> Any:
        return over_tokens(self.s[..., self.parameters.R :])

    @cached_property
    def rest_s_P(self) -> Any:
        return over_tokens(self.s * ~self._in_P)

    @cached_property
    def margin(self) -> Any:
        return over_tokens(self.s * self.g)
