"""What can be said of the claims whatever the setting: proofs, searches and known errata."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from theorycheck.core.errors import InputError, located, one_of
from theorycheck.core.results import LEMMA, Counterexample, Growth, Verdict
from theorycheck.core.verdict import Basis, Form, Outcome, Premises
from theorycheck.empirical import cases
from theorycheck.empirical.growth import growth
from theorycheck.empirical.lemma_claims import replay_claim, search_claim, seconds_for
from theorycheck.empirical.search import persistence
from theorycheck.empirical.search.walking import with_generated_cases
from theorycheck.empirical.trajectory import run_case
from theorycheck.models.interface import Model, ModelSource
from theorycheck.models.loading import load_model
from theorycheck.models.stages import Case
from theorycheck.solver.lemmas.parameters import PROOF, by_arithmetic
from theorycheck.solver.lemmas.proofs import Prover
from theorycheck.theory import Setting, Theory, load_setting
from theorycheck.theory.claims import Claim, Claims, load_claims
from theorycheck.theory.claims.claim import PARAMETERS
from theorycheck.theory.claims.lemmas import is_lemma
from theorycheck.theory.claims.survival import survival
from theorycheck.theory.digests import digests_of
from theorycheck.theory.evaluating.premises import Hypotheses, numbers_of
from theorycheck.workflows.claims import facts

_MEASURED_DRAWS = 8
_FOR_A_DRAFT = 0.6
"""Seconds of search."""


@dataclass(frozen=True)
class ClaimTester:
    """A theory's claims, with the model that they are about, if there is one."""

    claims: Claims
    model: Model

    @classmethod
    def of(cls, theory: Theory, model: ModelSource = None) -> "ClaimTester":
        known = model is not None or theory.model
        loaded = load_model(theory, model) if known else Model()
        claims = load_claims(theory)
        return cls(claims, with_generated_cases(claims, loaded))

    @cached_property
    def prove(self) -> Prover:
        return Prover(self.claims, self.model.symbolic)

    @cached_property
    def recorded(self) -> dict[Claim, Counterexample]:
        """The counterexamples kept beside the theory: its known errata."""
        return cases.kept_in(self.claims.counterexamples, self.claims)

    @cached_property
    def objections(self) -> dict[Claim, Counterexample]:
        """The cases kept beside them that break a claim, and are no refutation."""
        return cases.kept_in(self.claims.counterexamples / cases.OBJECTIONS, self.claims)

    @cached_property
    def kept(self) -> dict[Claim, Counterexample]:
        return self.objections | self.recorded

    @cached_property
    def _fact_verdicts(self) -> dict[tuple[Claim, int, int], list[Verdict]]:
        return {}

    @cached_property
    def _families(self) -> Mapping[str, Sequence[tuple[float, Case]]]:
        return self.model.families()

    def inputs(self, claim: Claim, example: Counterexample | None = None) -> object:
        """What a test of it depends on, beyond what the whole theory shares."""
        if example.stage == PROOF if example else is_lemma(self.claims, claim):
            return self.prove.inputs(claim)
        return digests_of(self.claims).statement(claim)

    def is_open_lemma(self, claim: Claim) -> bool:
        """Whether it needs no model, and algebra has neither proved nor broken it."""
        if not is_lemma(self.claims, claim):
            return False
        return not ((proof := self.prove(claim)) and (proof.proves or proof.breaks))

    def search(self, claim: Claim, *, budget: int, seed: int) -> Verdict | None:
        if self.is_open_lemma(claim):
            return search_claim(self.claims, claim, seconds=seconds_for(budget), seed=seed)
        if not (large := self.claims.large_in(claim)):
            return self._hunt(claim, budget, seed)
        grown = self.as_constant_grows([claim], paths=1 + budget // 4).get(claim)
        if (grown and grown.refutes) or large.keys() & set(claim.premises):
            return grown or self._hunt(claim, budget, seed)
        # Its statement does not ask for a large constant, so it may be false to the letter.
        small = self._hunt(claim.granting(large), budget, seed)
        if not (small and small.counterexample):
            return grown or self._hunt(claim, budget, seed)
        lead = self.retry(claim, small.counterexample)
        return self.as_constant_grows([claim], [lead], paths=1 + budget // 4).get(claim, lead)

    def triage(self, claim: Claim, seed: int) -> list[Verdict]:
        """A quick look at a draft's claim. Most fail at once, so the search comes first."""
        with located(f"claims.{claim.id}"):
            searched = search_claim(self.claims, claim, seconds=_FOR_A_DRAFT, seed=seed)
        return [searched, *filter(None, [None if searched.breaks else self.prove(claim)])]

    def _hunt(self, claim: Claim, budget: int, seed: int) -> Verdict | None:
        from theorycheck.empirical.search.hunting import search

        def hunt(target: Claim) -> Verdict | None:
            return search(self.claims, target, self.model.stages, budget=budget, seed=seed)

        # Prefer a counterexample to the claim's own slip over one to a slip that it inherits.
        partly_repaired = (
            self.claims.with_inherited_repairs(claim) if len(claim.repairs) > 1 else None
        )
        if partly_repaired and (own := hunt(partly_repaired)) and own.counterexample:
            verdict = self.retry(claim, own.counterexample)
            if verdict.refutes:
                return verdict
        return hunt(claim)

    def as_constant_grows(
        self, tested: Sequence[Claim], failures: Iterable[Verdict] = (), *, paths: int | None = None
    ) -> dict[Claim, Verdict]:
        """Claims that take a constant to be large, at ever larger ones, following up `failures`."""
        by_name = {verdict.name: verdict for verdict in failures if verdict.breaks}
        leads = {claim: by_name[claim.name] for claim in tested if claim.name in by_name}
        stages = self.model.stages
        return persistence.as_constant_grows(self.claims, tested, stages, paths=paths, leads=leads)

    def attack(self, claim: Claim, *, budget: int, seed: int) -> list[Verdict]:
        """Algebra's verdict and the search's, with no help from saved counterexamples."""
        searched = self.search(claim, budget=budget, seed=seed)
        if searched and not searched.breaks:
            along = tuple(trend for _, trend in self.growth([claim]))
            searched = replace(searched, growth=searched.growth + along)
        found = [self.prove(claim), searched]
        return [verdict for verdict in found if verdict] or [self.once(claim) or untested(claim)]

    def false_facts(self, verdicts: Iterable[Verdict], *, budget: int, seed: int) -> dict[str, str]:
        """Of the facts that these verdicts trust, those that an attack breaks, each with why."""
        trusted = {name for verdict in verdicts for name in verdict.trusts}
        found: list[Verdict] = []
        for fact in (fact for fact in facts.facts_of(self.claims) if fact.id in trusted):
            if (key := (fact, budget, seed)) not in self._fact_verdicts:
                self._fact_verdicts[key] = self.attack(fact, budget=budget, seed=seed)
            found += self._fact_verdicts[key]
        return facts.broken(found)

    def needs_no_case(self, claim: Claim) -> str:
        """The first of its stages that needs no setting and generates no cases, if it has one."""
        stages = ((name, self.model.stages.get(name)) for name in claim.tested_on)
        return next((n for n, s in stages if s and not (s.needs_setting or s.cases)), "")

    def once(self, claim: Claim) -> Verdict | None:
        """That stage's verdict."""
        if not (name := self.needs_no_case(claim)):
            return None
        case = Case(name, Setting("", self.claims.theory))
        return cases.try_case(self.claims, claim, self.model.stages[name], case)

    def replay(self, example: Counterexample, *, follow: bool = True) -> Verdict:
        """The claim's verdict on a saved case, computed afresh.

        If it fails at just one value of a constant that is meant to be large, `follow` says whether
        to search on at larger ones.
        """
        printed = self.claims.printed(example.claim)
        claim = printed if example.form is Form.PRINTED else self.claims.repaired(example.claim)
        if claim is None:
            raise InputError(f"The claim '{example.claim}' has no repaired form.")
        with located(f"the counterexample to {claim.name}"):
            if example.ladder and (large := self.claims.large_in(claim)):
                verdict = self._up_the_ladder(claim.granting(large), example, *large.values())
            else:
                verdict = self.retry(claim, example)
                if follow and self.claims.large_in(claim):
                    verdict = self._followed(claim, example) or verdict
        if not verdict.breaks and verdict.basis is Basis.SEARCH:
            return replace(
                verdict, reason=f"{verdict.reason} {cases.changed_stream(example)}".strip()
            )
        return verdict

    def _followed(self, claim: Claim, example: Counterexample) -> Verdict | None:
        small = self.retry(claim.granting(self.claims.large_in(claim)), example)
        if not small.refutes:
            return None
        if PARAMETERS in claim.tested_on:
            return proof if (proof := self.prove(claim)) and proof.refutes else None
        return self.as_constant_grows([claim], [self.retry(claim, example)], paths=1).get(claim)

    def _up_the_ladder(
        self, claim: Claim, example: Counterexample, constant: str, *_: str
    ) -> Verdict:
        rungs = [replace(example, ladder=(), **rung) for rung in ({}, *example.ladder)]
        settings = (load_setting(rung.setting, theory=self.claims.theory) for rung in rungs)
        at = [float(numbers_of(setting).get(constant, 0)) for setting in settings]
        if not all(0 < 2 * low <= high for low, high in pairwise(at)):
            raise InputError(
                f"Along its `ladder`, {constant} must at least double from case to case."
            )
        return survival(constant, at, [self.retry(claim, rung) for rung in rungs])

    def retry(self, claim: Claim, example: Counterexample) -> Verdict:
        """Any claim's verdict on one saved case."""
        setting = load_setting(example.setting, theory=self.claims.theory)
        if (claim.whole or example.stage == LEMMA) and is_lemma(self.claims, claim):
            return replay_claim(self.claims, claim, setting)
        exact = PARAMETERS in claim.tested_on and not claim.hides_constant
        if example.stage == PARAMETERS or (exact and example.stage == PROOF):
            verdict = by_arithmetic(claim, Hypotheses(self.claims, setting))
            return replace(verdict, counterexample=example) if verdict.breaks else verdict
        if example.stage == PROOF:
            reason = "The case came from algebra that the theory no longer asks for."
            return self.prove(claim) or replace(untested(claim), reason=reason)
        if not self.model.stages:
            raise InputError("It needs the theory's model. Name it with --model.")
        stage = self.model.stages[one_of(example.stage, self.model.stages)]
        try:
            case = Case(example.stage, setting, example.extras)
            verdict = cases.try_case(self.claims, claim, stage, case)
        except (KeyError, IndexError, TypeError) as error:
            raise InputError(f"Its `extras` do not fit its stage: {error!r}.") from None
        return replace(verdict, basis=Basis.SEARCH, growth=())

    def constants_at(self, example: Counterexample, tested: Sequence[Claim]) -> dict[Claim, float]:
        """The constants that some claims hide on a saved case's first draws, however long it runs.

        It is empty if the model cannot follow, and lacks a claim whose constant keeps growing.
        """
        stages = self.model.stages
        late = (n for n, stage in stages.items() if stage.tracks_growth)
        name = next((n for n in late if all(n in claim.tested_on for claim in tested)), "run")
        setting = load_setting(example.setting, theory=self.claims.theory)
        draws = range(1, example.extras["draws"] + 1) if "draws" in example.extras else ()
        runs = [Case(name, setting, {"draw": draw}) for draw in draws[:_MEASURED_DRAWS]]
        try:
            rows = [
                run_case(self.claims, tested, stages[name], case)
                for case in runs or [Case(name, setting, example.extras)]
            ]
        except (InputError, KeyError):
            return {}
        return {
            claim: max(v.constant or 0 for v in verdicts)
            for claim, verdicts in zip(tested, zip(*rows, strict=True), strict=True)
            if all(v.constant is not None for v in verdicts)
            and not any(trend.trend == "grows" for v in verdicts for trend in v.growth)
        }

    def growth(self, tested: Sequence[Claim]) -> Iterator[tuple[Claim, Growth]]:
        """Each hidden constant along the model's families of ever larger valid settings."""
        stages = self.model.stages
        along_runs = {"run"} | {name for name, stage in stages.items() if stage.tracks_growth}
        hidden = [c for c in tested if c.hides_constant and along_runs & set(c.tested_on)]
        for along, members in self._families.items() if hidden else ():
            rows = [run_case(self.claims, hidden, stages[case.stage], case) for _, case in members]
            for claim, verdicts in zip(hidden, zip(*rows, strict=True), strict=True):
                constants = [v.constant for v in verdicts if v.constant is not None]
                if len(constants) == len(members) and any(constants):
                    yield claim, growth(along, [size for size, _ in members], constants)


def untested(claim: Claim) -> Verdict:
    return Verdict(
        id=claim.id,
        form=claim.form,
        basis=Basis.TRAJECTORY,
        outcome=Outcome.UNDECIDED,
        premises=Premises.UNDECIDED,
        reason="Nothing could test it: it needs a setting, and a model that measures its names.",
    )
