"""Do the assumptions imply a formula?"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from theorycheck.core.clock import Clock
from theorycheck.core.display import Block, Displayable, Heading, Table
from theorycheck.core.errors import DomainError, InputError, suggestion
from theorycheck.core.numbers import short_number
from theorycheck.core.verdict import Outcome
from theorycheck.formula import rigorous
from theorycheck.formula.parse import parse_conditions
from theorycheck.formula.printing import json_number, to_text
from theorycheck.formula.tree import Comparison, Condition, Expr, names, number, words
from theorycheck.kernel.families import parameter_for
from theorycheck.kernel.question import Question, halves
from theorycheck.solver import hidden
from theorycheck.solver.deciding import by_z3, decide, evaluate_numbers
from theorycheck.solver.questions import question_of
from theorycheck.solver.refuting import (
    Refutation,
    refutation,
    refuted,
    search_core,
    solvable,
)
from theorycheck.solver.settings import as_checked, completed, header, spelled, texts
from theorycheck.solver.whole.problems import Proof
from theorycheck.theory import Setting, Theory

ABSURD = Comparison("<", (number(0), number(0)))
"""The goal that follows only from contradictory assumptions, and that any values refute."""


@dataclass(frozen=True)
class Part:
    """The answer for one inequality of the formula."""

    goal: Condition
    outcome: Outcome
    proof: Refutation | Proof | None = None
    counterexample: Setting | None = None
    constant: Expr | None = None
    """For `<~` and `>~`, a factor for the right side with which the inequality is proved."""
    near_miss: Setting | None = None
    """A setting at which a constant 0.1% better would fail."""
    family: Mapping[str, Expr] | None = None
    """Values in a growing whole parameter, along which no constant works."""
    reason: str = ""
    rates: Mapping[str, str] = field(default_factory=dict)
    """How fast a search saw the constant grow, by what it grew along. This proves nothing."""

    def blocks(self, theory: Theory) -> Iterator[Block]:
        if self.constant and isinstance(self.goal, Comparison):
            quality = "best to within 0.1%" if self.near_miss else "not shown to be the best"
            proved = to_text(hidden.with_constant(self.goal, self.constant))
            yield f"Proved: {proved}. The constant, {to_text(self.constant)}, is {quality}."
        if self.proof:
            yield from self.proof.blocks(theory)
        if self.reason:
            yield self.reason
        if self.family:
            yield Table(("symbol", "value"), [(n, to_text(v)) for n, v in self.family.items()])
        if (point := self.counterexample) and point.arrays:
            yield from ("Counterexample:", *point.value_blocks())
        elif point and point.stated:
            yield f"Counterexample: {spelled(point, point.stated)}."

    def to_json(self) -> dict[str, Any]:
        return {
            "formula": to_text(self.goal),
            "outcome": self.outcome,
            "proof": self.proof and self.proof.to_json(),
            "counterexample": self.counterexample and self.counterexample.to_json(),
            "constant": self.constant and to_text(self.constant),
            "near_miss": self.near_miss and self.near_miss.to_json(),
            "family": texts(self.family),
            "reason": self.reason,
            "rates": dict(self.rates),
        }


@dataclass(frozen=True)
class Implication(Displayable):
    setting: Setting = field(repr=False)
    formula: str
    using: tuple[str, ...] | None
    """The assumptions allowed, if not all were. A counterexample need meet only these."""
    parts: tuple[Part, ...] = field(repr=False)
    vacuous: bool | None = False
    """Whether it holds and nothing meets the assumptions allowed. None if that is undecided."""
    contradiction: Refutation | Proof | None = field(default=None, repr=False)
    example: Setting | None = field(default=None, repr=False)
    """Values that meet the assumptions, where those are more than scalar arithmetic."""
    hints: tuple[Part, ...] = field(default=(), repr=False)
    """The author's steps, up to the first that was not proved."""

    @property
    def outcome(self) -> Outcome:
        return Outcome.of_all(part.outcome for part in self.parts)

    @property
    def _proofs(self) -> list[Refutation | Proof]:
        return [part.proof for part in self.parts if part.proof and self.outcome is Outcome.HOLDS]

    @property
    def uses(self) -> tuple[str, ...]:
        """The assumptions that the proof needs."""
        used = {id for proof in self._proofs for id in proof.clauses}
        return tuple(c.id for c in self.setting.theory.assumptions if c.id in used)

    @property
    def background(self) -> tuple[str, ...]:
        """The constraints and domains that it needs."""
        return tuple(dict.fromkeys(id for proof in self._proofs for id in proof.background))

    @property
    def defaults(self) -> tuple[str, ...]:
        """The symbols whose unstated values it needs."""
        return tuple(dict.fromkeys(name for proof in self._proofs for name in proof.defaults))

    @property
    def certified(self) -> bool:
        """Whether it holds with a checked certificate, and not on z3's word."""
        return bool(self._proofs) and all(proof.certificate for proof in self._proofs)

    @property
    def counterexample(self) -> Mapping[str, Any] | None:
        return next((p.counterexample.to_json() for p in self.parts if p.counterexample), None)

    @property
    def constant(self) -> Expr | None:
        """That of the first `<~` or `>~`. It may mention the theory's constants."""
        return next((part.constant for part in self.parts if part.constant), None)

    @property
    def unbounded(self) -> Mapping[str, str] | None:
        return next((part.to_json()["family"] for part in self.parts if part.family), None)

    @property
    def reason(self) -> str:
        """The answer in a sentence or two."""
        if self.outcome is not Outcome.HOLDS:
            reason = next(part.reason for part in self.parts if part.outcome is self.outcome)
            if self.using is None or self.outcome is Outcome.UNDECIDED:
                return reason
            allowed = ", ".join(self.using) or "no assumption"
            return f"{reason} With {allowed} alone allowed, it need not meet the others."
        if self.contradiction:
            ids = ", ".join(self.contradiction.ids)
            return f"It holds vacuously: no values meet {ids}, so anything follows."
        source = ", ".join(self.uses + self.background) or "algebra alone"
        doubt = " Whether any values meet the assumptions is undecided." * (self.vacuous is None)
        return f"It follows from {source}{'' if self.certified else ', trusted to z3'}.{doubt}"

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"{self.formula}: {self.outcome}")
        yield self.reason
        for place, hint in enumerate(self.hints, 1):
            if hint.outcome is not Outcome.HOLDS:
                yield Heading(f"Hint {place}, {to_text(hint.goal)}: {hint.outcome}")
                yield from hint.blocks(self.setting.theory)
        for part in self.parts:
            if self.parts[1:]:
                yield Heading(f"{to_text(part.goal)}: {part.outcome}")
            shown = part if self.parts[1:] else replace(part, reason="")
            yield from shown.blocks(self.setting.theory)

    def to_json(self) -> dict[str, Any]:
        constant = self.constant
        return header("prove", self.setting) | {
            "formula": self.formula,
            "using": None if self.using is None else list(self.using),
            "outcome": self.outcome,
            "uses": list(self.uses),
            "background": list(self.background),
            "defaults": list(self.defaults),
            "counterexample": self.counterexample,
            "constant": constant_value(constant),
            "constant_formula": constant and to_text(constant),
            "unbounded": self.unbounded,
            "vacuous": self.vacuous,
            "certified": self.certified,
            "reason": self.reason,
            "parts": [part.to_json() for part in self.parts],
            "contradiction": self.contradiction and self.contradiction.to_json(),
            "example": self.example and self.example.to_json(),
            "hints": [hint.to_json() for hint in self.hints],
        }


def prove(
    formula: str | Condition | Iterable[Condition],
    setting: Setting,
    *,
    using: Iterable[str] | None = None,
) -> Implication:
    """Whether the formula is true wherever the assumptions and the setting's values are.

    `using` allows only the named clauses or groups, such as "A4". Domains and constraints are
    always allowed. Several formulas may be joined by semicolons.
    """
    theory = setting.theory
    conditions = read_goals(formula, theory)
    allowed = None if using is None else clause_ids(using, theory)
    parts = tuple(from_scalars(setting, allowed, goal) for goal in parts_of(conditions, theory))
    return with_vacuity(Implication(setting, "; ".join(map(to_text, conditions)), allowed, parts))


def parts_of(goals: Iterable[Condition], theory: Theory) -> list[Condition]:
    """What is answered separately. An equation in scalar arithmetic is two inequalities."""
    scalar = theory.signature.is_scalar
    return [part for goal in goals for part in (halves(goal) if scalar(goal) else [goal])]


def from_scalars(
    setting: Setting,
    allowed: Sequence[str] | None,
    goal: Condition,
    *,
    clock: Clock | None = None,
    z3: bool = True,
) -> Part:
    evaluate_numbers(setting.resolve(goal))
    return _part(setting, premises(setting, allowed), goal, clock, z3)


def from_z3(setting: Setting, allowed: Sequence[str] | None, goal: Condition, clock: Clock) -> Part:
    question = premises(setting, allowed).denying(setting.resolve(goal))
    return _as_part(goal, by_z3(setting, goal, question, clock=clock))


def with_vacuity(result: Implication) -> Implication:
    """With whether anything meets the assumptions, if it holds."""
    question = premises(result.setting, result.using)
    if result.outcome is not Outcome.HOLDS or solvable(question, search_core(question)):
        return result
    answer = decide(result.setting, None, question)
    if isinstance(answer, Refutation):
        return replace(result, contradiction=answer, vacuous=True)
    return replace(result, vacuous=None if isinstance(answer, str) else False)


def constant_value(constant: Expr | None) -> float | str | None:
    return json_number(rigorous.approximate(constant)) if constant and not names(constant) else None


def read_goals(
    formula: str | Condition | Iterable[Condition], theory: Theory
) -> tuple[Condition, ...]:
    if isinstance(formula, str):
        pieces = re.split(r"(?<!\\);", formula)  # LaTeX's \; is a space
        return tuple(
            c
            for piece in pieces
            for c in parse_conditions(
                piece,
                theory.spellings,
                norms=theory.norms,
                roles=theory.roles,
                resolve=theory.resolved,
                arbitrary=theory.symbols,
            )
        )
    conditions = (formula,) if isinstance(formula, Condition) else tuple(formula)
    for name in (name for c in conditions for name in words(c) if name not in theory.spellings):
        raise InputError(f"Unknown name '{name}'. {suggestion(name, theory.spellings)}")
    if not conditions:
        raise InputError("There is no formula to prove.")
    return conditions


def premises(setting: Setting, allowed: Sequence[str] | None) -> Question:
    question = question_of(setting)
    barred = {c.id for c in setting.theory.assumptions if allowed is not None} - set(allowed or ())
    return question.only(set(question.clauses) - barred)


def clause_ids(using: Iterable[str], theory: Theory) -> tuple[str, ...]:
    background = {clause.id for clause in (*theory.domain, *theory.constraints)}
    ids = []
    for word in map(str.strip, using.split(",") if isinstance(using, str) else using):
        if not (clauses := theory.clauses_named(word)) and word not in background:
            hint = suggestion(word, (clause.id for clause in theory.assumptions))
            raise InputError(f"There is no assumption '{word}'. {hint}")
        ids += [clause.id for clause in clauses]
    return tuple(dict.fromkeys(ids))


def _part(
    setting: Setting,
    question: Question,
    goal: Condition,
    clock: Clock | None = None,
    z3: bool = True,
) -> Part:
    if isinstance(goal, Comparison) and goal.hides_constant:
        return _hidden_part(setting, question, goal)
    denied = question.denying(setting.resolve(goal))
    return _as_part(goal, decide(setting, goal, denied, clock=clock, z3=z3))


def _as_part(goal: Condition, found: Refutation | Setting | str) -> Part:
    if isinstance(found, Refutation):
        return Part(goal, Outcome.HOLDS, found)
    if isinstance(found, str):
        return Part(goal, Outcome.UNDECIDED, reason=found)
    return Part(goal, Outcome.FAILS, counterexample=found, reason=_how_it_fails(found, goal))


def _how_it_fails(point: Setting, goal: Condition) -> str:
    try:
        sides = [short_number(rigorous.approximate(s), 6) for s in point.resolve(goal).parts]
    except DomainError as error:
        return f"The formula has no value at the counterexample. {error}"
    if isinstance(goal, Comparison):
        return f"At the counterexample it reads {sides[0]} {goal.operator} {sides[1]}."
    return f"At the counterexample the value is {sides[0]}."


def _hidden_part(setting: Setting, question: Question, goal: Comparison) -> Part:
    for attempt in (_best_constant, _no_constant, _round_constant):
        if part := attempt(setting, question, goal):
            return part
    reason = "Neither a constant nor a family along which the ratio is unbounded was found."
    return Part(goal, Outcome.UNDECIDED, reason=reason)


def _best_constant(setting: Setting, question: Question, goal: Comparison) -> Part | None:
    resolved, part = setting.resolve(goal), None
    for constant in hidden.constants_to_try(question, resolved):
        claim = hidden.with_constant(goal, constant)
        denied = question.denying(setting.resolve(claim))
        if certificate := refuted(denied):
            proof = refutation(setting, claim, denied, certificate)
            miss = completed(setting, question.denying(hidden.improved(resolved, constant)))
            part = Part(goal, Outcome.HOLDS, proof, constant=constant, near_miss=miss)
            if miss:
                break
    return part


def _no_constant(setting: Setting, question: Question, goal: Comparison) -> Part | None:
    resolved = setting.resolve(goal)
    strong = as_checked(setting, question.denying(resolved)).denying(None)
    if family := hidden.unbounded_family(strong, resolved):
        reason = (
            "No constant works: the ratio is unbounded along a family of settings that meets the "
            f"assumptions for every large whole {parameter_for(question.symbols)}."
        )
        point = completed(setting, question.denying(hidden.far_off(resolved)))
        return Part(goal, Outcome.FAILS, counterexample=point, family=family, reason=reason)
    smaller, larger = (Comparison(">", (s, number(0))) for s in (resolved.smaller, resolved.larger))
    if point := completed(setting, question.adding("", smaller).denying(larger)):
        reason = "No constant works: at the counterexample only the smaller side is positive."
        return Part(goal, Outcome.FAILS, counterexample=point, reason=reason)
    return None


def _round_constant(setting: Setting, question: Question, goal: Comparison) -> Part | None:
    for constant in hidden.round_constants(goal):
        part = _part(setting, question, hidden.with_constant(goal, constant))
        if part.outcome is not Outcome.FAILS:
            return replace(part, goal=goal, constant=constant) if part.proof else None
    return None
