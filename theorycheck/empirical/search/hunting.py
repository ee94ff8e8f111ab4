"""Looking for a case that meets a claim's premises and breaks its conclusion.

Hypothesis draws cases from each of the model's corners, steers toward small slack, and shrinks what
fails. The search only proposes: each case is judged afresh by `try_case`, so a fault here can miss
a counterexample and cannot invent one.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

import hypothesis
from hypothesis.strategies import SearchStrategy

from theorycheck.core.errors import InputError, LimitError
from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Basis, Premises
from theorycheck.empirical.cases import try_case
from theorycheck.empirical.search.reaching import expeditions, far_out
from theorycheck.empirical.search.unrefuted import nothing_found
from theorycheck.models.stages import Case, Stage
from theorycheck.theory.claims import Claim, Claims
from theorycheck.theory.evaluating.premises import is_reading

_SHRINKS = 80


class _RefutedError(Exception):
    pass


@dataclass(frozen=True)
class _Corner:
    stage: Stage
    strategy: SearchStrategy[Case]
    budget: int
    place: int

    def explore(self, visit: Callable[[Case], None], seed: int) -> None:
        @hypothesis.seed(seed + (self.place << 32))  # or else like corners would draw like cases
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

        with suppress(_RefutedError, hypothesis.errors.Unsatisfiable, hypothesis.errors.Flaky):
            attempt()


def _corners(claim: Claim, stages: Mapping[str, Stage], budget: int) -> Iterator[_Corner]:
    for stage in filter(None, map(stages.get, claim.tested_on)):
        if stage.cases and (stage.draws or not claim.probability):
            strategies = stage.cases(claim)
            for place, strategy in enumerate(strategies):
                share = max(1, budget // (stage.cost * len(strategies)))
                yield _Corner(stage, strategy, share, place)


def generated_cases(
    claim: Claim, stages: Mapping[str, Stage], *, budget: int, seed: int
) -> list[Case]:
    """The kind of cases that a search tries, without its steering."""
    found: list[Case] = []
    for corner in _corners(claim, stages, budget):
        corner.explore(found.append, seed)
    return found


@dataclass
class _Hunt:
    """One claim's search in one corner. Hypothesis chooses the cases, and this remembers them."""

    claims: Claims
    claim: Claim
    stage: Stage
    seen: dict[str, Verdict] = field(default_factory=dict)
    failure: Verdict | None = None
    shrinks: int = 0
    error: InputError | None = None

    def attempt(self, case: Case) -> None:
        if self.error:  # shrinking it would wait for an endless run again and again
            raise self.error
        key = json.dumps([case.setting.to_json(), case.extras], sort_keys=True)
        if key not in self.seen:
            self.shrinks += self.failure is not None
            if self.shrinks > _SHRINKS // self.stage.cost:
                return
            try:
                self.seen[key] = try_case(self.claims, self.claim, self.stage, case)
            except LimitError:  # the model cannot run this case, which says nothing of the claim
                hypothesis.reject()
            except InputError as error:
                self.error = error
                raise
        verdict = self.seen[key]
        if verdict.refutes or (verdict.breaks and not (self.failure and self.failure.refutes)):
            self.failure = verdict  # Hypothesis runs the smallest one last
            raise _RefutedError
        if verdict.premises is Premises.MET and verdict.slack is not None:
            hypothesis.target(-verdict.slack)


def search(
    claims: Claims, claim: Claim, stages: Mapping[str, Stage], *, budget: int, seed: int
) -> Verdict | None:
    """The model's own corners, and then the whole admissible region, as far as it can follow.

    Failing a refutation, the answer is a case that breaks the claim under what it cites, if there
    is one. It is None if the model generates no cases for any of the claim's stages.
    """
    seen: list[Verdict] = []
    objections: list[Verdict] = []
    corners = list(_corners(claim, stages, budget))
    for corner in corners:
        hunt = _Hunt(claims, claim, corner.stage)
        corner.explore(hunt.attempt, seed)
        if hunt.failure and _is_final(claims, hunt.failure):
            return _as_found(hunt.failure)
        objections += filter(None, [hunt.failure])
        seen += hunt.seen.values()
    for expedition in expeditions(claims, claim, stages):
        for verdict in islice(far_out(expedition, claim, seed), budget // expedition.stage.cost):
            if verdict.refutes:
                return _as_found(verdict)
            seen.append(verdict)
    if objections:
        return _as_found(objections[0])
    return nothing_found(claims, claim, seen) if corners else None


def _is_final(claims: Claims, failure: Verdict) -> bool:
    """Whether it lacks nothing that another single case could supply."""
    return all(is_reading(claims, id) for id in failure.outside)


def _as_found(verdict: Verdict) -> Verdict:
    return replace(verdict, basis=Basis.SEARCH, growth=())
