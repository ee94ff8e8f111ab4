"""From logits to one step of descent. Every engine goes through here.

Late in training one token holds all but 10⁻¹⁸ of the attention, and that remainder drives
everything. So nothing here subtracts two numbers that agree only because attention is saturated.
Tokens lie along the last axis; any axes before the samples are a batch.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Response(NamedTuple):
    """What the model does at given logits."""

    attention: Array  # s, (..., m, T)
    centred: Array  # γ_t − Σ s_u γ_u, (..., m, T)
    margin: Array  # y·f(X), (..., m)
    slope: Array  # −ℓ′(margin), (..., m)
    update: Array  # Δρ, (..., m, T)


def respond(logits: Array, scores: Array, rate: float) -> Response:
    """Attention and the update Δρ = rate·(−ℓ′)·s·(centred score), where `rate` is η/n."""
    attention, top = _attend(logits)
    # Measured from the most attended token, whose own score then drops out exactly.
    pivot = scores.take(top % scores.size)
    centred = scores - pivot
    shift = _total(attention * centred)
    centred -= shift
    margin = pivot + shift
    slope = 1 / (1 + np.exp(np.minimum(margin, 700)))
    update = attention * centred
    update *= rate * slope
    return Response(attention, centred, margin[..., 0], slope[..., 0], update)


def updates_along(logits: Array, scores: Array, rate: float) -> Array:
    """`respond`'s update for logits of shape (m, T, k), along k steps that lie close together.

    One pivot then serves them all, and every loop runs over the steps, which is far faster.
    """
    top = np.arange(len(logits)), logits[..., 0].argmax(axis=-1)
    weights: Array = logits - logits[top][:, None]
    np.exp(weights, out=weights)
    centred = (scores - scores[top][:, None])[..., None]
    total = weights.sum(axis=1, keepdims=True)
    shift = centred.mT @ weights / total
    slope = 1 / (1 + np.exp(np.minimum(scores[top][:, None, None] + shift, 700)))
    weights *= centred - shift
    weights *= rate * slope / total
    return weights


def softmax(logits: Array) -> Array:
    return _attend(logits)[0]


def complement(attention: Array) -> Array:
    """1 − s, taken as the sum of the other weights where s is near 1."""
    dominant = attention > 0.75
    return np.where(dominant, _total(np.where(dominant, 0, attention)), 1 - attention)


def _attend(logits: Array) -> tuple[Array, NDArray[np.intp]]:
    """The softmax, and the flat index of each sample's largest logit."""
    top = logits.argmax(axis=-1, keepdims=True)
    top += np.arange(0, logits.size, logits.shape[-1]).reshape(top.shape)
    weights = np.exp(logits - logits.take(top))
    weights /= _total(weights)
    return weights, top


def _total(values: Array) -> Array:
    # Over a short last axis, a matrix product is several times faster than `sum`.
    tokens = values.shape[-1]
    return (values.reshape(-1, tokens) @ np.ones(tokens)).reshape(*values.shape[:-1], 1)
