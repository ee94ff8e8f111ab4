"""The model by the theory's own definitions, for a copy that changes them and to test the engines.

The definitions need vectors, and the engines keep only inner products. Any vectors that have those
inner products give the same numbers, so the noise gets coordinates in its own span.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from theorycheck import Run, Setting, Theory, load_theory
from theorycheck.core import LimitError, Progress, silent
from theorycheck.models import Formulas

from .. import training
from ..training import Parameters
from ..training.data import GROUP_LABELS, GROUP_POISONED
from ..training.noise import in_own_span
from ..training.parameters import SIGNALS

MOST_TOKENS = 700
_SHIPPED = "attention-backdoor"


@cache
def _shipped() -> Formulas:
    return Formulas(load_theory(_SHIPPED))


def formulas_of(theory: Theory) -> Formulas:
    """Those of the theory, unless it is a copy from before it had any."""
    return _shipped() if theory.reference == _SHIPPED else Formulas(theory) or _shipped()


def is_varied(theory: Theory, *names: str) -> bool:
    """Whether it defines these names, or any measurement, otherwise than the engines do."""
    return theory.reference != _SHIPPED and not formulas_of(theory).agrees_with(_shipped(), names)


def data_of(parameters: Parameters) -> dict[str, Any]:
    """The training set that the engines draw, and then one test sample of each of their groups."""
    if parameters.n * parameters.T > MOST_TOKENS:
        raise LimitError(
            f"The definitions are evaluated for at most {MOST_TOKENS} tokens, and n·T is "
            f"{parameters.n * parameters.T:,}. Take a smaller setting."
        )
    clean, few = parameters.class_sizes
    group = np.repeat([*range(4), *range(4)], [clean, clean, few, few, 1, 1, 1, 1])
    labels, poisoned = GROUP_LABELS[group], GROUP_POISONED[group]
    is_test = np.arange(len(group)) >= parameters.n
    flipped = poisoned & (is_test | (parameters.attack == "dirty-label"))
    noisy = ~(poisoned[~is_test, None] & (np.arange(parameters.T) >= parameters.T - parameters.P))
    noise = in_own_span(parameters, noisy.ravel(), 4 * parameters.T)
    signals = parameters.mu * np.eye(SIGNALS, noise.shape[1])
    return {
        "tests": 4,
        "y": labels,
        "true_label": np.where(flipped, -labels, labels),
        "poisoned": poisoned,
        "signal": signals[:2],
        "trigger": signals[2:],
        "eps": noise.reshape(len(group), parameters.T, -1),
        "W": np.eye(noise.shape[1]),
        "v": (noise[0] + signals.sum(axis=0)) / parameters.mu**2,
    }


def simulate(setting: Setting, *, progress: Progress = silent) -> Run:
    if not is_varied(setting.theory):
        return training.simulate(setting, progress=progress)
    data = data_of(Parameters.from_numbers(setting.numbers()))
    run = formulas_of(setting.theory).simulate(setting, data)
    return replace(
        run,
        notes=(
            "The theory's definitions differ from the paper's, so they were evaluated as written.",
        ),
    )


def summarize(setting: Setting) -> Mapping[str, Any]:
    return simulate(setting).summary if is_varied(setting.theory) else training.summarize(setting)
