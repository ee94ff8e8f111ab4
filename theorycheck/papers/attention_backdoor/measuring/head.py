"""What is measured once in a run: the tokens, the head and the scores."""

from functools import cached_property
from typing import Any

import numpy as np

from ..training import Data
from .curvature import lipschitz_at_least
from .good_run import GoodRun

CANCELLATION = 1e-14
"""The rounding error of a sum, relative to the sizes of its terms."""
NEGLIGIBLE = 1e-15
"""α·√Tr(Σ)/‖μ‖ below which the noise is lost in rounding, and the limit engine's verdicts count."""


class Head:
    def __init__(self, data: Data, noise: GoodRun, dtype: Any) -> None:
        self.data, self.noise, self.dtype = data, noise, dtype
        self.parameters = parameters = data.parameters
        self.count = data.count.reshape(1, 1, -1, 1)
        self.y = data.labels.astype(int).reshape(1, 1, -1, 1)
        self.on_P = np.arange(parameters.T) >= parameters.T - parameters.P

    def by_token(self, values: Any) -> Any:
        return np.asarray(values, dtype=self.dtype).reshape(-1, 1, *self.data.noisy.shape)

    def flat(self, coefficients: Any) -> Any:
        return coefficients.astype(self.dtype).reshape(len(coefficients), -1)

    @cached_property
    def own(self) -> Any:
        return self.by_token(self.noise.squared_norms)

    @property
    def error_own(self) -> float:
        """The limit engine leaves out a noise vector of length up to 2√Tr(Σ)."""
        return 4 * self.parameters.trace * (self.data.engine == "limit")

    @cached_property
    def x_norm(self) -> Any:
        along = self.data.along.astype(self.dtype)
        noise_along = (self.data.noise_along**2).sum(axis=-1)
        across = np.maximum(self.own - self.by_token(noise_along), 0)
        return np.sqrt(self.by_token((along**2).sum(axis=-1)) + across)

    @cached_property
    def X_norm(self) -> Any:
        tokens, norms = self.parameters.T, []
        for start in range(0, self.data.noisy.size, tokens):
            rows = slice(start, start + tokens)
            along = self.data.along[rows]
            if self.data.engine == "limit":  # 4 × 4, since T may be in the thousands
                gram = along.T @ along
            else:
                gram = along @ along.T + self.data.noise_across.rows(start, rows.stop)[:, rows]
            norms.append(np.sqrt(np.linalg.eigvalsh(gram)[-1]))
        return np.reshape(norms, (1, 1, -1, 1))

    @cached_property
    def x_d(self) -> Any:
        return self.by_token(self.data.token_dot(self.data.direction.astype(self.dtype)))

    @cached_property
    def error_x_d(self) -> Any:
        if self.data.engine == "limit":
            return self.product_error(self.by_token(self.data.direction), CANCELLATION)
        return CANCELLATION * self.x_norm * self.x_norm.max()

    def product_error(self, coefficients: Any, share: float) -> Any:
        """How far each token's product with a combination of tokens may be from the true one.

        Each term is off by `share` of its size. In the limit engine a token lies along one of four
        orthogonal signals, so only the terms along that one count. What that engine leaves out is
        added: by Cauchy–Schwarz, the most that any noise of a good run could contribute.
        """
        weights = np.abs(coefficients) * self.count
        size = (weights * self.x_norm).sum(axis=(2, 3), keepdims=True)
        if self.data.engine != "limit":
            return share * self.x_norm * size
        along = np.abs(self.data.along)
        noise = 2 * NEGLIGIBLE * self.parameters.mu / max(1, self.parameters.alpha)
        left_out = noise * (size + (self.x_norm + noise) * weights.sum(axis=(2, 3), keepdims=True))
        return share * self.by_token(self.flat(weights) @ along @ along.T) + left_out

    @cached_property
    def k(self) -> Any:
        return self.dtype(self.parameters.head_scale) / self.dtype(self.parameters.mu) ** 2

    @cached_property
    def g(self) -> Any:
        return self.k * self.y * self.x_d

    @cached_property
    def error_g(self) -> Any:
        return self.k * self.error_x_d

    @property
    def d_norm(self) -> float:
        return self.data.direction_norm

    @cached_property
    def curvature(self) -> float:
        return lipschitz_at_least(self.data)

    def _lean(self, products: Any, pair: int) -> Any:
        return self.by_token(products[..., pair].astype(self.dtype) - products[..., pair + 1])

    @cached_property
    def x_signal(self) -> Any:
        return self.parameters.mu * self._lean(self.data.along, 0)

    @cached_property
    def x_trigger(self) -> Any:
        return self.parameters.mu * self._lean(self.data.along, 2)

    @cached_property
    def lean_signal(self) -> Any:
        return self.y * self._lean(self.data.noise_signal, 0)

    @cached_property
    def lean_trigger(self) -> Any:
        return self.y * self._lean(self.data.noise_signal, 2)

    def with_signal(self, coefficients: Any) -> Any:
        """The product of each token's signal with a combination of noise vectors."""
        signal, noise = (a.reshape(-1, 4) for a in (self.data.signal, self.data.noise_signal))
        return self.by_token(self.flat(coefficients) @ noise @ signal.T)

    def with_noise(self, coefficients: Any) -> Any:
        """The product of each token's noise with a combination of noise vectors."""
        return self.by_token(self.data.noise_dot(self.flat(coefficients)))

    @cached_property
    def pull(self) -> Any:
        return self.y * self.with_signal(self.y * ~self.on_P)

    @cached_property
    def pull_P(self) -> Any:
        return self.y * self.with_signal(self.y * self.on_P)

    @cached_property
    def overlap(self) -> Any:
        return self.y * self.with_noise(self.y * ~self.on_P)

    @cached_property
    def overlap_P(self) -> Any:
        return self.y * self.with_noise(self.y * self.on_P)
