"""Whether a claim's hypotheses hold, at a setting and on its drawn data."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

import numpy as np

from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Basis, Outcome, Premises
from theorycheck.formula import rigorous
from theorycheck.formula.rigorous import outcome_of
from theorycheck.formula.tree import Comparison, Condition, names
from theorycheck.formula.whole.signature import Signature
from theorycheck.theory import Setting, check
from theorycheck.theory.checking import holds_together
from theorycheck.theory.claims import Claim, Claims
from theorycheck.theory.claims.claim import CONFIRMATION, FACT
from theorycheck.theory.claims.unread import background
from theorycheck.theory.evaluating.beyond import can_be_met, truth_at
from theorycheck.theory.evaluating.comparison import compile_comparison, truth
from theorycheck.theory.evaluating.numeric import BallEvaluator, Evaluator
from theorycheck.theory.evaluating.observation import Observation

UNOBSERVED = Observation(description="", blocks=())


@dataclass(frozen=True)
class Standing:
    unmet: tuple[str, ...] = ()
    unsettled: tuple[str, ...] = ()

    @property
    def premises(self) -> Premises:
        if self.unmet:
            return Premises.UNMET
        return Premises.UNDECIDED if self.unsettled else Premises.MET


def is_reading(claims: Claims, id: str) -> bool:
    """Whether a hypothesis in force is a way to read the text: notation, or a large constant."""
    if id in claims.premises:
        return bool(claims.premises[id].large)
    return id in claims.repairs and not claims.theory.clauses_named(id)


def with_constants(setting: Setting) -> Setting:
    """Fix each open constant, so that premises and formulas speak of one value.

    It is the middle of the range that meets the assumptions, or else just above the least allowed.
    """
    for name in (name for name in setting.theory.constants if name in setting.open):
        low, high = check(setting).constants.get(name) or (None, None)
        if low is None and high is None:
            least = max(setting.theory.symbols[name].span.low, 0)
            value = Decimal(least) + Decimal("0.000001") if least else Decimal(1)
        elif low is None or high is None:
            value = high - 1 if high is not None else 2 * abs(low or Decimal(0)) + 1
        else:
            value = _short_between(low, high)
        setting = setting.with_values({name: value})
    return setting


def _short_between(low: Decimal, high: Decimal) -> Decimal:
    middle = (low + high) / 2
    roundings = (Decimal(f"{middle:.{digits}e}") for digits in range(20))
    return next((value for value in roundings if low < value < high), middle)


def numbers_of(setting: Setting) -> dict[str, Fraction | float]:
    """The symbols that have values, exactly where they are rational."""
    return {
        name: float(rigorous.approximate(expr))
        if (exact := rigorous.exact(expr)) is None
        else exact
        for name, expr in setting.values.items()
        if not names(expr)
    }


class Hypotheses:
    def __init__(
        self,
        claims: Claims,
        setting: Setting,
        observation: Observation = UNOBSERVED,
        *,
        met: Iterable[str] = (),
        signature: Signature | None = None,
    ) -> None:
        """`met` are the ids of hypotheses that are already confirmed at this setting, and
        `signature` is that of a repaired form, whose families the hypotheses then speak of."""
        self._signature = signature or claims.signature
        self.claims, self.setting, self.observation = claims, setting, observation
        self._clauses = {clause.id: clause for clause in claims.theory.assumptions}
        self._known: dict[tuple[str, str], Outcome] = {(id, ""): Outcome.HOLDS for id in met}

    def standing(self, claim: Claim, reading: str = "") -> Standing:
        """How the hypotheses stand that the claim cites."""
        return self._standing(claim.premises, reading)

    def _standing(self, ids: tuple[str, ...], reading: str) -> Standing:
        outcomes = {id: self.outcome(id, reading) for id in ids}
        unmet = tuple(id for id, outcome in outcomes.items() if outcome is Outcome.FAILS)
        return Standing(unmet, tuple(id for id, o in outcomes.items() if o is Outcome.UNDECIDED))

    def verdict(
        self, claim: Claim, basis: Basis, outcome: Outcome, reason: str, reading: str = ""
    ) -> Verdict:
        """A verdict that says how the claim's premises stand here.

        Those of a failure include the hypotheses in force, since a refutation must meet them all.
        """
        standing = self.standing(claim, reading)
        if claim.role == FACT:  # it is stated outright, so only an unmet premise excuses it
            standing = Standing(standing.unmet)
        if outcome is Outcome.FAILS and (unseen := self._unseen(claim)):
            standing = Standing(standing.unmet, (*standing.unsettled, *unseen))
            reason = f"{reason} No values were found that meet {', '.join(unseen)} there."
        missed = (id for id in claim.in_force if self.outcome(id, reading) is not Outcome.HOLDS)
        outside = (*missed, *self.observation.outside)
        if outcome is Outcome.FAILS and standing.premises is Premises.MET and outside:
            standing = self._standing(outside, reading)
            reason = f"{reason} {self._no_refutation(outside)}"
        refutes = outcome is Outcome.FAILS and standing.premises is Premises.MET
        return Verdict(
            id=claim.id,
            form=claim.form,
            basis=basis,
            outcome=outcome,
            premises=standing.premises,
            reason=reason,
            unmet=standing.unmet,
            unsettled=standing.unsettled,
            outside=outside,
            inside_assumptions=self.inside_assumptions if refutes else None,
        )

    def _unseen(self, claim: Claim) -> tuple[str, ...]:
        """The domains and constraints that a valid setting may still leave no way to meet."""
        clauses = [c for c in background(self.claims, claim) if (c.id, "") not in self._known]
        if not clauses or can_be_met(self.setting, clauses):
            return ()
        return tuple(dict.fromkeys(clause.id for clause in clauses))

    def _no_refutation(self, outside: tuple[str, ...]) -> str:
        if CONFIRMATION in outside:
            return "That is no refutation, since the paper may give a hypothesis in words."
        premises = self.claims.premises
        large = [premises[id].large for id in outside if id in premises and premises[id].large]
        if unmet := [id for id in outside if not is_reading(self.claims, id)]:
            return (
                f"That is no refutation, since it is not shown to meet {', '.join(unmet)}, which "
                "the paper has in force. It shows that the step does not follow from what it cites."
            )
        if large:
            return f"The text takes {large[0]} to be large, so one value of it refutes nothing."
        return "That is so only to the letter: the text shows that the repaired form is meant."

    @property
    def inside_assumptions(self) -> bool:
        return all(self.outcome(id) is Outcome.HOLDS for id in self._clauses)

    @property
    def admits_a_run(self) -> bool:
        """Whether it meets the assumptions, but for those on arrays that it leaves open."""
        scalar = {clause.id for clause in self.claims.theory.scalar_part.assumptions}
        outcomes = ((id, self.outcome(id)) for id in self._clauses)
        return all(
            outcome is Outcome.HOLDS or (outcome is Outcome.UNDECIDED and id not in scalar)
            for id, outcome in outcomes
        )

    def outcome(self, id: str, reading: str = "") -> Outcome:
        key = id, "" if id in self._clauses else reading
        if key not in self._known:
            self._known[key] = self._decide(*key)
        return self._known[key]

    def _decide(self, id: str, reading: str) -> Outcome:
        if (clause := self._clauses.get(id)) and self.claims.signature.is_scalar(clause.condition):
            if not (unknown := set(names(condition := self.setting.resolve(clause.condition)))):
                return rigorous.decide(condition)
            if unknown & set(self.setting.open):
                return Outcome.UNDECIDED
            return holds_together(self.setting, [clause], measured=self.observation.bounds())
        if (premise := self.claims.premises.get(id)) and premise.option:
            return Outcome.of(self.setting.options[premise.option[0]] == premise.option[1])
        outcomes = [self._truth(condition, reading) for condition in self.claims.stated_by(id)]
        return Outcome.of_all(outcomes or [Outcome.UNDECIDED])

    def _truth(self, condition: Condition, reading: str) -> Outcome:
        if isinstance(condition, Comparison) and self.claims.signature.is_scalar(condition):
            return self.compare(self.claims.as_printed.expand(condition), reading)
        return truth_at(self.setting, self._signature, condition)

    def compare(self, condition: Comparison, reading: str = "") -> Outcome:
        """A condition whose definitions are written out. One that has no value is not met."""
        source = self.claims.as_printed
        if condition.aggregates:
            return Outcome.UNDECIDED  # it may change from step to step, and a premise is read once
        unknown = names(resolved := self.setting.resolve(condition))
        if not unknown:
            return outcome_of(resolved)
        measured = self.claims.measurements.keys() - self.observation.lacks
        if self.observation is UNOBSERVED or not set(unknown) <= measured:
            return Outcome.UNDECIDED
        with np.errstate(all="ignore"):
            true, false = truth(compile_comparison(source, condition), self._rounded, "", reading)
        return Outcome.FAILS if false.any() else Outcome.HOLDS if true.all() else Outcome.UNDECIDED

    @cached_property
    def _rounded(self) -> BallEvaluator:
        readings, facts = self.observation.readings, self.observation.facts
        return Evaluator(self.claims, numbers_of(self.setting), readings, facts).rounded
