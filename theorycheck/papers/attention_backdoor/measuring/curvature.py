"""The Lipschitz constant of the gradient on drawn data, from both sides.

Moving p along a unit vector moves a sample's logits by some z. Its loss then has the second
derivative ℓ″·Cov(g, z)² − w·E[(g − ḡ)(z − z̄)²], with moments under the attention. Any p and z give
a lower bound. docs/attention/methods.md derives the upper one from the ranges of g and z.
"""

import math

import numpy as np

from ..training import Array, Data, respond

_THIRD_MOMENT = 1 / math.sqrt(108)


def second_derivative(logits: Array, scores: Array, moves: Array) -> Array:
    """Each sample's loss, differentiated twice along `moves`."""
    attention, centred, _, slope, _ = respond(logits, scores, 1.0)
    moved = moves - (attention * moves).sum(axis=-1, keepdims=True)
    first = (attention * centred * moved).sum(axis=-1)
    second = (attention * centred * moved**2).sum(axis=-1)
    return np.asarray(slope * (1 - slope) * first**2 - slope * second)


def lipschitz_at_least(data: Data) -> float:
    """The largest curvature found on the lines through the signals and through one token."""
    lines = [data.along[:, signal] for signal in range(4)]
    token = np.zeros(data.noisy.size)
    token[0] = 1 / data.multiplicity[0]
    products = data.token_dot(token)
    lines.append(products / math.sqrt(products[0]))
    best = 0.0
    for line in lines:
        moves = line.reshape(data.noisy.shape)
        if spread := np.ptp(moves, axis=-1).max():
            logits = np.linspace(-8, 16, 49)[:, None, None] * moves / spread
            curvature = second_derivative(logits, data.scores, moves) @ data.count
            best = max(best, float(np.abs(curvature).max()) / data.parameters.n)
    return best


def lipschitz_at_most(data: Data, noise_eigenvalue: float) -> float:
    """A bound for every p, given one on the top eigenvalue of the noise's Gram matrix."""
    parameters = data.parameters
    spread = np.ptp(data.scores, axis=-1)
    steepest = 1 / (1 + np.exp(np.minimum(data.scores.min(axis=-1), 700)))
    bend = (spread**2 / 64 + steepest * spread * _THIRD_MOMENT) / parameters.n
    # A sample's logits range over at most |μ·v| + α|μ̃·v| plus the range of its noise.
    lengths = parameters.mu * data.signal.max(axis=1)
    signal = np.linalg.eigvalsh((lengths.T * bend * data.count) @ lengths)[-1]
    noise = 2 * noise_eigenvalue * bend.max()
    return float((math.sqrt(max(signal, 0)) + math.sqrt(noise)) ** 2 * (1 + 1e-9))
