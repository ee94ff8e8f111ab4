"""The paper's model. What needs Hypothesis, sympy or matplotlib is imported on first use."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from theorycheck.models import Model, Reach, Stage

from .measuring import stages
from .measuring.defined import simulate, summarize


def _later(name: str, *first: str) -> Callable[..., Any]:
    return lambda *rest, **options: resolve_name(f"{__package__}.{name}")(*first, *rest, **options)


def _searched(stage: str, observe: Any, **options: Any) -> Stage:
    return Stage(observe=observe, cases=_later("measuring.cases:cases", stage), **options)


def _reach(stage: str) -> Reach:
    return Reach(case=_later("measuring.reach:far_case", stage), symbols=stages.SHAPE)


def _on_any_data(observe: str, cases: str) -> Stage:
    return Stage(
        observe=_later(f"measuring.any_data:{observe}"),
        cases=_later(f"measuring.any_data:{cases}"),
        needs_setting=False,
    )


_DEFINED = _searched("definitions", stages.observe_defined)
MODEL = Model(
    stages={
        "run": _searched("run", stages.observe_run, reach=_reach("run")),
        "late": _searched(
            "late", stages.observe_late, reach=_reach("late"), cost=6, tracks_growth=True
        ),
        "noise": _searched("noise", stages.observe_noise, cost=3, draws=stages.affordable(300)),
        "trained": _searched(
            "trained", stages.observe_trained, cost=10, draws=stages.affordable(60)
        ),
        "definitions": _DEFINED,
        **dict.fromkeys(("head", "gradient", "loss"), _DEFINED),  # as a released copy names it
        "any-data": _on_any_data("observe_smoothness", "smoothness_cases"),
        "matrix": _on_any_data("observe_matrix", "matrix_cases"),
        "experiments": Stage(observe=stages.observe_experiments, needs_setting=False),
    },
    families=_later("measuring.cases:families"),
    simulate=simulate,
    summarize=summarize,
    read_log=_later("imported:read"),
    reproduce=_later("figures:reproduce"),
    identity="attention-backdoor, revision 1",
)
