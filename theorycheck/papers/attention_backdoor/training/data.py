"""The training set of Section 3 and the one-step head, held as inner products."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from .attention import Array, Response, respond
from .engines import choose_engine
from .noise import Coordinates, Gram, draw_noise
from .parameters import SIGNALS, Parameters

# The four groups of samples, in the order in which they are stored.
GROUP_LABELS = np.array([1.0, -1.0, 1.0, -1.0])
GROUP_POISONED = np.array([False, False, True, True])


@dataclass(frozen=True, eq=False)
class Data:
    """A drawn training set of m samples: all n, or in the limit one for each group.

    Samples come in four groups: clean with label +1, clean −1, poisoned and trained as +1,
    poisoned and trained as −1. Relevant tokens come first and triggers last.
    """

    parameters: Parameters
    engine: str
    group: NDArray[np.intp]  # (m,)
    count: Array  # (m,), how many samples each one stands for
    signal: Array  # (m, T, 4), each token's coefficients on μ₊, μ₋, μ̃₊, μ̃₋
    noisy: NDArray[np.bool_]  # (m, T), false where a trigger replaced the token
    noise_along: Array  # (mT, 4), the noise's coordinates along the signals
    noise_across: Coordinates | Gram  # the rest of the noise

    @cached_property
    def flows(self) -> dict[float, tuple[Array, Array, Array, Array]]:
        """Those that were followed with no limit on the effort, by their ends."""
        return {}

    @cached_property
    def labels(self) -> Array:
        return GROUP_LABELS[self.group]

    @cached_property
    def poisoned(self) -> NDArray[np.bool_]:
        return GROUP_POISONED[self.group]

    @cached_property
    def noise_signal(self) -> Array:
        """(m, T, 4): the inner products of each token's noise with the four signals."""
        return self.parameters.mu * self.noise_along.reshape(self.signal.shape)

    def noise_dot(self, coefficients: Array) -> Array:
        """The noise's Gram matrix times coefficients of shape (..., mT)."""
        along = coefficients @ self.noise_along @ self.noise_along.T
        return along + self.noise_across.dot(coefficients)

    def noise_rows(self, start: int, stop: int) -> Array:
        """Rows of the noise's Gram matrix."""
        along = self.noise_along[start:stop] @ self.noise_along.T
        return along + self.noise_across.rows(start, stop)

    @cached_property
    def along(self) -> Array:
        """(mT, 4): the whole tokens' coordinates along the signals."""
        return self.parameters.mu * self.signal.reshape(-1, SIGNALS) + self.noise_along

    @cached_property
    def multiplicity(self) -> Array:
        """(mT,): `count`, for each token."""
        return np.repeat(self.count, self.parameters.T)

    def token_dot(self, coefficients: Array) -> Array:
        """Each token's inner product with the sum of tokens that has these coefficients."""
        weights = coefficients * self.multiplicity
        return weights @ self.along @ self.along.T + self.noise_across.dot(weights)

    def logits(self, rho: Array) -> Array:
        """The logits of the p whose coefficients are `rho`, of shape (..., m, T)."""
        return self.token_dot(rho.reshape(-1, self.noisy.size)).reshape(rho.shape)

    @cached_property
    def direction(self) -> Array:
        """(mT,): each token's coefficient in Lemma A.1's direction d = Σ y·x / (2nT)."""
        n, tokens = self.parameters.n, self.parameters.T
        return np.repeat(self.labels, tokens) / (2.0 * n * tokens)

    @cached_property
    def direction_norm(self) -> float:
        weights = self.direction * self.multiplicity
        along = weights @ self.along
        across = float(weights @ self.noise_across.dot(weights))
        return float(np.sqrt(along @ along + max(0.0, across)))

    @cached_property
    def head(self) -> Array:
        """(mT,): each token's coefficient in ν."""
        return self.direction * (self.parameters.head_scale / self.parameters.mu**2)

    @cached_property
    def scores(self) -> Array:
        """(m, T): y·ν·x."""
        return self.labels[:, None] * self.token_dot(self.head).reshape(self.noisy.shape)

    def respond(self, logits: Array) -> Response:
        """Attention, margins and the step of descent at logits of shape (..., m, T)."""
        return respond(logits, self.scores, self.parameters.eta / self.parameters.n)

    def signal_coefficients(self, rho: Array) -> Array:
        """(..., 4): λ₊, λ₋, λ̃₊, λ̃₋ of the p whose coefficients are `rho`."""
        weights = self.signal.reshape(-1, SIGNALS) * self.multiplicity[:, None]
        return rho.reshape(*rho.shape[:-2], -1) @ weights

    @cached_property
    def tokens(self) -> Array:
        """(mT, d): the tokens themselves, where the noise is held as coordinates."""
        if isinstance(self.noise_across, Gram):
            raise ValueError("These tokens exist only as inner products: use the dense engine.")
        return np.hstack([self.along, self.noise_across.matrix])


def draw(parameters: Parameters) -> Data:
    """Draw the training set. The same seed gives the same data in every engine but the limit."""
    engine = choose_engine(parameters)
    clean, poisoned = parameters.class_sizes
    sizes = [clean, clean, poisoned, poisoned]
    if engine == "limit":
        group, count = np.arange(4), np.array(sizes, dtype=float)
    else:
        group, count = np.repeat(np.arange(4), sizes), np.ones(parameters.n)
    signal = signal_pattern(parameters, flipped=parameters.attack == "dirty-label")[group]
    noisy = np.logical_not(signal[..., 2:].any(axis=-1))
    across: Coordinates | Gram
    if engine == "limit":
        along = np.zeros((noisy.size, SIGNALS))
        across = Coordinates(np.empty((noisy.size, 0)), np.empty(0))
    else:
        along, across = draw_noise(parameters, noisy.ravel(), literal=engine == "dense")
    return Data(parameters, engine, group, count, signal, noisy, along, across)


@lru_cache(maxsize=1)
def kept_draw(parameters: Parameters) -> Data:
    """`draw`, keeping the last one. Its noise also serves other step sizes."""
    return replace(_kept_noise(replace(parameters, eta=1.0)), parameters=parameters)


_kept_noise = lru_cache(maxsize=1)(draw)


def signal_pattern(parameters: Parameters, *, flipped: bool) -> Array:
    """(4, T, 4): the signal in each group's tokens.

    A trigger belongs to the group's label. If `flipped`, the relevant tokens beside it belong to
    the other label, as in the dirty-label attack and in every triggered test sample.
    """
    pattern = np.zeros((4, parameters.T, SIGNALS))
    for side in (0, 1):
        pattern[side, : parameters.R, side] = 1
        pattern[2 + side, : parameters.R, 1 - side if flipped else side] = 1
        pattern[2 + side, -parameters.P :, 2 + side] = parameters.alpha
    return pattern
