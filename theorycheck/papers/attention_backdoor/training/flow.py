"""Gradient flow, the limit of descent as η → 0, integrated in logarithmic time.

Once attention saturates the gradient decays like 1/t in the time t = ητ‖μ‖², so the logits are
nearly linear in log t and twelve decades cost about as much as the first three. LSODA turns
implicit where the flow is stiff, as it is when d < nT and p settles at a finite minimum.
"""

import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from theorycheck.core import LimitError

from .attention import Array
from .data import Data
from .space import space_of

CHECKPOINTS = 401  # odd, for Simpson's rule
TOLERANCE = 1e-10
_MOST_STEPS = 50_000
_FULL_JACOBIAN = 1500  # unknowns; beyond this the implicit method sees only the diagonal
_NARROW = 64  # coordinates of p, up to which it sees just those


def integrate(
    data: Data, until: float, progress: Callable[[float], None], effort: float = math.inf
) -> tuple[Array, Array, Array, Array]:
    """The checkpoints' times, their weights in an integral over time, and ρ and the logits.

    It gives up once it has evaluated the flow `effort` times.
    """
    from scipy.integrate import LSODA

    space, shape, parameters = space_of(data), data.noisy.shape, data.parameters

    def velocity(position: Array) -> Array:
        logits = space.logits(position).reshape(shape)
        return data.respond(logits).update.ravel() / parameters.step_time

    # The clock is log(1 + t), in a shorter unit if the logits would move by 1 before t = 1.
    start = velocity(np.zeros(space.size))
    unit = min(until, 1 / max(1.0, np.abs(space.logits(space.move(start))).max()))
    rho_unit = unit * np.abs(start).max() or 1.0

    def derivative(clock: float, state: Array) -> Array:
        change = unit * np.exp(clock) * velocity(state[: space.size] * space.unit)
        return np.concatenate([space.move(change) / space.unit, change / rho_unit])

    clocks = np.linspace(0, np.log1p(until / unit), CHECKPOINTS)
    states = np.zeros((CHECKPOINTS, space.size + start.size))
    implicit: dict[str, Any] = {}
    if space.size <= min(_NARROW, start.size // 2):
        band = space.size - 1
        implicit = {"lband": band, "uband": band, "jac": partial(_jacobian, derivative, space.size)}
    elif states.shape[1] > _FULL_JACOBIAN:
        implicit = {"lband": 0, "uband": 0}
    solver = LSODA(derivative, 0, states[0], clocks[-1], rtol=TOLERANCE, atol=TOLERANCE, **implicit)
    done = 1
    with warnings.catch_warnings(action="ignore"):  # a failure is reported below
        for _ in range(_MOST_STEPS):
            if solver.step() is not None or not np.isfinite(solver.y).all() or solver.nfev > effort:
                break
            reached = int(np.searchsorted(clocks, solver.t, side="right"))
            if reached > done:
                states[done:reached] = solver.dense_output()(clocks[done:reached]).T
                progress((done := reached) / CHECKPOINTS)
            if done == CHECKPOINTS:
                break
    last = unit * np.expm1(solver.t)
    vars(solver).clear()  # it refers to itself, and would keep the data until garbage is collected
    if done < CHECKPOINTS:
        raise LimitError(
            f"The flow could not be followed accurately past time {last:.3g} "
            f"of {until:.3g}." + " Set `until` below that." * (effort == math.inf)
        )
    time = np.append(unit * np.expm1(clocks[:-1]), until)
    simpson = np.array([1, *[4, 2] * (CHECKPOINTS // 2 - 1), 4, 1]) * clocks[1] / 3
    rho = states[:, space.size :] * rho_unit
    logits = space.logits(states[:, : space.size] * space.unit)
    return time, simpson * (time + unit), rho.reshape(-1, *shape), logits.reshape(-1, *shape)


def _jacobian(
    derivative: Callable[[float, Array], Array], size: int, clock: float, state: Array
) -> Array:
    """The block of p's own coordinates, in LSODA's banded form. Nothing depends on ρ."""
    packed, here = np.zeros((2 * size - 1, state.size)), derivative(clock, state)[:size]
    for column in range(size):
        moved = state.copy()
        moved[column] += (step := 1e-8 * max(1.0, abs(state[column])))
        rows = slice(size - 1 - column, 2 * size - 1 - column)
        packed[rows, column] = (derivative(clock, moved)[:size] - here) / step
    return packed
