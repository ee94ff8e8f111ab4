"""Looking for a case that meets a claim's premises and breaks its conclusion."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import hypothesis
from hypothesis.strategies import SearchStrategy

from theorycheck.claims import Claim, Claims
from theorycheck.errors import LimitError
from theorycheck.evidence.cases import try_case
from theorycheck.evidence.observation import Case, Stage
from theorycheck.evidence.results import Verdict
from theorycheck.formula.printing import short_number
from theorycheck.model import Laboratory
from theorycheck.verdict import Basis, Outcome, Premises

BUDGETS = {"quick": 8, "default": 150, "long": 600}
_SHRINKS = 80


class _RefutedError(Exception):
    pass


@dataclass(frozen=True)
class _Corner:
    stage: Stage
    strategy: SearchStrategy[Case]
    budget: int

    def explore(self, visit: Callable[[Case], None], seed: int) -> None:
        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=self.budget,
            phases=[hypothesis.Phase[name] for name in ("generate", "target", "shrink")],
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
            report_multiple_bugs=False,
            database=None,
            deadline=None,
            derandomize=False,
        )
        @hypothesis.given(self.strategy)
        def attempt(case: Case) -> None:
            visit(case)

        with suppress(_RefutedError, hypothesis.errors.Unsatisfiable):
            attempt()


def _corners(claim: Claim, laboratory: Laboratory, budget: int) -> Iterator[_Corner]:
    for stage in filter(None, map(laboratory.stages.get, claim.tested_on)):
        if stage.cases and (stage.draws or not claim.probability):
            strategies = stage.cases(claim)
            for strategy in strategies:
                yield _Corner(stage, strategy, max(1, budget // (stage.cost * len(strategies))))


def generated_cases(claim: Claim, laboratory: Laboratory, *, budget: int, seed: int) -> list[Case]:
    """The kind of cases that a search tries, without its steering."""
    found: list[Case] = []
    for corner in _corners(claim, laboratory, budget):
        corner.explore(found.append, seed)
    return found


@dataclass
class _Hunt:
    """One claim's search in one corner. Hypothesis chooses the cases, and this remembers them."""

    claims: Claims
    claim: Claim
    stage: Stage
    seen: dict[str, Verdict] = field(default_factory=dict)
    refutation: Verdict | None = None
    shrinks: int = 0

    def attempt(self, case: Case) -> None:
        key = json.dumps([case.setting.to_json(), case.extras], sort_keys=True)
        if key not in self.seen:
            self.shrinks += self.refutation is not None
            if self.shrinks > _SHRINKS // self.stage.cost:
                return
            try:
                self.seen[key] = try_case(self.claims, self.claim, self.stage, case)
            except LimitError:  # the model cannot run this case, which says nothing of the claim
                hypothesis.reject()
        verdict = self.seen[key]
        if verdict.refutes:
            self.refutation = verdict  # Hypothesis runs the smallest one last
            raise _RefutedError
        if verdict.premises is Premises.MET and verdict.slack is not None:
            hypothesis.target(-verdict.slack)


def search(
    claims: Claims, claim: Claim, laboratory: Laboratory, *, budget: int, seed: int
) -> Verdict | None:
    """None if the model generates no cases for any of the claim's stages."""
    seen: list[Verdict] = []
    corners = list(_corners(claim, laboratory, budget))
    for corner in corners:
        hunt = _Hunt(claims, claim, corner.stage)
        corner.explore(hunt.attempt, seed)
        if hunt.refutation:
            return replace(hunt.refutation, basis=Basis.SEARCH, growth=())
        seen += hunt.seen.values()
    return _nothing_found(claim, seen) if corners else None


def _nothing_found(claim: Claim, seen: list[Verdict]) -> Verdict:
    # A premise such as "C is large enough" is never decided, and is all that some cases lack.
    always = tuple(id for id in claim.premises if all(id in v.unsettled for v in seen))
    met = [v for v in seen if not v.unmet and set(v.unsettled) <= set(always)]
    passed = [v for v in met if v.outcome in (Outcome.HOLDS, Outcome.MEASURED)]
    doubted = [v for v in met if v not in passed and v.point]
    constant = max((v.constant for v in passed if v.constant is not None), default=None)
    outcome = Outcome.MEASURED if claim.hides_constant else Outcome.HOLDS
    reason = f"No counterexample in {len(seen)} cases, of which {len(met)} met the premises"
    reason += f" other than {', '.join(always)}" if always and met else ""
    if claim.probability:
        outcome, reason = Outcome.UNDECIDED, f"{reason}; too few draws each to show a probability."
    elif doubted:
        outcome = Outcome.UNDECIDED
        reason += f", but {len(doubted)} were left open. One of them: {doubted[0].reason}"
    elif not passed:
        outcome, reason = Outcome.UNDECIDED, f"{reason}, and none exercised it."
    else:
        reason += f" and {len(passed)} exercised it" if len(passed) < len(met) else ""
        reason += (
            "." if constant is None else f"; they need a constant of {short_number(constant)}."
        )
    timed = (verdict.growth for verdict in passed if verdict.growth)
    return Verdict(
        id=claim.id,
        form=claim.form,
        basis=Basis.SEARCH,
        outcome=outcome,
        premises=Premises.MET if met and not always else Premises.UNDECIDED,
        reason=reason,
        unsettled=always,
        slack=min((v.slack for v in passed if v.slack is not None), default=None),
        constant=constant,
        growth=max(timed, key=lambda trends: trends[0].trend == "grows", default=()),
    )
