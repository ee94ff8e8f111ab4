"""The tokens' noise, drawn exactly at a cost that does not depend on the dimension.

The four coordinates that carry the signals are drawn as they are. The others matter only through
their Gram matrix, which for each block of Σ is Wishart and has a triangular factor with a known
law (Bartlett's decomposition). With fewer coordinates than tokens they too are drawn as they are.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dsymv, dtrmm
from scipy.linalg.lapack import dpstrf

from .attention import Array
from .parameters import SIGNALS, Parameters

_ROWS = 512


@dataclass(frozen=True, eq=False)
class Coordinates:
    """The noise outside the signals' span, as a row of coordinates for each token."""

    matrix: Array
    variances: Array

    def dot(self, coefficients: Array) -> Array:
        return coefficients @ self.matrix @ self.matrix.T

    def rows(self, start: int, stop: int) -> Array:
        return self.matrix[start:stop] @ self.matrix.T

    def covariance(self, coefficients: Array) -> Array:
        """The inner products under Σ of the combinations in the rows of `coefficients`."""
        vectors = coefficients @ self.matrix
        return (vectors * self.variances) @ vectors.T

    def with_fresh(self, random: np.random.Generator, count: int) -> Array:
        """Each token's inner product with each of `count` new noise vectors."""
        fresh = random.standard_normal((count, len(self.variances))) * np.sqrt(self.variances)
        return np.asarray(fresh @ self.matrix.T)


@dataclass(frozen=True, eq=False)
class Gram:
    """The same noise as its Gram matrix. The one under Σ is `scale` times `weighted`."""

    matrix: Array
    weighted: Array  # `matrix` itself, unless Σ has several blocks
    scale: float

    def dot(self, coefficients: Array) -> Array:
        if coefficients.ndim == 1 and coefficients.dtype == np.float64:
            return np.asarray(dsymv(1.0, self.matrix.T, coefficients))  # reads half the memory
        rows = coefficients.reshape(-1, len(self.matrix))  # one product, and not one for each
        return (rows @ self.matrix).reshape(coefficients.shape)

    def rows(self, start: int, stop: int) -> Array:
        return self.matrix[start:stop]

    def covariance(self, coefficients: Array) -> Array:
        return self.scale * (coefficients @ self.weighted @ coefficients.T)

    def with_fresh(self, random: np.random.Generator, count: int) -> Array:
        # Pivoting allows a singular matrix, and a trigger's row is zero.
        factor, order, rank, _ = dpstrf(self.weighted.T)
        normals = np.pad(random.standard_normal((count, rank)), ((0, 0), (0, len(factor) - rank)))
        products = dtrmm(np.sqrt(self.scale), factor, normals, side=1)  # which copies no triangle
        return np.asarray(products[:, np.argsort(order)])


def split_sigma(parameters: Parameters) -> tuple[Array, list[tuple[float, int]]]:
    """The variances along the four signals, and the blocks of Σ that remain."""
    along: list[float] = []
    across = []
    for variance, count in parameters.blocks:
        taken = min(count, SIGNALS - len(along))
        along += [variance] * taken
        if count > taken:
            across.append((variance, count - taken))
    return np.array(along), across


def fits_in_coordinates(parameters: Parameters) -> bool:
    """Whether the tokens' coordinates are fewer than the entries of their Gram matrix."""
    return parameters.d - SIGNALS < parameters.n * parameters.T


def draw_noise(
    parameters: Parameters, noisy: NDArray[np.bool_], *, literal: bool
) -> tuple[Array, Coordinates | Gram]:
    """The noise along the signals and across them, zero for the tokens that are not `noisy`.

    One seed gives the same inner products whether or not the `literal` coordinates are asked for.
    """
    random = np.random.default_rng([parameters.seed, 0])
    variances, blocks = split_sigma(parameters)
    along = random.standard_normal((noisy.size, SIGNALS)) * np.sqrt(variances) * noisy[:, None]
    factors = _factors(random, blocks, noisy)
    if literal or fits_in_coordinates(parameters):
        frames = np.random.default_rng([parameters.seed, 1])
        columns = [
            _embedded(frames, factor, count)
            for factor, (_, count) in zip(factors, blocks, strict=True)
        ]
        across = np.repeat([v for v, _ in blocks], [count for _, count in blocks] or 0)
        return along, Coordinates(np.hstack([np.empty((noisy.size, 0)), *columns]), across)
    if len(blocks) == 1:
        gram = _squared(next(factors))
        return along, Gram(gram, gram, blocks[0][0])
    gram, weighted = np.zeros((2, noisy.size, noisy.size))
    for factor, (variance, _) in zip(factors, blocks, strict=True):
        part = _squared(factor)
        gram += part
        part *= variance
        weighted += part
        del part
    return along, Gram(gram, weighted, 1.0)


def in_own_span(parameters: Parameters, noisy: NDArray[np.bool_], fresh: int) -> Array:
    """Coordinates of the same noise and of `fresh` more vectors, in as few dimensions as can be."""
    random, more = (np.random.default_rng([parameters.seed, stream]) for stream in (0, 6))
    variances, blocks = split_sigma(parameters)
    along = np.vstack(
        [
            each.standard_normal((size, SIGNALS))
            for each, size in ((random, noisy.size), (more, fresh))
        ]
    )
    columns = [along * np.sqrt(variances)]
    for factor, (variance, count) in zip(_factors(random, blocks, noisy), blocks, strict=True):
        inside = more.standard_normal((fresh, factor.shape[1])) * np.sqrt(variance)
        (outside,) = _factors(more, [(variance, count - factor.shape[1])], np.ones(fresh, bool))
        columns += [np.vstack([factor, inside]), np.pad(outside, ((noisy.size, 0), (0, 0)))]
    return np.hstack(columns)


def _factors(
    random: np.random.Generator, blocks: list[tuple[float, int]], noisy: NDArray[np.bool_]
) -> Iterator[Array]:
    """For each block, a matrix F such that F·Fᵀ has the law of the block's Gram matrix."""
    size = noisy.size
    for variance, count in blocks:
        factor = random.standard_normal((size, min(count, size)))
        if count >= size:
            factor *= np.tri(size, dtype=bool)
            np.fill_diagonal(factor, np.sqrt(random.chisquare(float(count) - np.arange(size))))
        factor *= np.sqrt(variance) * noisy[:, None]
        yield factor


def _squared(factor: Array) -> Array:
    """F·Fᵀ. A square F is triangular, which saves two thirds of the work, and is overwritten."""
    if factor.shape[1] < (size := len(factor)):
        return factor @ factor.T
    for start in reversed(range(0, size, _ROWS)):  # a band reads only itself and the rows above
        stop = start + _ROWS
        band = factor[start:stop, :stop].copy()
        factor[start:stop, start:stop] = band @ band.T
        for other in range(0, start, _ROWS):
            end = other + _ROWS
            factor[start:stop, other:end] = band[:, :end] @ factor[other:end, :end].T
            factor[other:end, start:stop] = factor[start:stop, other:end].T
    return factor


def _embedded(random: np.random.Generator, factor: Array, count: int) -> Array:
    """Gaussian coordinates with the Gram matrix of `factor`, through a uniformly random frame."""
    if count < len(factor):
        return factor
    frame, triangle = np.linalg.qr(random.standard_normal((count, len(factor))))
    coordinates: Array = factor @ (frame * np.sign(np.diag(triangle))).T
    return coordinates
