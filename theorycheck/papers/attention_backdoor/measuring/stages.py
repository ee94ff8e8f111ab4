"""The ways in which a setting is observed: its training, a very long flow, and fresh draws."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache, wraps
from typing import Any

import numpy as np
from scipy.special import ndtr

from theorycheck import InputError, Setting, load_setting
from theorycheck.core import LimitError, short_number
from theorycheck.models import Block, Case, Observation

from .. import training
from ..training import Data, Parameters, summarize, train
from ..training.blocks import at_coefficients, flow_time
from ..training.data import kept_draw
from ..training.noise import split_sigma
from .attending import Attending
from .curvature import lipschitz_at_least, lipschitz_at_most
from .defined import MOST_TOKENS, data_of, formulas_of, is_varied
from .good_run import ADVANCE, GoodRun, advance_constants
from .head import NEGLIGIBLE, Head
from .scopes import attribute, scoped
from .states import States
from .step import Step
from .worst_noise import WorstNoise

Observer = Callable[[Case, Any], Iterator[Observation]]
HORIZON = 1e12
"""ητ‖μ‖² at which limits are read."""
TRAINED = 1e6
_START = "at the start of descent"
_DESCENT_BESIDE_A_FLOW = 200  # steps
_EFFORT = 30_000  # evaluations of a flow that nobody asked for; a stiff one is left undecided
_CHEAP = 400  # tokens
_OF_THE_STATE = ("step", "time", "lam_now", "lam_other", "lt_now")
_DEFINED_STEPS = 3
SHAPE = ("T", "R", "P", "C", "n", "alpha", "beta", "delta")
"""The symbols that the solver moves. The others follow from them."""


class Drawn:
    """One drawn training set, and the facts about it that premises use."""

    def __init__(self, data: Data, noise: GoodRun, setting: Setting) -> None:
        self.data, self.noise, self.parameters = data, noise, data.parameters
        self.setting = setting

    @cached_property
    def bounds(self) -> dict[str, tuple[float, float]]:
        high = lipschitz_at_most(self.data, self.noise.spectral_bound)
        return {"Lip": (lipschitz_at_least(self.data) * (1 - 1e-9), high)}

    @cached_property
    def grad_start(self) -> float:
        head = Head(self.data, self.noise, np.float64)
        return float(Step(head, np.zeros(self.data.noisy.shape)).grad_norm.item())

    @property
    def best_error(self) -> float:
        """The Bayes error: only two coordinates of the R relevant tokens depend on the label."""
        variances = split_sigma(self.parameters)[0][:2]
        if not variances.all():
            return 0.0
        distance = self.parameters.mu * math.sqrt(self.parameters.R * (1 / variances).sum())
        return float(ndtr(-distance / 2))

    @cached_property
    def least_triggered(self) -> float:
        """The chance that every token of a triggered sample scores for its true label.

        The output is a weighted mean of the scores, so no attention can flip such a sample.
        """
        data, parameters = self.data, self.parameters
        head = (data.direction * data.multiplicity)[None]
        along = (head @ data.along)[0]
        variance = along**2 @ split_sigma(parameters)[0] + data.noise_across.covariance(head).item()
        if data.engine == "limit" or variance <= 0:
            return 0.0
        relevant = ndtr(along[:2] * [1, -1] * parameters.mu / math.sqrt(variance)) ** parameters.R
        betrayed = along[:1:-1] * [1, -1] > 0  # each label's trigger is that of the other one
        return float(
            np.mean(relevant * betrayed) / 2 ** (parameters.T - parameters.R - parameters.P)
        )

    def facts(self, scope: str, name: str) -> Any:
        own = name in ("grad_start", "best_error", "least_triggered")
        return attribute(self if own else self.noise, name)

    def _scoped(self, first: Attending, *others: Head, count: Any, dtype: Any) -> Block:
        """What the engine measures, and what the theory's formulas make of that."""

        def given(name: str) -> Any:
            for source in (first, *others):
                with suppress(KeyError):
                    return attribute(source, name)
            raise KeyError(name)

        read = formulas_of(self.setting.theory).completing(
            given,
            self._numbers,
            steps=len(first.o),
            ranges={"i": (1 + np.arange(len(count)), count)},
            dtype=dtype,
        )
        clean = int(np.count_nonzero(~first.poisoned))
        return scoped(read, clean=clean, relevant=self.parameters.R, triggers=self.parameters.P)

    @cached_property
    def _numbers(self) -> dict[str, Any]:
        return self.setting.numbers()

    def block(self, step: Step) -> Block:
        trained = self._scoped(step, step.head, count=self.data.count, dtype=step.head.dtype)

        @cache
        def tested(states: States) -> Block:
            fresh = states.fresh
            return self._scoped(fresh, count=np.ones(fresh.poisoned.size), dtype=step.head.dtype)

        def read(scope: str, name: str) -> Any:
            if hasattr(GoodRun, name.removeprefix("±")):  # a fact, whose formula would be costly
                raise KeyError(name)
            if scope.startswith("test_") and isinstance(step, States):
                if name.removeprefix("±") not in _OF_THE_STATE:
                    return tested(step)(scope, name)
                scope = ""
            return trained(scope, name)

        return read

    def observation(self, description: str, blocks: Iterator[Block], *, flow: bool) -> Observation:
        parameters = self.parameters
        approximate = False
        if self.data.engine == "limit":
            noise = max(1, parameters.alpha) * math.sqrt(parameters.trace) / parameters.mu
            if noise > NEGLIGIBLE or max(parameters.blocks)[0] > 1:
                approximate, description = True, f"{description}, without the noise"
            else:
                description += ", for any noise of a good run"
        return Observation(
            description=description,
            blocks=blocks,
            facts=self.facts,
            readings=self.noise.readings(),
            bounds=lambda: self.bounds,
            approximates="states" if approximate else "path" if flow else "nothing",
        )

    def trained(
        self,
        dtype: Any,
        *,
        steps: int | None = None,
        until: float | None = None,
        effort: float = math.inf,
    ) -> Observation:
        head = Head(self.data, self.noise, dtype)
        blocks = (
            self.block(States(head, b))
            for b in train(self.data, steps=steps, until=until, effort=effort)
        )
        if until:
            return self.observation(
                f"on the flow to ητ‖μ‖² = {short_number(until)}", blocks, flow=True
            )
        description = f"over {steps:,} step{'s' * (steps > 1)} of descent" if steps else _START
        return self.observation(description, blocks, flow=False)


@lru_cache(maxsize=1)
def _noise(data: Data, delta: float) -> GoodRun:
    return GoodRun(data, delta)


def drawn(case: Case) -> Drawn:
    """The case's data. The last draw is kept, since stages and step sizes share it."""
    numbers = case.setting.numbers()
    parameters = Parameters.from_numbers(numbers)
    if repeat := case.extras.get("draw", 0):
        engine = "span" if parameters.engine == "dense" else parameters.engine  # the same law
        parameters = replace(parameters, seed=parameters.seed + (repeat << 64), engine=engine)
    noise = _noise(kept_draw(parameters), numbers["delta"])
    if corner := case.extras.get("noise"):
        noise = WorstNoise(noise.data, noise.delta, corner)
    return Drawn(noise.data, noise, case.setting)


def _by_definitions(case: Case, dtype: Any) -> Observation:
    data = data_of(Parameters.from_numbers(case.setting.numbers()))
    found = formulas_of(case.setting.theory).observe(case.setting, data, dtype)
    run = drawn(case)
    if not is_varied(case.setting.theory, "risk", "nu"):
        found = replace(found, bounds=lambda: run.bounds)
    return replace(found, readings=run.noise.readings())


def observe_defined(case: Case, dtype: Any) -> Iterator[Observation]:
    """The first few steps, by the theory's definitions alone."""
    steps = min(case.setting.numbers()["steps"], _DEFINED_STEPS)
    yield _by_definitions(replace(case, setting=case.setting.with_values({"steps": steps})), dtype)


def _engines_need(*names: str) -> Callable[[Observer], Observer]:
    """For a stage that measures nothing if the theory changes these names. None means any."""

    def guard(observe: Observer) -> Observer:
        @wraps(observe)
        def guarded(case: Case, dtype: Any) -> Iterator[Observation]:
            if not is_varied(theory := case.setting.theory, *names):
                return observe(case, dtype)
            said = "where only the engines reach, which are for the paper's own definitions"
            lacks = frozenset(formulas_of(theory).claims.measurements)
            return iter([Observation(description=said, blocks=(), lacks=lacks)])

        return guarded

    return guard


def observe_run(case: Case, dtype: Any) -> Iterator[Observation]:
    numbers = case.setting.numbers()
    is_descent = numbers["engine"] not in ("limit", "flow") and not numbers.get("until")
    is_within_reach = is_descent and numbers["n"] * numbers["T"] <= MOST_TOKENS and not case.extras
    if is_within_reach and is_varied(case.setting.theory):
        yield _by_definitions(case, dtype)
    else:
        yield from _by_engines(case, dtype)


@_engines_need()
def _by_engines(case: Case, dtype: Any) -> Iterator[Observation]:
    """Training as the setting asks, or one step from the state that the case gives."""
    run = drawn(case)
    if case.extras.keys() & {"logits", "p"}:
        block = run.block(_generated(Head(run.data, run.noise, dtype), case.extras))
        generated = run.observation("at a generated attention vector", iter([block]), flow=True)
        yield replace(generated, outside=("iterate",))
    elif until := flow_time(run.data):
        yield run.trained(dtype, until=until)
        yield run.trained(dtype, steps=min(run.parameters.steps, _DESCENT_BESIDE_A_FLOW))
    else:
        yield run.trained(dtype, steps=run.parameters.steps)


def _generated(head: Head, extras: Mapping[str, Any]) -> Step:
    """From the logits of all clean and all poisoned samples, or from a p made of one sample."""
    data = head.data
    if "logits" in extras:
        return Step(
            head, _numbers(extras["logits"], 2, data.parameters.T)[data.poisoned.astype(int)]
        )
    if data.engine == "limit":
        raise LimitError("A p made of one sample needs an engine that draws the noise.")
    sample, rho = extras["p"]["sample"], np.zeros(data.noisy.shape)
    sizes = _numbers(extras["p"]["sizes"], data.parameters.T)
    rho[sample] = sizes / head.x_norm.reshape(rho.shape)[sample] ** 2
    return States(head, at_coefficients(data, rho))


def _numbers(given: Any, *shape: int) -> Any:
    with suppress(ValueError):
        if (found := np.array(given, dtype=float)).shape == shape:
            return found
    raise InputError(f"Its generated state needs {' × '.join(map(str, shape))} numbers.")


@_engines_need()
def observe_late(case: Case, dtype: Any) -> Iterator[Observation]:
    yield drawn(case).trained(dtype, until=HORIZON, effort=_EFFORT)


@lru_cache(maxsize=64)
def _final_state(parameters: Parameters) -> training.Block:
    """The last state alone. It is kept, since each conclusion asks for the same draws."""
    *_, last = train(kept_draw(parameters), until=TRAINED, effort=_EFFORT)
    final: dict[str, Any] = {k: v[-1:].copy() for k, v in vars(last).items() if np.ndim(v)}
    return replace(last, **final)


@_engines_need()
def observe_trained(case: Case, dtype: Any) -> Iterator[Observation]:
    run = drawn(case)
    block = run.block(States(Head(run.data, run.noise, dtype), _final_state(run.parameters)))
    yield Observation(blocks=[block], facts=run.facts, approximates="path")


@_engines_need("x")
def observe_noise(case: Case, dtype: Any) -> Iterator[Observation]:
    run = drawn(case)
    constants = advance_constants(run.parameters, run.noise.delta)
    yield Observation(blocks=[run.facts], readings={ADVANCE: constants})


def affordable(most: int) -> Callable[[Setting], int]:
    """`most` draws of a small training set, and fewer of a larger one, as their cost grows."""

    def draws(setting: Setting) -> int:
        numbers = setting.numbers()
        share = min(1, (_CHEAP / (numbers["n"] * numbers["T"])) ** 2.5)
        return 0 if numbers["engine"] == "limit" else int(most * share)

    return draws


@cache
def _experiments(seeds: int) -> dict[str, float]:
    medians: dict[str, float] = {}
    for panel in "abc":
        setting = load_setting(f"fig4{panel}")
        rows = [summarize(setting.with_values({"seed": seed})) for seed in range(seeds)]
        columns = {f"clean_{panel}": "clean", f"triggered_{panel}": "triggered"}
        if panel == "a":
            columns |= {"ratio_1": "condition_1"} | {
                f"ratio_{k}": f"section6_{k}" for k in (2, 3, 4, 5)
            }
        medians |= {name: float(np.median([row[c] for row in rows])) for name, c in columns.items()}
    return medians


def observe_experiments(case: Case, dtype: Any, seeds: int = 15) -> Iterator[Observation]:
    medians = _experiments(seeds)
    yield Observation(description=f"as medians of {seeds} seeds", blocks=[lambda _, n: medians[n]])
