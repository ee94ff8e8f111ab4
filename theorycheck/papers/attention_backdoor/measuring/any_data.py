"""Lemmas A.2 and A.3 are about any data at all, so they are tried on a few arbitrary numbers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from hypothesis import strategies as st

from theorycheck.models import Case, Claim, Observation, magnitudes

from ..training import respond
from .cases import blank
from .curvature import second_derivative

_STEPS = 3


class _Problem:
    """Samples of shape (n, T, 2) with label +1, since ν can carry the sign."""

    def __init__(self, case: Case, dtype: Any) -> None:
        self.X, self.nu, self.p = (np.array(case.extras[k], dtype=dtype) for k in ("X", "nu", "p"))
        self.scores, self.step = self.X @ self.nu, dtype(case.extras["step"])

    def loss(self, query: Any) -> Any:
        return np.logaddexp(0, -respond(self.X @ query, self.scores, 1).margin).mean()

    def descent(self, query: Any) -> Any:
        """Minus the gradient in the vector Wᵀp."""
        update = respond(self.X @ query, self.scores, 1).update
        return (update[..., None] * self.X).sum(axis=1).mean(axis=0)


def _observation(values: dict[str, Any]) -> Iterator[Observation]:
    def block(scope: str, name: str) -> Any:
        return values[name]

    yield Observation(description="on generated data", blocks=[block], facts=block)


def observe_smoothness(case: Case, dtype: Any) -> Iterator[Observation]:
    problem = _Problem(case, dtype)
    X, p = problem.X, problem.p
    descent = problem.descent(p)
    bends = [second_derivative(X @ p, problem.scores, X[..., axis]).mean() for axis in range(2)]
    scale = np.abs(problem.scores).max()
    return _observation({
        "nu_norm": np.sqrt(problem.nu @ problem.nu),
        "X_norm": np.linalg.norm(X.astype(float), 2, axis=(1, 2)).reshape(1, 1, -1, 1),
        "sample_count": len(X),
        "step_size": problem.step,
        "curvature": max(map(abs, bends)),
        "grad_norm": np.sqrt(descent @ descent),
        "loss_change": problem.loss(p + problem.step * descent) - problem.loss(p),
        "±loss_change": 1e-14 * (1 + scale) * (1 + np.abs(X @ p).max()),
    })  # fmt: skip


def observe_matrix(case: Case, dtype: Any) -> Iterator[Observation]:
    """Both descents of Lemma A.2, from W(0) = I."""
    problem = _Problem(case, dtype)
    fixed, p0 = np.array(case.extras["W0"], dtype=dtype), problem.p
    W, p = np.eye(2, dtype=dtype), fixed @ p0
    rows = []
    for _ in range(_STEPS + 1):
        rows.append((W.T @ p0, fixed.T @ p))
        W = W + problem.step * np.outer(p0, problem.descent(W.T @ p0))
        p = p + problem.step * (p0 @ p0) * fixed @ problem.descent(fixed.T @ p)
    through_W, through_p = np.swapaxes(rows, 0, 1)
    skew = np.abs(fixed.T @ fixed - np.eye(2)).max()
    return _observation({
        "step": np.arange(_STEPS + 1)[:, None],
        "through_W": through_W,
        "through_p": through_p,
        "±through_p": 1e-9 * np.abs(through_p).max(),
        "skew": skew,
    })  # fmt: skip


def _vectors(size: float = 1) -> st.SearchStrategy[list[float]]:
    return st.lists(st.integers(-2, 2).map(lambda whole: whole * size), min_size=2, max_size=2)


def _samples(draw: st.DrawFn, size: float) -> list[list[list[float]]]:
    tokens = draw(st.integers(2, 3))
    sample = st.lists(_vectors(size), min_size=tokens, max_size=tokens)
    return draw(st.lists(sample, min_size=1, max_size=2))


@st.composite
def _smoothness_case(draw: st.DrawFn, balanced: bool) -> Case:
    """The loss bends most where long tokens cancel, so that the margin is 0."""
    size = draw(magnitudes(100 if balanced else 0.1, 1e6, digits=1))
    token = draw(_vectors(size).filter(any))
    extras = {
        "X": [[token, [-x for x in token]]] if balanced else _samples(draw, size),
        "nu": draw(_vectors().filter(any)),
        "p": [0, 0] if balanced else draw(_vectors(1 / size)),
        "step": float(f"{draw(st.sampled_from([1e-2, 1e-3, 0.1, 1e-5, 1e-7])) / size**3:.1g}"),
    }
    return Case("any-data", blank(), extras)


@st.composite
def _scaled_case(draw: st.DrawFn) -> Case:
    """Which power in a bound counts depends on the tokens' and the head's lengths, each alone."""
    size, head = (10.0 ** draw(st.sampled_from([-3, 3, -1, 1, 6])) for _ in range(2))
    other, logit = draw(st.sampled_from([(-size, 0), (0, 1)]))
    extras = {"X": [[[size, 0], [other, 0]]], "nu": [head, 0], "p": [logit / size, 0], "step": 1e-7}
    return Case("any-data", blank(), extras)


def smoothness_cases(claim: Claim) -> list[st.SearchStrategy[Case]]:
    return [_smoothness_case(True), _smoothness_case(False), _scaled_case()]


def matrix_cases(claim: Claim) -> list[st.SearchStrategy[Case]]:
    return [_matrix_case()]


@st.composite
def _matrix_case(draw: st.DrawFn) -> Case:
    cosine, sine = draw(st.sampled_from([(1, 0), (0, 1), (0.6, 0.8), (-0.28, 0.96)]))
    stretch = draw(st.sampled_from([1, 1, 2, 0.5]))
    extras = {
        "X": _samples(draw, 0.5),
        "nu": draw(_vectors().filter(any)),
        "p": draw(_vectors()),
        "step": draw(magnitudes(0.001, 0.1, digits=1)),
        "W0": [[stretch * cosine, -stretch * sine], [sine, cosine]],
    }
    return Case("matrix", blank(), extras)
