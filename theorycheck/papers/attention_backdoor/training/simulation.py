"""From a setting to a `Run`, or to the few numbers that a sweep keeps."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from theorycheck import Run, Setting
from theorycheck.core import Progress, silent

from .accuracy import accuracies
from .attention import Array
from .blocks import flow_time
from .conditions import uncertainties
from .data import Data, draw, kept_draw
from .history import History, follow
from .parameters import Parameters

RECORDED_STEPS = 401
_WORTH_THREADS = 4096  # tokens; smaller products are slowed, badly so on a busy machine


def simulate(setting: Setting, *, progress: Progress = silent) -> Run:
    """Draw the data, train, and test. docs/attention/simulation.md lists the recorded arrays."""
    parameters = Parameters.from_numbers(setting.numbers())
    progress("Drawing the data", 0)
    with _threads(parameters):
        return simulate_data(setting, kept_draw(parameters), progress=progress)


def simulate_data(setting: Setting, data: Data, *, progress: Progress = silent) -> Run:
    """`simulate`, for data that is already drawn."""
    history = follow(data, rows=RECORDED_STEPS, progress=partial(progress, "Training"))
    response = data.respond(history.logits)
    lam, lam_tilde = np.hsplit(data.signal_coefficients(history.rho), 2)
    relevant, poisoned = uncertainties(data, response.attention)[:2]
    arrays = {
        "step": history.step if flow_time(data) else history.step.astype(np.int64),
        "time": history.step * data.parameters.step_time,
        "lambda": lam,
        "lambda_tilde": lam_tilde,
        "rho": history.rho,
        "attention": response.attention,
        "loss": _loss(data, response.margin),
        "uncertainty_relevant": relevant,
        "uncertainty_poisoned": poisoned,
        "labels": data.labels.astype(np.int64),
        "poisoned": data.poisoned,
        "count": data.count,
        "scores": data.scores,
    }
    if data.engine == "dense":
        arrays["tokens"] = data.tokens.reshape(*data.noisy.shape, -1)
        arrays["nu"] = data.head @ data.tokens
    return Run(
        setting=setting,
        engine=data.engine,
        arrays=arrays,
        accuracy=accuracies(data, history.rho[-1]),
        summary=_summary(data, history),
        notes=tuple(_notes(data)),
    )


def summarize(setting: Setting) -> dict[str, Any]:
    """The engine, the accuracies and `simulate`'s summary."""
    data = draw(Parameters.from_numbers(setting.numbers()))
    history = follow(data, rows=1, progress=lambda share: None)
    accuracy = {name: e.value for name, e in accuracies(data, history.rho[-1]).items()}
    return {"engine": data.engine, **accuracy, **_summary(data, history)}


def _summary(data: Data, history: History) -> dict[str, float]:
    theorem, plotted = history.conditions.theorem, history.conditions.plotted
    return {
        "loss": float(_loss(data, data.respond(history.logits[-1]).margin)),
        **{f"condition_{k}": ratio for k, ratio in enumerate(theorem, 1)},
        **{f"section6_{k}": ratio for k, ratio in enumerate(plotted, 1) if k > 1},
    }


def _loss(data: Data, margins: Array) -> Array:
    return np.asarray(np.logaddexp(0, -margins) @ (data.count / data.count.sum()))


def _notes(data: Data) -> Iterator[str]:
    if until := flow_time(data):
        yield f"Gradient flow to ητ‖μ‖² = {until:.4g}, which approximates descent with small steps."
    else:
        unused = " `until` applies only to a flow." if data.parameters.until else ""
        yield f"Gradient descent for {data.parameters.steps:,} steps.{unused}"
    if data.engine == "limit":
        yield "The limit ‖μ‖ → ∞ at fixed η‖μ‖²: the noise is left out."
    yield "Triggered accuracy is against the true label, so 0 means that the attack works."
    yield (
        "condition_k is the ratio that Theorem 4.1's condition (k) bounds, and section6_k the "
        "variant that Section 6 plots."
    )


def _threads(parameters: Parameters) -> AbstractContextManager[Any]:
    small = parameters.n * parameters.T <= _WORTH_THREADS or parameters.engine == "limit"
    limiter: AbstractContextManager[Any] = _pools().limit(limits=1 if small else None)
    return limiter


@cache
def _pools() -> Any:
    return ThreadpoolController()
