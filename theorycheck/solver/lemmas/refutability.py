"""Whether any values of its measurements would break a claim, as none breaks x ≤ x + 1.

That takes a witness: values that meet the claim's guards and hypotheses and deny one of its
comparisons, in exact arithmetic. Floats propose them first, and then z3. A sum is taken over two
kinds of term: the one at the point itself, and any number of copies of another.

A comparison of symbols alone is tested by the choice of a setting, so its witness may have any.
"""

import random
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import numpy as np

from theorycheck.core.verdict import Outcome
from theorycheck.formula.rigorous import outcome_of
from theorycheck.formula.tree import (
    Call,
    Comparison,
    Condition,
    F,
    IsInteger,
    Name,
    Product,
    Reduction,
    Sum,
    children,
    difference,
    names,
    number,
    substitute,
    with_children,
    words,
)
from theorycheck.solver import smt
from theorycheck.theory.claims import Claim, Claims
from theorycheck.theory.evaluating.numeric import Evaluator

_SIZES = [0, 0.5, 1, 1, 2, 3, 10, *(2.0**k for k in (-100, -30, -10, -3, 10, 30, 100))]
_PROBES, _CANDIDATES, _ROUNDS = 256, 3, 12
_VARIED = 0.2  # the share of the names that a later trial changes
_RESOURCES, _SECONDS = 100_000, 10
_ZERO = number(0)


def can_fail(claims: Claims, claim: Claim, values: Mapping[str, Fraction | float]) -> bool:
    """At these values of the symbols."""
    written = [part.condition for part in claim.parts]
    for condition in sorted(written, key=lambda c: not _is_measured(claims, claim, c)):
        if condition.hides_constant:
            return True
        measured = _is_measured(claims, claim, condition)
        conditions, used = _denial(claims, claim, condition, not measured)
        given = tuple((name, values[name]) for name in used if measured and name in values)
        if _can_be_met(claims, conditions, given):
            return True
    return False


@lru_cache(maxsize=4096)
def _is_measured(claims: Claims, claim: Claim, condition: Comparison) -> bool:
    unrolled = _unrolled(claims, claim.expand(condition))
    return not claims.theory.symbols.keys() >= set(names(unrolled))


@lru_cache(maxsize=4096)
def _denial(
    claims: Claims, claim: Claim, written: Comparison, any_setting: bool
) -> tuple[tuple[Condition, ...], tuple[str, ...]]:
    """What a refutation through this comparison would have to meet, and the names in that."""
    if written.operator == "==":
        denied = Comparison(">", (Call("abs", (difference(*written.parts),)), _ZERO))
    else:
        denied = Comparison(">=" if written.strict else ">", (written.smaller, written.larger))
    own = [
        claim.expand(c) for c in (denied, *claim.when, *claim.final_when) if not c.hides_constant
    ]
    stated = (c for id in (*claim.premises, *claim.in_force) for c in claims.conditions_of(id))
    domain = (clause.condition for clause in claims.theory.scalar_part.domain if any_setting)
    hypotheses: list[Condition] = [*(c for c in stated if not c.hides_constant), *domain]
    binding: list[Condition] = [*own]
    others = list(map(claims.as_printed.expand, hypotheses))
    for condition in binding:  # it grows by each hypothesis that shares an unknown with it
        free = {name for name in words(condition) if any_setting or name in claims.measurements}
        binding += [c for c in others if free.intersection(words(c))]
        others = [c for c in others if not free.intersection(words(c))]
    conditions = [_unrolled(claims, condition) for condition in binding]
    used = tuple(dict.fromkeys(name for condition in conditions for name in names(condition)))
    for name in used:
        if name.startswith("#"):
            conditions += [IsInteger((Name(name),)), Comparison(">=", (Name(name), _ZERO))]
        elif _is_positive(claims, name):
            conditions.append(Comparison(">", (Name(name), _ZERO)))
    return tuple(conditions), used


def _is_positive(claims: Claims, name: str) -> bool:
    declared = claims.measurements.get(name.partition("@")[0])
    return bool(declared and declared.positive)


def _unrolled(claims: Claims, formula: F) -> F:
    """Without aggregates: `x@steps` is x at the other steps, and `#steps` is their number."""
    formula = with_children(formula, [_unrolled(claims, part) for part in children(formula)])
    if not isinstance(formula, Reduction):
        return formula
    term, over = formula.term, formula.over or "steps"
    fixed = {*claims.theory.symbols, *(name for name, m in claims.measurements.items() if m.fixed)}
    moving = (name for name in names(term) if name not in fixed)
    other = substitute(term, {name: Name(f"{name}@{over}") for name in moving})
    if formula.function == "running_min":
        return Call("min", (term, other))  # type: ignore[return-value]
    return Sum((1, 1), (term, Product((1, 1), (Name(f"#{over}"), other))))  # type: ignore[return-value]


@lru_cache(maxsize=4096)
def _can_be_met(
    claims: Claims, conditions: tuple[Condition, ...], values: tuple[tuple[str, Any], ...]
) -> bool:
    given = {name: number(Fraction(value)) for name, value in values if abs(value) != np.inf}
    for point in _likely(claims, conditions, dict(values)):
        exact = given | {name: number(Fraction(value)) for name, value in point.items()}
        if all(outcome_of(substitute(c, exact)) is Outcome.HOLDS for c in conditions):
            return True
    premises = [substitute(condition, given) for condition in conditions]
    clash = smt.implies(premises, None, resources=_RESOURCES, seconds=_SECONDS)
    return clash.outcome is Outcome.FAILS


def _likely(
    claims: Claims, conditions: tuple[Condition, ...], values: Mapping[str, Any]
) -> Iterator[dict[str, float]]:
    """The trial values that floats show to meet the conditions by the widest margin.

    Few trials meet many conditions at once, so each round varies the nearest of the round before.
    """
    nearest: dict[str, float] = {}
    for round in range(_ROUNDS):
        columns, slacks = _probed(claims, conditions, values, nearest, round)
        margin = slacks.min(axis=0)
        for row in np.argsort(-margin, kind="stable")[:_CANDIDATES]:
            if margin[row] > -1e-8:
                yield {name: float(column[row]) for name, column in columns.items()}
        row = np.nan_to_num(np.minimum(slacks, 0), nan=-1).sum(axis=0).argmax()
        nearest = {name: column[row] for name, column in columns.items()}


def _probed(
    claims: Claims,
    conditions: tuple[Condition, ...],
    values: Mapping[str, Any],
    nearest: Mapping[str, float],
    round: int,
) -> tuple[dict[str, Any], Any]:
    """Trials of each name, and by how much each condition is met at them."""
    columns: dict[str, Any] = {}

    def block(scope: str, name: str) -> Any:
        if name.startswith("1 - "):
            raise KeyError(name)
        trials = _trials(name + "'" * round, _is_positive(claims, name))
        if name in nearest:
            is_varied = np.random.default_rng([round, len(columns)]).random(_PROBES) < _VARIED
            trials = np.where(is_varied, trials, nearest[name])
        return columns.setdefault(name, trials)

    evaluate, slacks = Evaluator(claims, values, {}, block), [np.ones(_PROBES)]
    with np.errstate(all="ignore"):
        for condition in (c for c in conditions if isinstance(c, Comparison)):
            smaller, larger = evaluate(condition.smaller), evaluate(condition.larger)
            slack = (larger - smaller) / (abs(smaller) + abs(larger) + 1e-300)
            slack = -abs(slack) if condition.operator == "==" else slack
            slacks.append(slack + (-1e-9 if condition.strict else 1e-9))
    return columns, np.array(np.broadcast_arrays(*slacks))


@cache
def _trials(name: str, positive: bool) -> Any:
    choices = random.Random(name)
    sizes = [size for size in _SIZES if size or not positive]
    if name.startswith("#"):
        sizes = [size for size in sizes if size % 1 == 0]
    elif not positive:
        sizes += [-size for size in sizes]
    return np.array([sizes[int(choices.random() * len(sizes))] for _ in range(_PROBES)], float)
