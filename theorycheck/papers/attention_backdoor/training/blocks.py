"""Training as a stream of blocks, so that memory does not grow with its length."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from theorycheck.core import LimitError

from .attention import Array
from .data import Data
from .engines import LONGEST_DESCENT, MOST_SINGLE_STEPS
from .flow import integrate
from .stepping import Descent

BLOCK_ELEMENTS = 160_000


@dataclass(frozen=True, eq=False)
class Block:
    """k states of training, in order."""

    step: Array  # (k,), τ; for a flow, time/(η‖μ‖²)
    time: Array  # (k,), ητ‖μ‖²
    weight: Array  # (k,), how many steps each state stands for in a sum over all steps
    rho: Array  # (k, m, T), each token's coefficient in p, triggers included
    lam: Array  # (k, 2), class +1 first
    lam_tilde: Array  # (k, 2)
    logits: Array  # (k, m, T)
    update: Array  # (k, m, T), what one step of descent from each state adds to ρ
    exact: bool  # every step of descent, and not checkpoints of the flow


def train(
    data: Data,
    *,
    steps: int | None = None,
    until: float | None = None,
    effort: float = math.inf,
    progress: Callable[[float], None] = lambda share: None,
) -> Iterator[Block]:
    """Train as the data's engine does, or for `steps` of descent, or by flow `until` a time."""
    if steps is not None and until is not None:
        raise ValueError("Give steps or until, not both.")
    if steps is None and until is None:
        until = flow_time(data)
    if until:
        return _flow(data, until, progress, effort)
    steps = data.parameters.steps if steps is None else steps
    if steps > MOST_SINGLE_STEPS:
        raise LimitError(
            f"{steps:,} steps are past the limit of {MOST_SINGLE_STEPS:,} that can be taken one "
            "by one. Lower steps, or use the flow engine."
        )
    return _descend(data, steps, progress)


def at_coefficients(data: Data, rho: Array) -> Block:
    """The one state in which p has these coefficients, of shape (m, T), as if it were the start."""
    logits = data.logits(rho[None])
    update = data.respond(logits).update
    return _block(data, np.zeros(1), np.ones(1), rho[None], logits, update, exact=False)


def flow_time(data: Data) -> float | None:
    """How long the data's engine follows the flow, or None if it descends."""
    parameters = data.parameters
    too_long = parameters.engine == "auto" and parameters.steps > LONGEST_DESCENT
    if data.engine == "flow" or (data.engine == "limit" and (parameters.until or too_long)):
        return parameters.until or parameters.steps * parameters.step_time or None
    return None


def _descend(data: Data, steps: int, progress: Callable[[float], None]) -> Iterator[Block]:
    descent, rho = Descent(data, steps + 1), np.zeros(data.noisy.shape)
    length = max(1, BLOCK_ELEMENTS // data.noisy.size)
    for start in range(0, steps + 1, length):
        step = np.arange(start, min(start + length, steps + 1), dtype=float)
        logits, update = descent.take(len(step))
        rhos = np.empty_like(update)
        rhos[0], rhos[1:] = rho, update[:-1]
        np.cumsum(rhos, axis=0, out=rhos)
        rho = rhos[-1] + update[-1]
        progress((step[-1] + 1) / (steps + 1))
        yield _block(data, step, np.ones(len(step), int), rhos, logits, update, exact=True)


def _flow(
    data: Data, until: float, progress: Callable[[float], None], effort: float
) -> Iterator[Block]:
    kept = data.flows if effort == math.inf else {}
    if until not in kept:
        kept[until] = integrate(data, until, progress, effort)
    time, duration, rho, logits = kept[until]
    step, weight = time / data.parameters.step_time, duration / data.parameters.step_time
    length = max(1, BLOCK_ELEMENTS // data.noisy.size)
    for start in range(0, len(time), length):
        rows = slice(start, start + length)
        update = data.respond(logits[rows]).update
        yield _block(data, step[rows], weight[rows], rho[rows], logits[rows], update, exact=False)


def _block(
    data: Data, step: Array, weight: Array, rho: Array, logits: Array, update: Array, *, exact: bool
) -> Block:
    lam, lam_tilde = np.hsplit(data.signal_coefficients(rho), 2)
    time = step * data.parameters.step_time
    return Block(step, time, weight, rho, lam, lam_tilde, logits, update, exact)
